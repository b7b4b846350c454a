"""The rules: a pure function from a Flow and some messages to changed state and effects.

`advance.py` is the one way in. Nothing here does I/O, reads a clock or draws a random number: all that comes
through `World`. So a transition that loses its race can be decided again, and comes out the same. The rules
may assume that a transition is committed whole or not at all, but not that a message comes only once, or
that letters come in order.

Imports point down this list: `replan`, `retry`, `flows`, `steps`, `kinds`, `items`, `state`, `catalog`,
`planning`.
"""
