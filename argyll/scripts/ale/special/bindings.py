"""Special forms that bind names."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from argyll.scripts.ale.calling import FUNCTION_BYTES, RUN, Arity, Clause, Closure, Code, Frame, call
from argyll.scripts.ale.context import Context, SpecialForm, malformed
from argyll.scripts.ale.elements import elements
from argyll.scripts.ale.errors import FAULTS, placed
from argyll.scripts.ale.library.lazy import deferred
from argyll.scripts.ale.reader import Brackets, Dotted, Form, Name, Parens
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.scope import Scope
from argyll.scripts.ale.special.branches import choice
from argyll.scripts.ale.values import Value
from argyll.scripts.budget import SLOT_BYTES
from argyll.scripts.language import PlacedError, brief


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
    if not isinstance(form, Brackets) or len(form.items) != 2:
        raise malformed(form, "a binding [name value]; several are written ([a 1] [b 2])")
    return form.items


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
    return _assigning([assignment], choice(inner.value(name), inner.body(then), inner.body(otherwise)))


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
}
