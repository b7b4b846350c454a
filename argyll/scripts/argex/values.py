"""The language's values: naming, comparing, measuring and handing them back.

A short script can nest a value a million deep, so nothing here recurses without a bound.
"""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Final, TypeAlias

from argyll.model.limits import Limits
from argyll.model.values.json import MISSING, Json, LongDecimal, Missing
from argyll.scripts.argex.errors import Fault
from argyll.scripts.argex.numbers import NUMBER_TYPES, comparable
from argyll.scripts.language import OBJECT_BYTES, SLOT_BYTES, Meter, check_result

Value: TypeAlias = Any
"""JSON, MISSING or a Function. An array may hold all three, and an object all but MISSING."""

Frame: TypeAlias = list[Any]
"""The state of one evaluation: the three entries below, then a slot for each binding in the text."""

THIS: Final = 0
MEMBERS: Final = 1
METER: Final = 2
FIRST_SLOT: Final = 3

Code: TypeAlias = Callable[[Frame], Value]

ELEMENT_BYTES: Final = SLOT_BYTES + 32
"""An element together with the number that may have been made for it."""

CHARACTERS_PER_STEP: Final = 128
_ALREADY_JSON: Final = frozenset({type(None), bool, int, LongDecimal, str})
_WRITTEN_WITH_EXPONENT: Final = 1e16


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    name: str
    run: Callable[..., Value]
    """Takes the meter, then the arguments."""
    accepts: tuple[frozenset[type], ...]
    """The types that each argument may have."""
    variadic: bool
    optional: int = 0
    """How many of the last arguments may be left out."""


TYPE_NAMES: Final[dict[type, str]] = {
    type(None): "null",
    bool: "a boolean",
    **dict.fromkeys(NUMBER_TYPES, "a number"),
    str: "a string",
    list: "an array",
    dict: "an object",
    Missing: "a missing value",
    Function: "a function",
}


def described(value: Value) -> str:
    return TYPE_NAMES[type(value)]


def wrong_type(who: str, needs: str, *found: Value) -> Fault:
    return Fault("type", f"{who} needs {needs}, not {' and '.join(map(described, found))}")


def equal(a: Value, b: Value, meter: Meter) -> bool:
    kind = type(a)
    if kind is str:
        if len(a) > CHARACTERS_PER_STEP:
            meter.step(len(a) // CHARACTERS_PER_STEP)
        return bool(a == b)
    if kind in NUMBER_TYPES and type(b) in NUMBER_TYPES:
        if kind is not type(b):
            a, b = comparable(a, b)
        return bool(a == b)
    if kind is list or kind is dict:
        return _equal_throughout(a, b, meter)
    return a is b


def _equal_throughout(a: Value, b: Value, meter: Meter) -> bool:
    pending = [zip([a], [b], strict=True)]
    while pending:
        for x, y in pending[-1]:
            meter.step()
            if x is y:
                continue
            if type(x) is not list and type(x) is not dict:
                if not equal(x, y, meter):
                    return False
                continue
            if type(y) is not type(x) or len(x) != len(y):
                return False
            if type(x) is dict:
                meter.step(len(x))
                x, y = x.values(), _values_at(x, y)
            pending.append(zip(x, y, strict=True))
            break
        else:
            pending.pop()
    return True


def _values_at(keys: Iterable[str], members: Value) -> list[Value]:
    return [members.get(key, MISSING) for key in keys]


def sorted_keys(members: dict[str, Value], meter: Meter) -> list[str]:
    meter.allocate(OBJECT_BYTES + SLOT_BYTES * len(members))
    meter.step(len(members))
    return sorted(members)


def text_bytes(length: int, is_ascii: bool) -> int:
    return OBJECT_BYTES + (length if is_ascii else 4 * length)


def footprint(value: Value, at_most: int, meter: Meter) -> int:
    """No less than the memory that the value keeps alive, unless that is over `at_most`."""
    size = 0
    pending = [value]
    while pending and size < at_most:
        meter.step()
        part = pending.pop()
        size += sys.getsizeof(part)
        if type(part) is list:
            pending += part
        elif type(part) is dict:
            pending += part
            pending += part.values()
    return min(size, at_most)


def export(value: Value, meter: Meter, limits: Limits) -> Json:
    """The value as JSON: keys in order, and whole numbers without a fraction."""
    if type(value) is float:
        return _plain_number(value)
    result = _as_json(value, limits.json_depth, {}, meter)
    check_result(result, limits)
    return result


def _plain_number(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < _WRITTEN_WITH_EXPONENT else float(number)


def _as_json(value: Value, levels_left: int, copies: dict[int, Json], meter: Meter) -> Json:
    """A shared part is copied once, so the copy is no larger than the value."""
    kind = type(value)
    if kind is not list and kind is not dict:
        if kind in _ALREADY_JSON:
            return value
        if kind in NUMBER_TYPES:
            return _plain_number(value)
        raise Fault("type", f"the result holds {described(value)}, which has no JSON form")
    if levels_left < 0:
        return None  # The level above is already too deep, and check_result will say so.
    identity = id(value)
    if identity not in copies:
        meter.step(len(value))
        copy = copies[identity] = value.copy() if kind is list else dict(sorted(value.items()))
        for key, part in enumerate(copy) if kind is list else copy.items():
            if type(part) not in _ALREADY_JSON:
                copy[key] = _as_json(part, levels_left - 1, copies, meter)
    return copies[identity]
