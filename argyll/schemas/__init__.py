"""The wire: JSON as users send and read it, turned into the model and back."""
