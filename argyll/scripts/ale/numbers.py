"""Arithmetic and comparison: exact until a float takes part."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Final, TypeAlias

from argyll.model.definitions.scripts import ScriptError
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import MAX_DIGITS, NUMBERS, Value, expected, lowest
from argyll.scripts.language import OBJECT_BYTES, OverBudget

Operator: TypeAlias = Callable[[Value, Value], Value]

COMPARISONS: Final[dict[str, Operator]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_SMALL: Final = 2**63
_TOO_LARGE: Final = 10**MAX_DIGITS


def number(value: Value) -> Value:
    if type(value) not in NUMBERS:
        raise expected("a number", value)
    return value


def as_float(value: Value) -> float:
    try:
        return float(number(value))
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def calculate(run: Run, operate: Operator, a: Value, b: Value) -> Value:
    run.step()
    if type(a) is int and type(b) is int:
        result = operate(a, b)
        if type(result) is int and -_SMALL < result < _SMALL and -_SMALL < a < _SMALL:
            return result
    elif type(a) is float or type(b) is float:
        return operate(as_float(a), as_float(b))
    else:
        result = operate(number(a), number(b))
    run.step(_bits(a) + _bits(b))
    if max(abs(result.numerator), result.denominator) >= _TOO_LARGE:
        raise OverBudget(f"a number grew past the limit of {MAX_DIGITS} digits")
    run.allocate(OBJECT_BYTES + _bits(result) // 8)
    return lowest(result)


def compare(run: Run, test: Operator, a: Value, b: Value) -> bool:
    run.step()
    number(a)
    number(b)
    if type(a) is Fraction or type(b) is Fraction:
        if type(a) is float or type(b) is float:
            return bool(test(as_float(a), as_float(b)))
        run.step(_bits(a) + _bits(b))
    return bool(test(a, b))


def divide(a: Value, b: Value) -> Value:
    if type(a) is not float:
        return Fraction(a, _divisor(b))
    return a / b if b else a * math.copysign(math.inf, b)


def remainder(a: Value, b: Value) -> Value:
    if type(a) is not float:
        return a % _divisor(b)
    return a % b if b else math.nan


ON_FLOATS: Final[dict[str, Operator]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "!=": operator.ne,
    **COMPARISONS,
}
"""What the built-ins of these names do with two floats, so that compiled code can do it directly."""


def _divisor(exact: Value) -> Value:
    if exact == 0:
        raise ScriptError("division by zero")
    return exact


def _bits(exact: int | Fraction) -> int:
    return exact.numerator.bit_length() + exact.denominator.bit_length()
