"""The forms in which both stores keep things."""
