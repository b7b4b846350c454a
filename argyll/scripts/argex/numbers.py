"""Numbers are stored as doubles and computed as decimals.

A Python int stands for the double of the same value. Only an input can be an int beyond 2^53, and it
keeps its digits until something computes with it. So does an input that is a LongDecimal.
"""

import math
import re
from collections.abc import Iterable
from decimal import Context, Decimal
from typing import Final, TypeAlias

from argyll.model.values.json import LongDecimal
from argyll.scripts.argex.errors import Fault

Number: TypeAlias = int | float

SAFE: Final = 2**53
"""Up to here, every whole number is a double."""

_JSON_NUMBER: Final = re.compile(r"-?(?:0|[1-9][0-9]*+)(?P<tail>(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?)")
_EXACT: Final = Context(prec=700)  # digits enough to span the largest double and the smallest
_SCALE: Final = 1e4
_SCALABLE: Final = 1e11
_ROUNDER: Final = 1.5 * 2**52  # added and taken away again, it rounds to a whole number


class LongInteger(float):
    """A whole number written with more digits than a double holds.

    It is that double, except next to an input integer: `id == 7615917337495251231` is true for that
    one id, where rounding would make it true for none or for a thousand.
    """

    __slots__ = ("digits",)
    digits: int


NUMBER_TYPES: Final = frozenset({int, float, LongInteger, LongDecimal})


def read(text: str) -> Number | None:
    """None unless the text is a JSON number that fits a double."""
    match = _JSON_NUMBER.fullmatch(text)
    if not match or math.isinf(number := float(text)):
        return None
    if match["tail"]:
        return number
    return int(number) if abs(number) < SAFE else _long_integer(int(text))


def write(number: Number) -> str:
    """The shortest digits, laid out as JavaScript does. A long decimal is written as it came."""
    if type(number) is LongDecimal:
        return number.text
    if isinstance(number, int) or number == 0:
        return str(int(number))
    if 1e-6 <= abs(number) < 1e21:
        return format(Decimal(repr(number)), "f").removesuffix(".0")
    return repr(number).replace("e-0", "e-")


def comparable(a: Number, b: Number) -> tuple[Number, Number]:
    if type(a) is LongInteger and type(b) is int:
        return a.digits, b
    if type(b) is LongInteger and type(a) is int:
        return a, b.digits
    return a, b


def double(number: Number) -> Number:
    if -SAFE < number < SAFE:
        return number
    try:
        return float(number)
    except OverflowError:
        raise too_large() from None


def negate(number: Number) -> Number:
    return _long_integer(-number.digits) if type(number) is LongInteger else -double(number)


def add(a: Number, b: Number) -> float:
    """Amounts of money, the usual operands, are added as whole ten-thousandths, which doubles do exactly."""
    if abs(a) + abs(b) < _SCALABLE:
        # No two decimals of 15 digits share a double, so one that converts back is the shortest.
        units_a, units_b = a * _SCALE + _ROUNDER - _ROUNDER, b * _SCALE + _ROUNDER - _ROUNDER
        if units_a / _SCALE == a and units_b / _SCALE == b:
            return (units_a + units_b) / _SCALE
    x, y, scale = _over_one_denominator(a, b)
    return (x + y) / scale


def subtract(a: Number, b: Number) -> float:
    return add(a, -b)


def multiply(a: Number, b: Number) -> float:
    x, y, scale = _over_one_denominator(a, b)
    return x * y / (scale * scale)


def divide(a: Number, b: Number) -> float:
    x, y, _ = _over_one_denominator(a, b)
    return x / y


def remainder(a: Number, b: Number) -> float:
    x, y, scale = _over_one_denominator(a, b)
    return math.copysign(abs(x) % abs(y) / scale, a)


def total(numbers: Iterable[Number]) -> float:
    exact = Decimal(0)
    for number in numbers:
        exact = _EXACT.add(exact, _decimal(number))
    if math.isinf(rounded := float(exact)):
        raise too_large()
    return rounded


def too_large() -> Fault:
    return Fault("arithmetic", "the number is too large")


def _over_one_denominator(a: Number, b: Number) -> tuple[int, int, int]:
    """Both shortest decimals as exact fractions. Python's division of ints then rounds once, correctly."""
    x, under_x = _fraction(a)
    y, under_y = _fraction(b)
    return x * under_y, y * under_x, under_x * under_y


def _fraction(number: Number) -> tuple[int, int]:
    if abs(number) < _SCALABLE and (units := math.floor(number * _SCALE + 0.5)) / _SCALE == number:
        return units, int(_SCALE)
    return _decimal(number).as_integer_ratio()


def _decimal(number: Number) -> Decimal:
    return Decimal(repr(double(number)))


def _long_integer(digits: int) -> LongInteger:
    number = LongInteger(digits)
    number.digits = digits
    return number
