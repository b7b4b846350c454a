"""Errors that say where in the script they arose."""

from typing import Final, NamedTuple

from argyll.model.definitions.scripts import ScriptError

FAULTS: Final = (ScriptError, RecursionError)
"""What a running script can cause. Python's own limit on recursion is the limit on call depth."""

_QUOTED_CHARACTERS: Final = 60


class Place(NamedTuple):
    line: int
    column: int


class PlacedError(ScriptError):
    def __init__(self, at: Place, message: str) -> None:
        super().__init__(f"line {at.line}, column {at.column}: {message}")


def placed(fault: Exception, at: Place) -> Exception:
    """The innermost form that sees a fault gives it its place."""
    if isinstance(fault, PlacedError):
        return fault
    if isinstance(fault, RecursionError):
        return PlacedError(at, "calls or values are nested too deeply")
    return PlacedError(at, str(fault))


def brief(text: str, length: int = _QUOTED_CHARACTERS) -> str:
    return text if len(text) <= length else f"{text[:length]}..."
