"""When two values are `eq`, and objects, whose keys are told apart by it."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Final

from argyll.model.definitions.scripts import ScriptError
from argyll.scripts.ale.inputs import from_json, members
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import Key, Keyword, Object, Pair, Value, expected
from argyll.scripts.budget import MEMBER_BYTES, OBJECT_BYTES

_CHARACTERS_PER_STEP: Final = 1024
_KEY_BYTES: Final = 2 * OBJECT_BYTES


def equal(run: Run, a: Value, b: Value) -> bool:
    if type(a) is str:
        run.step(1 + len(a) // _CHARACTERS_PER_STEP)
        return a == b  # type: ignore[no-any-return]
    run.step(1 + len(a.name) // _CHARACTERS_PER_STEP if type(a) is Keyword else 1)
    if isinstance(a, dict) and isinstance(b, dict):
        return len(a) == len(b) and _equal_members(run, members(run, a), members(run, b))
    if type(a) is not type(b):
        return False
    if isinstance(a, tuple):
        return len(a) == len(b) and all(equal(run, x, y) for x, y in zip(a, b, strict=True))
    if type(a) is Pair:
        return equal(run, a.first, b.first) and equal(run, a.rest, b.rest)
    return bool(a == b)


def key_of(run: Run, value: Value) -> str | Key:
    if type(value) is Keyword:
        run.step(len(value.name) // _CHARACTERS_PER_STEP)
        return value.name
    return Key(_identity(run, value), value)


def member(run: Run, source: Value, key: str | Key, default: Value) -> Value:
    if type(source) is dict:
        return from_json(run, source[key]) if key in source else default
    if type(source) is Object:
        return source.get(key, default)
    raise expected("an object", source)


def object_of(run: Run, items: Sequence[Value]) -> Object:
    """From keys and values in turn. Of a repeated key, the first wins."""
    if len(items) % 2:
        raise ScriptError("an object needs a value for every key")
    run.allocate(OBJECT_BYTES + MEMBER_BYTES * len(items) // 2)
    made = Object()
    for index in range(0, len(items), 2):
        made.setdefault(key_of(run, items[index]), items[index + 1])
    return made


def _equal_members(run: Run, a: Object, b: Object) -> bool:
    return all(key in b and equal(run, value, b[key]) for key, value in a.items())


def _identity(run: Run, value: Value) -> int:
    """The same number for values that are `eq`, so that comparing keys is quick however large they are."""
    shape = _shape(run, value)
    return run.identities.setdefault(shape, len(run.identities))


def _shape(run: Run, value: Value) -> object:
    """A stand-in that Python compares and hashes as `eq` would: to Python, 1, 1.0 and true are one key."""
    run.allocate(_KEY_BYTES)
    if isinstance(value, dict):
        return frozenset([(key, _identity(run, item)) for key, item in members(run, value).items()])
    if isinstance(value, tuple):
        return (type(value), *[_identity(run, item) for item in value])
    if type(value) is Pair:
        return (Pair, _identity(run, value.first), _identity(run, value.rest))
    if type(value) is str:
        run.step(len(value) // _CHARACTERS_PER_STEP)
    elif type(value) in (int, Fraction):
        # As text, because a script could choose numbers whose hashes collide.
        text = f"{value.numerator:x}/{value.denominator:x}"
        run.allocate(len(text))
        return (Fraction, text)
    return (type(value), value)
