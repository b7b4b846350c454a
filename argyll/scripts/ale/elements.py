"""Every kind of sequence, seen as its elements."""

from collections.abc import Iterable, Iterator
from types import GeneratorType
from typing import Final

from argyll.scripts.ale.inputs import members
from argyll.scripts.ale.run import Run, text_bytes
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
from argyll.scripts.budget import SLOT_BYTES

SEQUENCES: Final = frozenset({type(None), str, tuple, List, dict, Object, Lazy, GeneratorType})
"""A generator is a lazy sequence on its way to its only reader. No script ever holds one."""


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
