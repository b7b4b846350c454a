"""Built-ins that test values."""

from collections.abc import Callable
from typing import Final, TypeAlias

from argyll.scripts.ale.elements import SEQUENCES
from argyll.scripts.ale.equality import equal
from argyll.scripts.ale.library.sequences import is_empty
from argyll.scripts.ale.library.table import Table
from argyll.scripts.ale.numbers import calculate, number, remainder
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import NUMBERS, Keyword, List, Value

builtin = Table()

Test: TypeAlias = Callable[[Run, Value], bool]

_TESTS: Final[dict[str, Test]] = {
    "null?": lambda run, value: value is None,
    "boolean?": lambda run, value: type(value) is bool,
    "number?": lambda run, value: type(value) in NUMBERS,
    "string?": lambda run, value: type(value) is str,
    "keyword?": lambda run, value: type(value) is Keyword,
    "vector?": lambda run, value: type(value) is tuple,
    "list?": lambda run, value: value is None or type(value) is List,
    "object?": lambda run, value: isinstance(value, dict),
    "seq?": lambda run, value: type(value) in SEQUENCES,
    "true?": lambda run, value: value is True,
    "false?": lambda run, value: value is False,
    "zero?": lambda run, value: number(value) == 0,
    "even?": lambda run, value: calculate(run, remainder, value, 2) == 0,
    "odd?": lambda run, value: calculate(run, remainder, value, 2) == 1,
    "empty?": is_empty,
}


def _always(test: Test, outcome: bool) -> Callable[..., bool]:
    def holds(run: Run, first: Value, *more: Value) -> bool:
        for value in (first, *more):
            run.step()
            if test(run, value) is not outcome:
                return False
        return True

    return holds


for _name, _test in _TESTS.items():
    builtin(_name)(_always(_test, True))
    builtin(f"!{_name}")(_always(_test, False))


@builtin("eq")
def all_equal(run: Run, first: Value, *more: Value) -> bool:
    if len(more) == 1:
        return equal(run, first, more[0])
    return all(equal(run, first, other) for other in more)


@builtin("!eq")
def not_all_equal(run: Run, first: Value, *more: Value) -> bool:
    return not all_equal(run, first, *more)


@builtin("not")
def negate(run: Run, value: Value) -> bool:
    return value is False
