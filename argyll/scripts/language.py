"""What a script language provides."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from argyll.model.definitions.scripts import ScriptError, Site, Use
from argyll.model.errors import Unavailable
from argyll.model.limits import Limits
from argyll.model.values.json import Json, JsonObject, Missing

Program: TypeAlias = Callable[[JsonObject], Json | Missing]
"""Takes values for some or all of its site's names. Safe to call from many threads at once.

It ends within the limits, leaves its inputs as they were, and gives plain JSON of bounded size and
depth, or MISSING for no value. For a predicate or match it applies its language's idea of truth and
gives a bool. Whatever the script does wrong is a ScriptError that says where.
"""

Compiler: TypeAlias = Callable[[Site, Limits], Program]
"""Raises ScriptError, with line and column, for a script that does not compile."""

CONDITIONS = frozenset({Use.PREDICATE, Use.MATCH})
"""The uses whose result is a bool."""


class RunnerUnavailable(Unavailable):
    """The script could not be run through no fault of its own, so its transition must be tried again."""


class Place(NamedTuple):
    line: int
    column: int

    @classmethod
    def of(cls, text: str, offset: int) -> "Place":
        return cls(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))


class PlacedError(ScriptError):
    """An error that says where in the script it arose."""

    def __init__(self, at: Place, problem: str) -> None:
        super().__init__(f"line {at.line}, column {at.column}: {problem}")


def error_at(text: str, offset: int, problem: str) -> PlacedError:
    return PlacedError(Place.of(text, offset), problem)


def brief(text: str, length: int = 60) -> str:
    """As much of a script's text or value as an error quotes."""
    return text if len(text) <= length else f"{text[:length]}..."
