"""Users' scripts: compile once, then evaluate named JSON values to a JSON value.

`Scripts` is the one way in. It finds the language of a script, and keeps the compiled program. Each language
is a package with a `compile_script`, whose contract is in `language`.

    argex  Argyll Expressions, the language `argyll`
    ale    a small Lisp
    jpath  JSONPath
    lua    Lua 5.4

A script is not trusted. It reaches no file, network or clock, and ends within the limits of `budget`.
A transition may be decided twice, so the same values must give the same result.

Each language has its own numbers, equality and truth, on which users' stored scripts rely. Functions of the
same name in two languages are therefore not interchangeable.
"""

from argyll.scripts.runner import Scripts

__all__ = ["Scripts"]
