"""One evaluation: its state, its inputs, and the errors that say where in the script they arose.

JSON is converted on its way in only as far as the script reads it.
"""

import sys
from collections.abc import Callable
from functools import cached_property
from typing import Final, TypeVar

from argyll.model.definitions.scripts import ScriptError
from argyll.model.values.json import Json, LongDecimal
from argyll.scripts.ale.values import Object, Value, expected
from argyll.scripts.language import MEMBER_BYTES, OBJECT_BYTES, Meter, Place, PlacedError

T = TypeVar("T")

_LARGE_BYTES: Final = 1024
_WATCHED: Final = 8
_REFERENCES_WHEN_DROPPED: Final = 2  # the watch list's, and getrefcount's argument

EXACT_FLOATS: Final = 2**53
"""Up to here, a float holds every integer."""

FAULTS: Final = (ScriptError, RecursionError)
"""What a running script can cause. Python's own limit on recursion is the limit on call depth."""


class Run(Meter):
    @cached_property
    def vectors(self) -> dict[int, tuple[Value, ...]]:
        """The input arrays that have been converted, by id. Inputs outlive the run, so ids stay unique."""
        return {}

    @cached_property
    def long_decimals(self) -> dict[int, tuple[float, LongDecimal]]:
        """The floats that stand for long decimals among the inputs, by id."""
        return {}

    @cached_property
    def identities(self) -> dict[object, int]:
        """A number for each distinct value that has served as a key, or as part of one."""
        return {}

    @cached_property
    def _watched(self) -> list[tuple[object, int]]:
        return []

    def make(self, size: int, build: Callable[[], T]) -> T:
        """Pays for a string or collection with contents of `size` bytes, then builds it.

        A loop that grows a value copies it at every turn. So that it pays for the copies it holds and
        not for all it ever made, the latest large values are watched, and refunded once dropped.
        """
        size += OBJECT_BYTES
        if size < _LARGE_BYTES:
            self.allocate(size)
            return build()
        self._refund()
        self.allocate(size)
        value = build()
        self._watched.append((value, size))
        return value

    def _refund(self) -> None:
        held = []
        for entry in self._watched:
            if sys.getrefcount(entry[0]) > _REFERENCES_WHEN_DROPPED:
                held.append(entry)
            else:
                self.allocated -= entry[1]
        self._watched[:] = held[-_WATCHED:]


def text_bytes(text: str) -> int:
    return len(text) if text.isascii() else 4 * len(text)


def from_json(run: Run, value: Json) -> Value:
    if type(value) is int:
        return float(value) if -EXACT_FLOATS <= value <= EXACT_FLOATS else value
    if type(value) is not list:
        return _nearest(run, value) if type(value) is LongDecimal else value
    vector = run.vectors.get(id(value))
    if vector is None:
        run.step(1 + len(value))
        vector = run.vectors[id(value)] = tuple([from_json(run, item) for item in value])
    return vector


def _nearest(run: Run, number: LongDecimal) -> float:
    """Arithmetic makes new floats, so if this very one is in the result, the script only passed it on."""
    run.allocate(OBJECT_BYTES + MEMBER_BYTES)
    nearest = float(number)
    run.long_decimals[id(nearest)] = nearest, number
    return nearest


def members(run: Run, value: Value) -> Object:
    """An object with all of its members as Ale values. It must not be changed."""
    if type(value) is Object:
        return value
    if type(value) is not dict:
        raise expected("an object", value)
    run.step(len(value))
    return run.make(
        MEMBER_BYTES * len(value), lambda: Object({key: from_json(run, item) for key, item in value.items()})
    )


def copy_members(run: Run, value: Value) -> Object:
    """The same, free to be changed."""
    if type(value) is Object:
        return run.make(MEMBER_BYTES * len(value), lambda: Object(value))
    return members(run, value)


def placed(fault: Exception, at: Place) -> Exception:
    """The innermost form that sees a fault gives it its place."""
    if isinstance(fault, PlacedError):
        return fault
    if isinstance(fault, RecursionError):
        return PlacedError(at, "calls or values are nested too deeply")
    return PlacedError(at, str(fault))
