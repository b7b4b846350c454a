"""A Flow's state, what can happen to it, and what a transition asks for.

These are the terms between the rules and everything else. `argyll.core` takes a Flow's `state` and one of
the `messages`, and gives a new state and `effects`, which the store commits together. Only the rules change
a state. Users see a Flow through `views`.
"""
