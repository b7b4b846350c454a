"""Closures for the operators. The commonest operands are handled in place, without a further call."""

import operator
from collections.abc import Callable
from typing import Final

from lark import Token

from argyll.model.values.json import MISSING
from argyll.scripts.argex import numbers
from argyll.scripts.argex.errors import UNPLACED, ExpressionError, placed
from argyll.scripts.argex.numbers import NUMBER_TYPES, SAFE
from argyll.scripts.argex.values import (
    CHARACTERS_PER_STEP,
    METER,
    Code,
    Frame,
    Value,
    equal,
    text_bytes,
    wrong_type,
)

_DECIMAL: Final = {
    "+": numbers.add,
    "-": numbers.subtract,
    "*": numbers.multiply,
    "/": numbers.divide,
    "%": numbers.remainder,
}
_WHOLE: Final = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_ORDER: Final = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def prefix(at: Token, operand: Code) -> Code:
    sign = str(at)

    def run(frame: Frame) -> Value:
        value = operand(frame)
        try:
            if sign == "!":
                if type(value) is not bool:
                    raise wrong_type("'!'", "a boolean", value)
                return not value
            if type(value) not in NUMBER_TYPES:
                raise wrong_type(f"'{sign}'", "a number", value)
            return numbers.negate(value) if sign == "-" else value
        except UNPLACED as error:
            raise placed(error, at) from None

    return run


def _arithmetic(at: Token, left: Code, right: Code) -> Code:
    whole, decimal, joins = _WHOLE.get(at), _DECIMAL[at], at == "+"
    lowest = -SAFE

    def run(frame: Frame) -> Value:
        a, b = left(frame), right(frame)
        if type(a) is int and type(b) is int and whole and lowest < a < SAFE and lowest < b < SAFE:
            result = whole(a, b)
            return result if lowest < result < SAFE else float(result)
        try:
            if type(a) in NUMBER_TYPES and type(b) in NUMBER_TYPES:
                return decimal(a, b)
            if joins and type(a) is str and type(b) is str:
                frame[METER].allocate(text_bytes(len(a) + len(b), a.isascii() and b.isascii()))
                return a + b
            raise wrong_type(f"'{at}'", "two numbers or two strings" if joins else "two numbers", a, b)
        except ZeroDivisionError:
            raise ExpressionError("arithmetic", "division by zero", at) from None
        except OverflowError:
            raise placed(numbers.too_large(), at) from None
        except UNPLACED as error:
            raise placed(error, at) from None

    return run


def _ordering(at: Token, left: Code, right: Code) -> Code:
    holds = _ORDER[at]

    def run(frame: Frame) -> Value:
        a, b = left(frame), right(frame)
        if (type(a) is int or type(a) is float) and (type(b) is int or type(b) is float):
            return holds(a, b)
        if type(a) in NUMBER_TYPES and type(b) in NUMBER_TYPES:
            return holds(*numbers.comparable(a, b))
        try:
            if type(a) is not str or type(b) is not str:
                raise wrong_type(f"'{at}'", "two numbers or two strings", a, b)
            frame[METER].step(len(a) // CHARACTERS_PER_STEP)
        except UNPLACED as error:
            raise placed(error, at) from None
        return holds(a, b)

    return run


def _equality(at: Token, left: Code, right: Code) -> Code:
    wanted = at == "=="

    def run(frame: Frame) -> Value:
        try:
            return equal(left(frame), right(frame), frame[METER]) is wanted
        except UNPLACED as error:
            raise placed(error, at) from None

    return run


def _membership(at: Token, left: Code, right: Code) -> Code:
    def run(frame: Frame) -> Value:
        value, array, meter = left(frame), right(frame), frame[METER]
        try:
            if type(array) is not list:
                raise wrong_type("'in'", "an array on its right", array)
            if type(value) is str and len(value) <= CHARACTERS_PER_STEP:
                meter.step(len(array))
                return value in array
            for element in array:
                if equal(value, element, meter):
                    return True
                meter.step()
        except UNPLACED as error:
            raise placed(error, at) from None
        return False

    return run


def _logical(at: Token, left: Code, right: Code) -> Code:
    undecided = at == "&&"

    def run(frame: Frame) -> Value:
        value = left(frame)
        if value is undecided:
            value = right(frame)
        if type(value) is not bool:
            raise placed(wrong_type(f"'{at}'", "booleans", value), at)
        return value

    return run


def _coalesce(_: Token, left: Code, right: Code) -> Code:
    def run(frame: Frame) -> Value:
        value = left(frame)
        return right(frame) if value is MISSING else value

    return run


BINARY: Final[dict[str, Callable[[Token, Code, Code], Code]]] = {
    **dict.fromkeys(_DECIMAL, _arithmetic),
    **dict.fromkeys(_ORDER, _ordering),
    "==": _equality,
    "!=": _equality,
    "in": _membership,
    "&&": _logical,
    "||": _logical,
    "??": _coalesce,
}
