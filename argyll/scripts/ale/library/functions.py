"""Built-ins that call functions, or make them."""

from collections.abc import Iterator

from argyll.scripts.ale.calling import Builtin, call, derived
from argyll.scripts.ale.elements import SEQUENCES, elements_or_none, gather
from argyll.scripts.ale.library.sequences import eager, make_vector, to_list, to_vector
from argyll.scripts.ale.library.table import Table
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import ABSENT, Lazy, List, Value

builtin = Table()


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
    for item in items:
        total = call(run, function, (total, item) if from_left else (item, total))
    return total


@builtin("apply")
def apply(run: Run, function: Value, argument: Value, *more: Value) -> Value:
    *leading, sequence = argument, *more
    return call(run, function, to_vector(run, tuple(leading), sequence))


@builtin("partial")
def partial(run: Run, function: Value, *fixed: Value) -> Builtin:
    return derived(run, lambda run, *more: call(run, function, to_vector(run, fixed, more)), len(fixed))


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
