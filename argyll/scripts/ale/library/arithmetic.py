"""Built-ins that calculate with numbers and compare them."""

import operator
from collections.abc import Callable, Iterable

from argyll.scripts.ale.library.table import Table
from argyll.scripts.ale.numbers import COMPARISONS, Operator, calculate, compare, divide, number, remainder
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import Value

builtin = Table()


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
    return not builtin["="].apply(run, first, *more)
