"""Turns forms into closures."""

from collections.abc import Callable, Sequence
from typing import Final

from argyll.scripts.ale.applications import compile_call
from argyll.scripts.ale.calling import RUN, Code, Frame
from argyll.scripts.ale.context import Context, SpecialForm, constant, malformed
from argyll.scripts.ale.equality import object_of
from argyll.scripts.ale.errors import FAULTS, placed
from argyll.scripts.ale.library import BUILTINS
from argyll.scripts.ale.reader import Braces, Brackets, Dotted, Form, Literal, Name, Parens
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.special import bindings, branches, pipelines
from argyll.scripts.ale.values import ELEMENT_BYTES, Keyword, List, Object, Pair, Symbol, Value
from argyll.scripts.budget import MEMBER_BYTES, OBJECT_BYTES, SLOT_BYTES
from argyll.scripts.language import Place, PlacedError, brief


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
            return compile_call(form, context)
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

SPECIAL_FORMS: Final[dict[str, SpecialForm]] = {
    "quote": _quote,
    **bindings.FORMS,
    **branches.FORMS,
    **pipelines.FORMS,
}
