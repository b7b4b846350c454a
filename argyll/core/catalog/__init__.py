"""What may be written to the catalog."""
