"""Special forms that choose what to evaluate. Only false is false."""

from functools import partial
from typing import Final

from argyll.scripts.ale.calling import RUN, Code, Frame
from argyll.scripts.ale.context import Context, SpecialForm, constant, malformed
from argyll.scripts.ale.equality import equal
from argyll.scripts.ale.printing import show
from argyll.scripts.ale.reader import Brackets, Form, Name, Parens
from argyll.scripts.ale.values import Value
from argyll.scripts.language import PlacedError, brief


def choice(test: Code, then: Code, otherwise: Code) -> Code:
    return lambda frame: otherwise(frame) if test(frame) is False else then(frame)


def _if(form: Parens, context: Context, *, inverted: bool) -> Code:
    if len(form.items) not in (3, 4):
        raise malformed(form, "a test, a result and perhaps another result")
    test, first, second = (
        context.value(form.items[1]),
        context.result(form.items[2]),
        context.body(form.items[3:]),
    )
    return choice(test, second, first) if inverted else choice(test, first, second)


def _when(form: Parens, context: Context, *, inverted: bool) -> Code:
    if len(form.items) < 3:
        raise malformed(form, "a test and a body")
    test, body = context.value(form.items[1]), context.body(form.items[2:])
    return choice(test, constant(None), body) if inverted else choice(test, body, constant(None))


def _begin(form: Parens, context: Context) -> Code:
    return context.body(form.items[1:])


def _clause(form: Form, usage: str) -> list[Form]:
    if not isinstance(form, Brackets) or len(form.items) != 2:
        raise malformed(form, usage)
    return form.items


def _cond(form: Parens, context: Context) -> Code:
    pairs = [_clause(clause, "a clause [test result]") for clause in form.items[1:]]
    clauses = [(context.value(test), context.result(result)) for test, result in pairs]

    def cond(frame: Frame) -> Value:
        for test, result in clauses:
            if test(frame) is not False:
                return result(frame)
        return None

    return cond


def _case(form: Parens, context: Context) -> Code:
    if len(form.items) < 2:
        raise malformed(form, "(case value [candidate result] ...)")
    subject = context.value(form.items[1])
    clauses: list[tuple[Code, Code]] = []
    for clause in form.items[2:]:
        candidates, outcome = _clause(clause, "a clause [candidate result]")
        result = context.result(outcome)
        clauses += [(context.value(candidate), result) for candidate in _candidates(candidates)]

    def case(frame: Frame) -> Value:
        value = subject(frame)
        for candidate, result in clauses:
            if equal(frame[RUN], value, candidate(frame)):
                return result(frame)
        raise PlacedError(form.at, f"no clause matches {brief(show(frame[RUN], value))}")

    return case


def _candidates(form: Form) -> list[Form]:
    match form:
        case Parens([] | [Name("quote"), _]):
            return [form]
        case Parens(items):
            return items
    return [form]


def _connective(form: Parens, context: Context, *, stop_at_false: bool) -> Code:
    if len(form.items) == 1:
        return constant(stop_at_false)
    leading = [context.value(operand) for operand in form.items[1:-1]]
    last = context.result(form.items[-1])

    def connective(frame: Frame) -> Value:
        for code in leading:
            value = code(frame)
            if (value is False) is stop_at_false:
                return value
        return last(frame)

    return connective


def _negated(form: Parens, context: Context, *, stop_at_false: bool) -> Code:
    code = _connective(form, context.deeper(form), stop_at_false=stop_at_false)
    return lambda frame: code(frame) is False


FORMS: Final[dict[str, SpecialForm]] = {
    "if": partial(_if, inverted=False),
    "unless": partial(_if, inverted=True),
    "when": partial(_when, inverted=False),
    "when-not": partial(_when, inverted=True),
    "begin": _begin,
    "cond": _cond,
    "case": _case,
    "and": partial(_connective, stop_at_false=True),
    "or": partial(_connective, stop_at_false=False),
    "!and": partial(_negated, stop_at_false=True),
    "!or": partial(_negated, stop_at_false=False),
}
