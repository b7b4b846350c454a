"""A Step within a Flow, from its inputs to its end."""
