"""Built-ins that call functions or make them, and those that give lazy sequences."""

import math
import operator
from collections.abc import Iterator
from operator import length_hint
from typing import Final

from argyll.model.definitions.scripts import ScriptError
from argyll.scripts.ale.calling import FUNCTION_BYTES, Builtin, builtin, call, derived
from argyll.scripts.ale.elements import SEQUENCES, elements, elements_or_none, gather
from argyll.scripts.ale.library.sequences import eager, make_vector, to_list
from argyll.scripts.ale.numbers import ON_FLOATS, calculate, compare, number
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import ABSENT, Lazy, List, Value
from argyll.scripts.language import OBJECT_BYTES, SLOT_BYTES

_ARGUMENT_BYTES: Final = 5 * SLOT_BYTES  # a call copies its arguments several times


@builtin("map!")
def eager_map(run: Run, function: Value, sequence: Value) -> List | None:
    return to_list(run, Lazy(call(run, function, (item,)) for item in elements_or_none(run, sequence)))


@builtin("reduce", "fold-left", "foldl")
def fold_left(run: Run, function: Value, second: Value, third: Value = ABSENT) -> Value:
    total, sequence = (ABSENT, second) if third is ABSENT else (second, third)
    return _fold(run, function, total, iter(elements_or_none(run, sequence)), from_left=True)


@builtin("fold-right", "foldr")
def fold_right(run: Run, function: Value, second: Value, third: Value = ABSENT) -> Value:
    total, sequence = (ABSENT, second) if third is ABSENT else (second, third)
    items = gather(run, eager(sequence)) if type(sequence) in SEQUENCES else ()
    return _fold(run, function, total, reversed(items), from_left=False)


def _fold(run: Run, function: Value, total: Value, items: Iterator[Value], *, from_left: bool) -> Value:
    if total is ABSENT and (total := next(items, ABSENT)) is ABSENT:
        return call(run, function, ())
    on_floats = ON_FLOATS.get(function.name) if from_left and type(function) is Builtin else None
    run.step(length_hint(items))
    for item in items:
        if on_floats and type(total) is float and type(item) is float:
            total = on_floats(total, item)
        else:
            total = call(run, function, (total, item) if from_left else (item, total))
    return total


def _arguments(run: Run, leading: tuple[Value, ...], more: tuple[Value, ...]) -> tuple[Value, ...]:
    return run.make(_ARGUMENT_BYTES * (len(leading) + len(more)), lambda: (*leading, *more))


@builtin("apply")
def apply(run: Run, function: Value, argument: Value, *more: Value) -> Value:
    *leading, sequence = argument, *more
    return call(run, function, _arguments(run, tuple(leading), gather(run, sequence)))


@builtin("partial")
def partial(run: Run, function: Value, *fixed: Value) -> Builtin:
    return derived(run, lambda run, *more: call(run, function, _arguments(run, fixed, more)), len(fixed))


@builtin("juxt")
def juxt(run: Run, *functions: Value) -> Builtin:
    def each(run: Run, *arguments: Value) -> Value:
        return make_vector(run, *[call(run, function, arguments) for function in functions])

    return derived(run, each, len(functions))


@builtin("identity")
def identity(run: Run, value: Value) -> Value:
    return value


@builtin("constantly")
def constantly(run: Run, value: Value) -> Builtin:
    return derived(run, lambda run, *ignored: value, 1)


def deferred(run: Run, source: Iterator[Value]) -> Lazy:
    run.allocate(FUNCTION_BYTES)
    return Lazy(source)


def _in_step(run: Run, sequences: tuple[Value, ...]) -> Iterator[tuple[Value, ...]]:
    run.allocate(FUNCTION_BYTES * len(sequences))
    return zip(*[elements_or_none(run, sequence) for sequence in sequences], strict=False)


@builtin("map")
def lazy_map(run: Run, function: Value, sequence: Value, *more: Value) -> Lazy:
    return deferred(run, (call(run, function, row) for row in _in_step(run, (sequence, *more))))


@builtin("zip")
def lazy_zip(run: Run, *sequences: Value) -> Lazy:
    return deferred(run, (_list(run, row) for row in _in_step(run, sequences)))


@builtin("filter")
def lazy_filter(run: Run, test: Value, sequence: Value) -> Lazy:
    items = elements_or_none(run, sequence)
    return deferred(run, (item for item in items if call(run, test, (item,)) is not False))


@builtin("concat")
def concat(run: Run, *sequences: Value) -> Lazy:
    run.allocate(SLOT_BYTES * len(sequences))
    return deferred(run, _flattened(run, sequences))


@builtin("mapcat")
def mapcat(run: Run, function: Value, sequence: Value, *more: Value) -> Lazy:
    return deferred(run, _flattened(run, lazy_map(run, function, sequence, *more)))


def _flattened(run: Run, sequences: Value) -> Iterator[Value]:
    for sequence in elements(run, sequences):
        run.step()
        yield from elements_or_none(run, sequence)


@builtin("take")
def take(run: Run, count: Value, sequence: Value) -> Lazy:
    return deferred(run, _taken(run, number(count), sequence))


def _taken(run: Run, count: Value, sequence: Value) -> Iterator[Value]:
    if count > 0:
        for taken, item in enumerate(elements(run, sequence), 1):
            yield item
            if taken >= count:
                return


@builtin("drop")
def drop(run: Run, count: Value, sequence: Value) -> Lazy:
    return deferred(run, _after(run, number(count), sequence))


def _after(run: Run, count: Value, sequence: Value) -> Iterator[Value]:
    for index, item in enumerate(elements(run, sequence)):
        run.step()
        if index >= count:
            yield item


@builtin("take-while")
def take_while(run: Run, test: Value, sequence: Value) -> Lazy:
    return deferred(run, _while(run, test, sequence))


def _while(run: Run, test: Value, sequence: Value) -> Iterator[Value]:
    for item in elements(run, sequence):
        if call(run, test, (item,)) is False:
            return
        yield item


@builtin("partition")
def partition(run: Run, size: Value, second: Value, third: Value = ABSENT) -> Lazy:
    step, sequence = (size, second) if third is ABSENT else (second, third)
    return deferred(run, _windows(run, _count(size), _count(step), sequence))


def _count(value: Value) -> int:
    if not 0 < number(value) < math.inf:
        raise ScriptError("a partition's size and step must be positive")
    whole: int = math.ceil(value)
    return whole


def _windows(run: Run, size: int, step: int, sequence: Value) -> Iterator[Value]:
    window: list[Value] = []
    for index, item in enumerate(elements(run, sequence)):
        run.allocate(OBJECT_BYTES)
        if index % step < size:
            window.append(item)
        if len(window) == size:
            yield _list(run, tuple(window))
            del window[:step]
    while window:
        yield _list(run, tuple(window))
        del window[:step]


def _list(run: Run, items: tuple[Value, ...]) -> List:
    run.allocate(OBJECT_BYTES + SLOT_BYTES * len(items))
    return List(items)


@builtin("range")
def lazy_range(run: Run, start: Value = math.inf, stop: Value = ABSENT, step: Value = 1) -> Lazy:
    if stop is ABSENT:
        start, stop, step = 0, start, -1 if number(start) < 0 else 1
    return deferred(run, _counting(run, number(start), number(stop), number(step)))


def _counting(run: Run, current: Value, stop: Value, step: Value) -> Iterator[Value]:
    before = operator.gt if step < 0 else operator.lt
    while compare(run, before, current, stop):
        yield current
        current = calculate(run, operator.add, current, step)
