"""Closures for access, arrays, objects, calls and `case`."""

from collections.abc import Sequence
from typing import Final, TypeAlias

from lark import Token

from argyll.model.values.json import MISSING
from argyll.scripts.argex import functions, numbers
from argyll.scripts.argex.errors import UNPLACED, Fault, placed, quoted
from argyll.scripts.argex.numbers import NUMBER_TYPES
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
    wrong_type,
)
from argyll.scripts.budget import MEMBER_BYTES, OBJECT_BYTES, SLOT_BYTES

Item: TypeAlias = tuple[Token | None, Code]
"""An element or argument, after its `...` if it is spread."""

Member: TypeAlias = tuple[Token, str | Code | None, Code]
"""Where it stands, its key (None for a spread) and its value."""

Arm: TypeAlias = tuple[Token, Code, Code]
"""Its colon, its test and its result."""

_HASH_TABLE_BYTES: Final = 128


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
