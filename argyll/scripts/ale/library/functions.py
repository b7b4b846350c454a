"""Built-ins that call functions, or make them."""

from collections.abc import Iterator
from operator import length_hint
from typing import Final

from argyll.scripts.ale.calling import Builtin, call, derived
from argyll.scripts.ale.elements import SEQUENCES, elements_or_none, gather
from argyll.scripts.ale.library.sequences import eager, make_vector, to_list
from argyll.scripts.ale.library.table import Table
from argyll.scripts.ale.numbers import ON_FLOATS
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import ABSENT, Lazy, List, Value
from argyll.scripts.budget import SLOT_BYTES

builtin = Table()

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
