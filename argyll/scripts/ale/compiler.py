"""Turns forms into closures."""

from collections.abc import Callable, Sequence
from typing import Final

from argyll.scripts.ale import special
from argyll.scripts.ale.calling import (
    RUN,
    Builtin,
    Closure,
    Code,
    Context,
    Frame,
    SpecialForm,
    TailCall,
    call,
    constant,
    malformed,
    miscounted,
)
from argyll.scripts.ale.elements import member, object_of
from argyll.scripts.ale.library import BUILTINS
from argyll.scripts.ale.numbers import ON_FLOATS
from argyll.scripts.ale.reader import Braces, Brackets, Dotted, Form, Literal, Name, Parens
from argyll.scripts.ale.run import EXACT_FLOATS, FAULTS, Run, from_json, placed
from argyll.scripts.ale.values import ELEMENT_BYTES, Keyword, List, Object, Pair, Symbol, Value
from argyll.scripts.language import MEMBER_BYTES, OBJECT_BYTES, SLOT_BYTES, Place, PlacedError, brief

_READ_ONCE: Final = frozenset({"reduce", "fold-left", "foldl", "map", "filter"})
"""Built-ins that go through their last argument once, and keep no hold of it."""


def compile_form(form: Form, context: Context) -> Code:
    match form:
        case Literal(value):
            return constant(value)
        case Name():
            return _name(form, context)
        case Parens([]):
            return constant(None)
        case Parens([Name(head), *_]) if head in SPECIAL_FORMS:
            return SPECIAL_FORMS[head](form, context)
        case Parens():
            return _compile_call(form, context)
    return _collection(form, [context.value(item) for item in form.items])


def _name(name: Name, context: Context) -> Code:
    if read := context.scope.reader(name):
        return read
    if name.text in BUILTINS:
        return constant(BUILTINS[name.text])
    if name.text in SPECIAL_FORMS:
        raise PlacedError(name.at, f"{name.text} is a special form, not a value")
    raise PlacedError(name.at, f"unknown name {brief(name.text)!r}")


def _quote(form: Parens, context: Context) -> Code:
    if len(form.items) != 2:
        raise malformed(form, "(quote form)")
    return _quoted(form.items[1], context)


def _quoted(form: Form, context: Context) -> Code:
    match form:
        case Literal(value):
            return constant(value)
        case Name(text):
            return constant(Symbol(text))
        case Parens([]):
            return constant(None)
    return _collection(form, [_quoted(item, context.deeper(item)) for item in form.items])


def _collection(form: Parens | Brackets | Braces | Dotted, parts: list[Code]) -> Code:
    if isinstance(form, Braces):
        keys = [key.value for key in form.items[::2] if isinstance(key, Literal)]
        names = dict.fromkeys(key.name for key in keys if isinstance(key, Keyword))
        if 2 * len(names) == len(parts):
            return _record(list(zip(names, parts[1::2], strict=True)), form.at)
    build = _BUILDERS[type(form)]

    def collection(frame: Frame) -> Value:
        try:
            return build(frame[RUN], [code(frame) for code in parts])
        except FAULTS as fault:
            raise placed(fault, form.at) from None

    return collection


def _record(fields: list[tuple[str, Code]], at: Place) -> Code:
    """An object whose keys are distinct keywords, as most are."""
    size = OBJECT_BYTES + MEMBER_BYTES * len(fields)

    def record(frame: Frame) -> Object:
        made = Object()
        try:
            frame[RUN].allocate(size)
            for name, code in fields:
                made[name] = code(frame)
        except FAULTS as fault:
            raise placed(fault, at) from None
        return made

    return record


def _vector(run: Run, items: Sequence[Value]) -> tuple[Value, ...]:
    run.allocate(OBJECT_BYTES + SLOT_BYTES * len(items))
    return tuple(items)


def _pairs(run: Run, items: Sequence[Value]) -> Value:
    run.allocate(ELEMENT_BYTES * len(items))
    rest = items[-1]
    for item in reversed(items[:-1]):
        rest = Pair(item, rest)
    return rest


_BUILDERS: Final[dict[type, Callable[[Run, Sequence[Value]], Value]]] = {
    Parens: lambda run, items: List(_vector(run, items)),
    Brackets: _vector,
    Braces: object_of,
    Dotted: _pairs,
}

SPECIAL_FORMS: Final[dict[str, SpecialForm]] = {"quote": _quote, **special.FORMS}


# Calls. The commonest shapes have closures of their own, which skip the general dispatch.


def _compile_call(form: Parens, context: Context) -> Code:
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
