"""Sequences seen as their elements, when two values are `eq`, and objects, whose keys it tells apart."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from types import GeneratorType
from typing import Final

from argyll.model.definitions.scripts import ScriptError
from argyll.scripts.ale.run import Run, from_json, members, text_bytes
from argyll.scripts.ale.values import (
    ELEMENT_BYTES,
    Key,
    Keyword,
    Lazy,
    List,
    Object,
    Pair,
    Value,
    as_list,
    expected,
)
from argyll.scripts.language import MEMBER_BYTES, OBJECT_BYTES, SLOT_BYTES

SEQUENCES: Final = frozenset({type(None), str, tuple, List, dict, Object, Lazy, GeneratorType})
"""A generator is a lazy sequence on its way to its only reader. No script ever holds one."""

_CHARACTERS_PER_STEP: Final = 1024
_KEY_BYTES: Final = 2 * OBJECT_BYTES


def elements(run: Run, sequence: Value) -> Iterable[Value]:
    """Whoever loops over a long sequence counts the steps."""
    if isinstance(sequence, (tuple, str, GeneratorType)):
        return sequence
    if sequence is None:
        return ()
    if type(sequence) is Lazy:
        return _cells(run, sequence)
    if isinstance(sequence, dict):
        return (Pair(key_value(key), value) for key, value in members(run, sequence).items())
    raise expected("a sequence", sequence)


def elements_or_none(run: Run, value: Value) -> Iterable[Value]:
    return elements(run, value) if type(value) in SEQUENCES else ()


def gather(run: Run, sequence: Value) -> tuple[Value, ...]:
    run.step()
    if isinstance(sequence, tuple):
        return sequence
    if isinstance(sequence, str | dict):
        shared = isinstance(sequence, str) and sequence.isascii()
        run.allocate(len(sequence) * (SLOT_BYTES if shared else ELEMENT_BYTES))
    return tuple(elements(run, sequence))


def indexed(sequence: Value) -> str | tuple[Value, ...]:
    if sequence is None:
        return ()
    if isinstance(sequence, tuple | str):
        return sequence
    raise expected("a string, vector or list", sequence)


def part(run: Run, sequence: Value, which: slice) -> Value:
    """A slice of a string, vector or list, of the same kind."""
    items = indexed(sequence)
    count = len(range(len(items))[which])
    if isinstance(items, str):
        return run.make(text_bytes(items) * count // (len(items) or 1), lambda: items[which])
    return run.make(
        SLOT_BYTES * count, lambda: items[which] if type(sequence) is tuple else as_list(items[which])
    )


def key_value(key: str | Key) -> Value:
    return Keyword(key) if isinstance(key, str) else key.value


def _cells(run: Run, cell: Lazy) -> Iterator[Value]:
    while rest := cell.force(run):
        run.step()
        yield cell.first
        cell = rest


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
