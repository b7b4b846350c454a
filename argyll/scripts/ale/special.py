"""The special forms, each compiled by a function of its own."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Final

from argyll.scripts.ale.calling import (
    FUNCTION_BYTES,
    RUN,
    Arity,
    Clause,
    Closure,
    Code,
    Context,
    Frame,
    Scope,
    SpecialForm,
    call,
    constant,
    derived,
    malformed,
)
from argyll.scripts.ale.elements import elements, equal
from argyll.scripts.ale.library import BUILTINS
from argyll.scripts.ale.library.functions import deferred
from argyll.scripts.ale.printing import show
from argyll.scripts.ale.reader import Brackets, Dotted, Form, Name, Parens
from argyll.scripts.ale.run import FAULTS, Run, placed
from argyll.scripts.ale.values import Value
from argyll.scripts.language import SLOT_BYTES, PlacedError, brief

_PASSED: Final = "the value so far"
"""A name with blanks in it, which no script can write."""


# Binding names


def _name(form: Form) -> str:
    if not isinstance(form, Name):
        raise malformed(form, "a name")
    if "/" in form.text and form.text != "/":
        raise PlacedError(form.at, f"{brief(form.text)!r} has a namespace, so it can't be bound")
    return form.text


def _bind_once(scope: Scope, form: Form) -> int:
    name = _name(form)
    if name in scope.slots:
        raise PlacedError(form.at, f"{brief(name)!r} is bound twice")
    return scope.bind(name)


def _binding(form: Form) -> list[Form]:
    return _two_forms(form, "a binding [name value]; several are written ([a 1] [b 2])")


def _bindings(form: Parens) -> list[list[Form]]:
    if len(form.items) < 3:
        raise malformed(form, "bindings and a body")
    listed = form.items[1]
    return [_binding(item) for item in (listed.items if isinstance(listed, Parens) else [listed])]


def _assigning(assignments: list[tuple[Code, int]], body: Code) -> Code:
    def let(frame: Frame) -> Value:
        for code, slot in assignments:
            frame[slot] = code(frame)
        return body(frame)

    return let


def _let(form: Parens, context: Context) -> Code:
    inner = context.within(context.scope.block())
    assignments = [(context.value(value), _bind_once(inner.scope, name)) for name, value in _bindings(form)]
    return _assigning(assignments, inner.body(form.items[2:]))


def _let_in_order(form: Parens, context: Context) -> Code:
    inner = context.within(context.scope.block())
    assignments = [(inner.value(value), inner.scope.bind(_name(name))) for name, value in _bindings(form)]
    return _assigning(assignments, inner.body(form.items[2:]))


def _let_rec(form: Parens, context: Context) -> Code:
    inner = context.within(context.scope.block(recursive=True))
    slots = [(value, _bind_once(inner.scope, name)) for name, value in _bindings(form)]
    return _assigning([(inner.value(value), slot) for value, slot in slots], inner.body(form.items[2:]))


def _if_let(form: Parens, context: Context) -> Code:
    if len(form.items) not in (3, 4):
        raise malformed(form, "(if-let [name value] result otherwise)")
    return _bind_and_test(form.items[1], form.items[2:3], form.items[3:], context)


def _when_let(form: Parens, context: Context) -> Code:
    if len(form.items) < 3:
        raise malformed(form, "(when-let [name value] body ...)")
    return _bind_and_test(form.items[1], form.items[2:], [], context)


def _bind_and_test(binding: Form, then: list[Form], otherwise: list[Form], context: Context) -> Code:
    name, value = _binding(binding)
    inner = context.within(context.scope.block())
    assignment = (context.value(value), inner.scope.bind(_name(name)))
    return _assigning([assignment], _choice(inner.value(name), inner.body(then), inner.body(otherwise)))


def _lambda(form: Parens, context: Context) -> Code:
    return _closure(_clauses(form, form.items[1:], context))


def _lambda_rec(form: Parens, context: Context) -> Code:
    if len(form.items) < 2:
        raise malformed(form, "(lambda-rec name (parameters) body ...)")
    inner = context.within(context.scope.block())
    slot = inner.scope.bind(_name(form.items[1]))
    closure = _closure(_clauses(form, form.items[2:], inner))
    return _assigning([(closure, slot)], inner.value(form.items[1]))


def _closure(clauses: list[Clause]) -> Code:
    def closure(frame: Frame) -> Closure:
        frame[RUN].allocate(FUNCTION_BYTES + SLOT_BYTES * len(frame))
        return Closure(clauses, frame)

    return closure


def _clauses(form: Parens, parts: list[Form], context: Context) -> list[Clause]:
    arities = [part for part in parts if isinstance(part, Brackets)]
    if parts and len(arities) == len(parts):
        return [_clause(arity, arity.items, context.deeper(arity)) for arity in arities]
    return [_clause(form, parts, context)]


def _clause(form: Form, parts: Sequence[Form], context: Context) -> Clause:
    match parts:
        case [Parens(names), _, *_]:
            arity = Arity(len(names), len(names))
        case [Dotted(names), _, *_]:
            arity = Arity(len(names) - 1, None)
        case [Name() as name, _, *_]:
            names, arity = [name], Arity(0, None)
        case _:
            raise malformed(form, "parameters such as (a b), and a body")
    inner = context.function()
    for parameter in names:
        _bind_once(inner.scope, parameter)
    body = inner.body(parts[1:])
    return Clause(arity, body, inner.scope.blank_slots(), inner.scope.layout.steps)


def _for(form: Parens, context: Context) -> Code:
    bindings = _bindings(form)
    if not bindings:
        raise malformed(form, "at least one binding [name sequence]")
    return _loop(bindings, form.items[2:], context)


def _loop(bindings: list[list[Form]], body: list[Form], context: Context) -> Code:
    """The first binding's loop. Its turns are calls of a function, whose body is the remaining loops."""
    (name, source), *others = bindings
    sequence = context.value(source)
    inner = context.deeper(name).function()
    inner.scope.bind(_name(name))
    turn = _loop(others, body, inner) if others else inner.body(body)
    function = _closure([Clause(Arity(1, 1), turn, inner.scope.blank_slots(), inner.scope.layout.steps)])

    def turns(run: Run, each: Closure, items: Iterable[Value]) -> Iterator[Value]:
        for item in items:
            result = call(run, each, (item,))
            yield from elements(run, result) if others else (result,)

    def loop(frame: Frame) -> Value:
        run = frame[RUN]
        try:
            return deferred(run, turns(run, function(frame), elements(run, sequence(frame))))
        except FAULTS as fault:
            raise placed(fault, source.at) from None

    return loop


