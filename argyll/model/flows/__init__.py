"""A Flow's state, what can happen to it, and what a transition asks for."""
