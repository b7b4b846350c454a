"""Closures for access, arrays, objects, calls and `case`, and for the operators.

The commonest operands are handled in place, without a further call.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Final, TypeAlias

from lark import Token

from argyll.model.values.json import MISSING
from argyll.scripts.argex import functions, numbers
from argyll.scripts.argex.errors import UNPLACED, ExpressionError, Fault, placed, quoted
from argyll.scripts.argex.numbers import NUMBER_TYPES, SAFE
from argyll.scripts.argex.values import (
    CHARACTERS_PER_STEP,
    ELEMENT_BYTES,
    MEMBERS,
    METER,
    Code,
    Frame,
    Value,
    described,
    equal,
    text_bytes,
    wrong_type,
)
from argyll.scripts.language import MEMBER_BYTES, OBJECT_BYTES, SLOT_BYTES

Item: TypeAlias = tuple[Token | None, Code]
"""An element or argument, after its `...` if it is spread."""

Member: TypeAlias = tuple[Token, str | Code | None, Code]
"""Where it stands, its key (None for a spread) and its value."""

Arm: TypeAlias = tuple[Token, Code, Code]
"""Its colon, its test and its result."""

_HASH_TABLE_BYTES: Final = 128

_DECIMAL: Final = {
    "+": numbers.add,
    "-": numbers.subtract,
    "*": numbers.multiply,
    "/": numbers.divide,
    "%": numbers.remainder,
}
_WHOLE: Final = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_ORDER: Final = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def constant(value: Value) -> Code:
    return lambda _: value


def slot(position: int) -> Code:
    return lambda frame: frame[position]


def input_member(name: str) -> Code:
    return lambda frame: frame[MEMBERS].get(name, MISSING)


def field(at: Token, receiver: Code, guarded: bool) -> Code:
    name = str(at)

    def run(frame: Frame) -> Value:
        value = receiver(frame)
        if type(value) is dict and name in value:
            return value[name]
        return MISSING if guarded and value is MISSING else _access(at, value, name, guarded)

    return run


def index(at: Token, receiver: Code, subscript: Code, guarded: bool) -> Code:
    def run(frame: Frame) -> Value:
        value = receiver(frame)
        if guarded and value is MISSING:
            return MISSING
        key = subscript(frame)
        try:
            if type(key) is str:
                frame[METER].step(len(key) // CHARACTERS_PER_STEP)
        except UNPLACED as error:
            raise placed(error, at) from None
        return _access(at, value, key, guarded)

    return run


def _access(at: Token, value: Value, key: Value, guarded: bool) -> Value:
    if type(value) is dict and type(key) is str:
        if key in value or guarded:
            return value.get(key, MISSING)
        raise placed(Fault("missing", f"the object has no member {quoted(key)}"), at)
    if type(value) is list and type(key) in NUMBER_TYPES and key == int(key):
        if 0 <= key < len(value):
            return value[int(key)]
        if guarded:
            return MISSING
        raise placed(Fault("missing", f"an array of length {len(value)} has no element {_shown(key)}"), at)
    message = f"cannot look up {_shown(key)} in {described(value)}"
    raise placed(Fault("missing" if value is None or value is MISSING else "type", message), at)


def _shown(key: Value) -> str:
    if type(key) in NUMBER_TYPES:
        return numbers.write(key)
    return quoted(key) if type(key) is str else described(key)


def array(at: Token, items: Sequence[Item]) -> Code:
    size = OBJECT_BYTES + ELEMENT_BYTES * len(items)

    def run(frame: Frame) -> Value:
        elements = []
        try:
            frame[METER].allocate(size)
            for spread, code in items:
                value = code(frame)
                if spread is None:
                    elements.append(value)
                elif type(value) is list:
                    frame[METER].allocate(SLOT_BYTES * len(value))
                    elements += value
                elif value is not None and value is not MISSING:
                    raise placed(wrong_type("'...'", "an array here", value), spread)
        except UNPLACED as error:
            raise placed(error, at) from None
        return elements

    return run


def record(at: Token, members: Sequence[Member]) -> Code:
    size = OBJECT_BYTES + _HASH_TABLE_BYTES + (MEMBER_BYTES + ELEMENT_BYTES) * len(members)

    def run(frame: Frame) -> Value:
        built = {}
        try:
            frame[METER].allocate(size)
            for where, key, code in members:
                if key is None:
                    built.update(_spread_members(where, code(frame), frame))
                    continue
                name = key if isinstance(key, str) else _computed_key(where, key(frame))
                if (value := code(frame)) is not MISSING:
                    built[name] = value
        except UNPLACED as error:
            raise placed(error, at) from None
        return built

    return run


def _spread_members(at: Token, value: Value, frame: Frame) -> dict[str, Value]:
    if value is None or value is MISSING:
        return {}
    if type(value) is not dict:
        raise placed(wrong_type("'...'", "an object here", value), at)
    frame[METER].allocate(MEMBER_BYTES * len(value))
    return value


def _computed_key(at: Token, key: Value) -> str:
    if type(key) is not str:
        raise placed(wrong_type("a computed key", "a string", key), at)
    return key


def call(at: Token, callee: Code, arguments: Code) -> Code:
    def run(frame: Frame) -> Value:
        try:
            return functions.call(callee(frame), arguments(frame), frame[METER])
        except UNPLACED as error:
            raise placed(error, at) from None

    return run


def first_true(arms: Sequence[Arm], fallback: Code) -> Code:
    def run(frame: Frame) -> Value:
        for at, test, result in arms:
            verdict = test(frame)
            if verdict is True:
                return result(frame)
            if verdict is not False:
                raise placed(wrong_type("a case test", "a boolean", verdict), at)
        return fallback(frame)

    return run


def first_equal(subject: Code, arms: Sequence[Arm], fallback: Code) -> Code:
    def run(frame: Frame) -> Value:
        value = subject(frame)
        for at, candidate, result in arms:
            try:
                if equal(value, candidate(frame), frame[METER]):
                    return result(frame)
            except UNPLACED as error:
                raise placed(error, at) from None
        return fallback(frame)

    return run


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
