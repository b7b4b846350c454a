"""What the rules read and change."""
