"""What only a worker does: attempts, the sweep and health polls."""
