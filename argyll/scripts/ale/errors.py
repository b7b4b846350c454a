"""Errors that say where in the script they arose."""

from typing import Final

from argyll.model.definitions.scripts import ScriptError
from argyll.scripts.language import Place, PlacedError

FAULTS: Final = (ScriptError, RecursionError)
"""What a running script can cause. Python's own limit on recursion is the limit on call depth."""


def placed(fault: Exception, at: Place) -> Exception:
    """The innermost form that sees a fault gives it its place."""
    if isinstance(fault, PlacedError):
        return fault
    if isinstance(fault, RecursionError):
        return PlacedError(at, "calls or values are nested too deeply")
    return PlacedError(at, str(fault))
