"""What the rules read and change.

A `Transition` has the `Flow`, the agenda, and the effects so far. A `Flow` reads a record only when a rule
asks for it, which may raise `Stale`, and remembers which may have changed. A `Graph` is what follows from a
plan alone, and is shared by all Flows with that plan, so nothing may change it.
"""
