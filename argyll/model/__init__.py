"""Typed data that every other layer shares, and the pure functions that belong to it.

Nothing here does I/O, reads a clock or draws a random number. Instants are Unix milliseconds and durations
are milliseconds. Many structs are stored, so a change to a field can be a change of format.

Imports point down this table.

    answers         what the API answers, as the SDK returns it
    operations      the engine's own settings, health and figures
    flows           a Flow's state, what can happen to it, and what a transition asks for
    calls           a call to a service, and how it can end
    definitions     what users register, and the plans that are made from it
    waiting         what work can wait for
    events, audit   the record of what happened, and of who did it
    values          users' JSON values, instants and content hashes
    errors, limits  why a request is refused, and the bounds on what users may send
"""
