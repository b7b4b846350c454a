"""Compiles calls. The commonest shapes have closures of their own, which skip the general dispatch."""

from typing import Final

from argyll.scripts.ale.calling import RUN, Builtin, Closure, Code, Frame, TailCall, call, miscounted
from argyll.scripts.ale.context import Context
from argyll.scripts.ale.equality import member
from argyll.scripts.ale.errors import FAULTS, placed
from argyll.scripts.ale.inputs import EXACT_FLOATS, from_json
from argyll.scripts.ale.library import BUILTINS
from argyll.scripts.ale.numbers import ON_FLOATS
from argyll.scripts.ale.reader import Form, Literal, Name, Parens
from argyll.scripts.ale.values import Keyword, Value
from argyll.scripts.language import Place, PlacedError

_READ_ONCE: Final = frozenset({"reduce", "fold-left", "foldl", "map", "filter"})
"""Built-ins that go through their last argument once, and keep no hold of it."""


def compile_call(form: Parens, context: Context) -> Code:
    head, *operands = form.items
    callee = context.value(head)
    arguments = [context.value(operand) for operand in operands]
    match head:
        case Literal(Keyword(name)) if len(arguments) == 1:
            return _lookup(name, arguments[0], form.at)
        case Name(name) if not context.scope.owner(name) and isinstance(builtin := BUILTINS[name], Builtin):
            if not builtin.arity.takes(len(arguments)):
                raise PlacedError(form.at, miscounted(name, builtin.arity, len(arguments)))
            if name in _READ_ONCE and _is_mapping(operands[-1], context):
                arguments[-1] = _unremembered(arguments[-1])
            if name in ON_FLOATS and len(arguments) == 2:
                return _operator(builtin, arguments, operands[1], form.at)
            if name == "eq" and len(arguments) == 2 and (text := _text(operands[1])) is not None:
                return _is_text(arguments[0], text)
            return _builtin_call(builtin, arguments, form.at)
    return _any_call(callee, arguments, form.at, tail=context.tail)


def _is_mapping(form: Form, context: Context) -> bool:
    match form:
        case Parens([Name("map" | "filter" as name), *_]):
            return not context.scope.owner(name)
    return False


def _unremembered(lazy: Code) -> Code:
    """Nothing else can reach this lazy sequence, so its elements need not be kept."""
    return lambda frame: lazy(frame).source


def _lookup(name: str, subject: Code, at: Place) -> Code:
    def lookup(frame: Frame) -> Value:
        source = subject(frame)
        if type(source) is dict:
            return from_json(frame[RUN], source.get(name))
        try:
            return member(frame[RUN], source, name, None)
        except FAULTS as fault:
            raise placed(fault, at) from None

    return lookup


def _text(form: Form) -> str | None:
    return form.value if isinstance(form, Literal) and isinstance(form.value, str) else None


def _is_text(subject: Code, text: str) -> Code:
    return lambda frame: subject(frame) == text


def _operator(builtin: Builtin, arguments: list[Code], second: Form, at: Place) -> Code:
    left, right = arguments
    on_floats, apply = ON_FLOATS[builtin.name], builtin.apply

    def general(frame: Frame, a: Value, b: Value) -> Value:
        try:
            return apply(frame[RUN], a, b)
        except FAULTS as fault:
            raise placed(fault, at) from None

    def operator(frame: Frame) -> Value:
        a, b = left(frame), right(frame)
        return on_floats(a, b) if type(a) is float and type(b) is float else general(frame, a, b)

    if not (isinstance(second, Literal) and type(second.value) is int and abs(second.value) <= EXACT_FLOATS):
        return operator
    exact, inexact = second.value, float(second.value)

    def with_integer(frame: Frame) -> Value:
        a = left(frame)
        return on_floats(a, inexact) if type(a) is float else general(frame, a, exact)

    return with_integer


def _builtin_call(builtin: Builtin, arguments: list[Code], at: Place) -> Code:
    apply, count = builtin.apply, len(arguments)

    def builtin_call(frame: Frame) -> Value:
        try:
            if count == 1:
                return apply(frame[RUN], arguments[0](frame))
            if count == 2:
                return apply(frame[RUN], arguments[0](frame), arguments[1](frame))
            return apply(frame[RUN], *[code(frame) for code in arguments])
        except FAULTS as fault:
            raise placed(fault, at) from None

    return builtin_call


def _any_call(callee: Code, arguments: list[Code], at: Place, *, tail: bool) -> Code:
    def any_call(frame: Frame) -> Value:
        try:
            function = callee(frame)
            values = [code(frame) for code in arguments]
            if type(function) is not Closure:
                return call(frame[RUN], function, values)
            result: Value = function.enter(frame[RUN], values)
            # As in `call`, but without its stack frame, which leaves more depth for the script.
            while not tail and type(result) is TailCall:
                result = result.body(result.frame)
            return result
        except FAULTS as fault:
            raise placed(fault, at) from None

    return any_call
