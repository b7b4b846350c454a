"""Built-ins that calculate with numbers, test values, and make text."""

import operator
from collections.abc import Callable, Iterable
from typing import Final, NoReturn, TypeAlias

from argyll.model.definitions.scripts import ScriptError
from argyll.scripts.ale.calling import BUILTINS, builtin
from argyll.scripts.ale.elements import SEQUENCES, equal
from argyll.scripts.ale.library.sequences import is_empty
from argyll.scripts.ale.numbers import COMPARISONS, Operator, calculate, compare, divide, number, remainder
from argyll.scripts.ale.printing import concatenate, show_all
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import NUMBERS, Keyword, List, Value
from argyll.scripts.language import brief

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

_MESSAGE_CHARACTERS: Final = 2000


def _from_the_left(run: Run, operate: Operator, total: Value, operands: Iterable[Value]) -> Value:
    for operand in operands:
        total = calculate(run, operate, total, operand)
    return total


@builtin("+")
def add(run: Run, first: Value = 0, *more: Value) -> Value:
    return _from_the_left(run, operator.add, number(first), more)


@builtin("*")
def multiply(run: Run, first: Value = 1, *more: Value) -> Value:
    return _from_the_left(run, operator.mul, number(first), more)


@builtin("-")
def subtract(run: Run, first: Value, *more: Value) -> Value:
    return _from_the_left(run, operator.sub, first, more) if more else calculate(run, operator.mul, first, -1)


@builtin("/")
def quotient(run: Run, first: Value, *more: Value) -> Value:
    return _from_the_left(run, divide, first, more) if more else calculate(run, divide, 1, first)


@builtin("mod", "modulo")
def modulo(run: Run, dividend: Value, divisor: Value) -> Value:
    return calculate(run, remainder, dividend, divisor)


@builtin("inc")
def increment(run: Run, value: Value) -> Value:
    return calculate(run, operator.add, value, 1)


@builtin("dec")
def decrement(run: Run, value: Value) -> Value:
    return calculate(run, operator.sub, value, 1)


def _of_adjacent_pairs(test: Operator) -> Callable[..., bool]:
    def holds(run: Run, first: Value, *more: Value) -> bool:
        number(first)
        passed = True
        for following in more:
            passed &= compare(run, test, first, following)
            first = following
        return passed

    return holds


for _name, _test in COMPARISONS.items():
    builtin(_name)(_of_adjacent_pairs(_test))


@builtin("!=")
def differ(run: Run, first: Value, *more: Value) -> bool:
    return not BUILTINS["="].apply(run, first, *more)


def _always(test: Test, outcome: bool) -> Callable[..., bool]:
    def holds(run: Run, first: Value, *more: Value) -> bool:
        for value in (first, *more):
            run.step()
            if test(run, value) is not outcome:
                return False
        return True

    return holds


for _name, _check in _TESTS.items():
    builtin(_name)(_always(_check, True))
    builtin(f"!{_name}")(_always(_check, False))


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


@builtin("str")
def text(run: Run, *values: Value) -> str:
    return concatenate(run, values)


@builtin("str!")
def printed(run: Run, *values: Value) -> str:
    return show_all(run, values)


@builtin("raise")
def fail(run: Run, *values: Value) -> NoReturn:
    raise ScriptError(brief(concatenate(run, values), _MESSAGE_CHARACTERS))
