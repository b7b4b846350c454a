"""Ale's values.

Null, booleans, integers, floats and strings are Python's own, a ratio is a Fraction and a vector a
tuple. An object that came in as JSON stays the plain dict that it was, and its members are converted
only when they are read.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Final, TypeAlias

from argyll.model.definitions.scripts import ScriptError
from argyll.scripts.language import Meter

Value: TypeAlias = Any

NUMBERS: Final = frozenset({int, float, Fraction})
"""Test `type(value)` against this: to `isinstance`, a boolean is an integer too."""

MAX_DIGITS: Final = 4300
"""As many as Python will read or write."""

ABSENT: Final = object()
"""Stands for an argument, member or element that is not there."""

ELEMENT_BYTES: Final = 96


@dataclass(frozen=True, slots=True)
class Keyword:
    name: str


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str


@dataclass(slots=True, eq=False)
class Pair:
    first: Value
    rest: Value


class List(tuple[Value, ...]):
    """Never empty, since the empty list is null."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Key:
    """An object's key that is not a keyword. Keys are the same when their values are `eq`."""

    identity: int
    value: Value = field(compare=False)


class Object(dict[str | Key, Value]):
    """An object that the script made. A keyword key is kept as its name, as it is in JSON."""

    __slots__ = ()


class Function:
    __slots__ = ()


class Lazy:
    """One cell of a lazy sequence, computed at most once."""

    __slots__ = ("_computing", "first", "rest", "source")

    def __init__(self, source: Iterator[Value] | None, first: Value = None, rest: "Lazy | None" = None):
        self.source = source
        self._computing = False
        self.first = first
        self.rest = rest

    def force(self, meter: Meter) -> "Lazy | None":
        """Fills in `first`, and gives the next cell, or None if the sequence ends here."""
        if self.source is not None:
            if self._computing:
                raise ScriptError("a lazy sequence needs an element of its own to compute that element")
            self._computing = True
            meter.allocate(ELEMENT_BYTES)
            first = next(self.source, ABSENT)
            if first is not ABSENT:
                self.first, self.rest = first, Lazy(self.source)
            self.source = None
        return self.rest


_KINDS: Final = {
    type(None): "null",
    bool: "a boolean",
    int: "an integer",
    float: "a float",
    Fraction: "a ratio",
    str: "a string",
    Keyword: "a keyword",
    Symbol: "a symbol",
    Pair: "a pair",
    tuple: "a vector",
    List: "a list",
    dict: "an object",
    Object: "an object",
    Lazy: "a lazy sequence",
}


def kind(value: Value) -> str:
    return _KINDS.get(type(value), "a function")


def expected(what: str, value: Value) -> ScriptError:
    return ScriptError(f"expected {what}, got {kind(value)}")


def as_list(items: tuple[Value, ...]) -> List | None:
    return List(items) if items else None


def lowest(ratio: Fraction) -> Fraction | int:
    return ratio.numerator if ratio.denominator == 1 else ratio
