"""What RFC 9535's selectors and comparisons do, on plain values, with all their work counted.

jsonpath-ng's own `find` can't be interrupted, and `$..*..*..*` would hold a worker for hours.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from argyll.model.values.json import MISSING, Json, LongDecimal, Missing
from argyll.scripts.language import Meter

CHARACTERS_PER_STEP = 1000
_NUMBERS = (int, float, LongDecimal)


class Scope(NamedTuple):
    root: Json
    meter: Meter


Selector: TypeAlias = Callable[[Json, Scope], Iterable[Json]]
Test: TypeAlias = Callable[[Json, Scope], bool]
Operand: TypeAlias = Callable[[Json, Scope], Json | Missing]


def root(_node: Json, scope: Scope) -> Iterable[Json]:
    return (scope.root,)


def current(node: Json, _scope: Scope) -> Iterable[Json]:
    return (node,)


def children(node: Json, _scope: Scope) -> Iterable[Json]:
    if isinstance(node, dict):
        return node.values()
    return node if isinstance(node, list) else ()


def named(names: Sequence[str]) -> Selector:
    def select(node: Json, scope: Scope) -> Iterable[Json]:
        scope.meter.step(len(names))
        return [node[name] for name in names if name in node] if isinstance(node, dict) else ()

    return select


def indexed(positions: Sequence[int]) -> Selector:
    def select(node: Json, scope: Scope) -> Iterable[Json]:
        scope.meter.step(len(positions))
        return (
            [node[at] for at in positions if -len(node) <= at < len(node)] if isinstance(node, list) else ()
        )

    return select


def sliced(part: slice) -> Selector:
    def select(node: Json, _scope: Scope) -> Iterable[Json]:
        if not isinstance(node, list) or part.step == 0:
            return ()
        return map(node.__getitem__, range(len(node))[part])

    return select


def filtered(test: Test) -> Selector:
    def select(node: Json, scope: Scope) -> Iterator[Json]:
        for child in children(node, scope):
            scope.meter.step()
            if test(child, scope):
                yield child

    return select


def descendants(node: Json, scope: Scope) -> Iterator[Json]:
    """The node itself and all below it, each before its children."""
    pending = [iter((node,))]
    while pending:
        found = next(pending[-1], MISSING)
        if found is MISSING:
            pending.pop()
        else:
            yield found
            pending.append(iter(children(found, scope)))


def path(selectors: Sequence[Selector]) -> Selector:
    """Applies each selector to what the one before it gives. It is lazy, so a test stops at one node."""

    def select(node: Json, scope: Scope) -> Iterator[Json]:
        pending = [iter(selectors[0](node, scope))]
        while pending:
            scope.meter.step()
            found = next(pending[-1], MISSING)
            if found is MISSING:
                pending.pop()
            elif len(pending) == len(selectors):
                yield found
            else:
                pending.append(iter(selectors[len(pending)](found, scope)))

    return select


def first(selector: Selector) -> Operand:
    return lambda node, scope: next(iter(selector(node, scope)), MISSING)


def equal(a: Json | Missing, b: Json | Missing, meter: Meter) -> bool:
    meter.step(1 + len(a) // CHARACTERS_PER_STEP if isinstance(a, str) else 1)
    if isinstance(a, dict) and isinstance(b, dict):
        return len(a) == len(b) and all(equal(a[key], b.get(key, MISSING), meter) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(equal(x, y, meter) for x, y in zip(a, b, strict=True))
    return isinstance(a, bool) == isinstance(b, bool) and a == b


def less(a: Json, b: Json, meter: Meter) -> bool:
    """Only two numbers or two strings have an order."""
    if isinstance(a, str) and isinstance(b, str):
        meter.step(len(a) // CHARACTERS_PER_STEP)
        return a < b
    return type(a) in _NUMBERS and type(b) in _NUMBERS and a < b


COMPARISONS: dict[str, Callable[[Json, Json, Meter], bool]] = {
    "==": equal,
    "!=": lambda a, b, meter: not equal(a, b, meter),
    "<": less,
    ">": lambda a, b, meter: less(b, a, meter),
    "<=": lambda a, b, meter: less(a, b, meter) or equal(a, b, meter),
    ">=": lambda a, b, meter: less(b, a, meter) or equal(a, b, meter),
}
