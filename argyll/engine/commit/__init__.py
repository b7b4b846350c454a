"""How decided transitions are written."""