# Choosing what to evaluate. Only false is false.


def _choice(test: Code, then: Code, otherwise: Code) -> Code:
    return lambda frame: otherwise(frame) if test(frame) is False else then(frame)


def _if(form: Parens, context: Context, *, inverted: bool) -> Code:
    if len(form.items) not in (3, 4):
        raise malformed(form, "a test, a result and perhaps another result")
    test, first, second = (
        context.value(form.items[1]),
        context.result(form.items[2]),
        context.body(form.items[3:]),
    )
    return _choice(test, second, first) if inverted else _choice(test, first, second)


def _when(form: Parens, context: Context, *, inverted: bool) -> Code:
    if len(form.items) < 3:
        raise malformed(form, "a test and a body")
    test, body = context.value(form.items[1]), context.body(form.items[2:])
    return _choice(test, constant(None), body) if inverted else _choice(test, body, constant(None))


def _begin(form: Parens, context: Context) -> Code:
    return context.body(form.items[1:])


def _two_forms(form: Form, usage: str) -> list[Form]:
    if not isinstance(form, Brackets) or len(form.items) != 2:
        raise malformed(form, usage)
    return form.items


def _cond(form: Parens, context: Context) -> Code:
    pairs = [_two_forms(clause, "a clause [test result]") for clause in form.items[1:]]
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
        candidates, outcome = _two_forms(clause, "a clause [candidate result]")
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


# Passing a value from one step to the next


def _inserted(value: Form, step: Form, last: bool) -> Form:
    if not isinstance(step, Parens) or not step.items:
        return Parens([step, value], step.at)
    head, *arguments = step.items
    return Parens([head, *arguments, value] if last else [head, value, *arguments], step.at)


def _parts(form: Parens) -> list[Form]:
    if len(form.items) < 2:
        raise malformed(form, "a value and the steps to pass it through")
    return form.items[1:]


def _thread(form: Parens, context: Context, *, last: bool) -> Code:
    value, *steps = _parts(form)
    for step in steps:
        value = _inserted(value, step, last)
    return context.result(value)


def _thread_until_null(form: Parens, context: Context, *, last: bool) -> Code:
    first, *steps = _parts(form)
    start = context.value(first)
    inner = context.within(context.scope.block())
    stages = [
        (inner.scope.bind(_PASSED), inner.value(_inserted(Name(_PASSED, step.at), step, last)))
        for step in steps
    ]

    def thread(frame: Frame) -> Value:
        value = start(frame)
        for slot, code in stages:
            if value is None:
                break
            frame[slot] = value
            value = code(frame)
        return value

    return thread


def _comp(form: Parens, context: Context) -> Code:
    parts = [context.value(item) for item in form.items[1:]]

    def comp(frame: Frame) -> Value:
        first, *others = [code(frame) for code in parts] or [BUILTINS["identity"]]

        def composed(run: Run, *arguments: Value) -> Value:
            value = call(run, first, arguments)
            for function in others:
                value = call(run, function, (value,))
            return value

        return derived(frame[RUN], composed, len(parts))

    return comp


FORMS: Final[dict[str, SpecialForm]] = {
    "let": _let,
    "let*": _let_in_order,
    "let-rec": _let_rec,
    "if-let": _if_let,
    "when-let": _when_let,
    "lambda": _lambda,
    "λ": _lambda,
    "lambda-rec": _lambda_rec,
    "for": _for,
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
    "->": partial(_thread, last=False),
    "->>": partial(_thread, last=True),
    "some->": partial(_thread_until_null, last=False),
    "some->>": partial(_thread_until_null, last=True),
    "comp": _comp,
}
