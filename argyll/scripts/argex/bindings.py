"""Closures for `let` and for patterns, which put values into the slots of a frame."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from lark import Token

from argyll.model.values.json import MISSING
from argyll.scripts.argex.errors import ExpressionError, quoted
from argyll.scripts.argex.values import TYPE_NAMES, Code, Frame, Value, described

Bind: TypeAlias = Callable[[Frame, Value], None]


class Part(NamedTuple):
    """One element or member that a pattern reads."""

    at: Token
    key: int | str
    default: Code | None
    bind: Bind


def variable(position: int) -> Bind:
    def bind(frame: Frame, value: Value) -> None:
        frame[position] = value

    return bind


def pattern(at: Token, shape: type[Value], parts: Sequence[Part]) -> Bind:
    def bind(frame: Frame, value: Value) -> None:
        if type(value) is not shape:
            message = f"the pattern needs {TYPE_NAMES[shape]}, not {described(value)}"
            raise ExpressionError("missing" if value is None or value is MISSING else "type", message, at)
        for where, key, default, bind_part in parts:
            try:
                part = value[key]
            except LookupError:
                part = MISSING
            if part is MISSING:
                if default is None:
                    wanted = f"member {quoted(key)}" if isinstance(key, str) else f"element {key}"
                    raise ExpressionError("missing", f"the pattern finds no {wanted}", where)
                part = default(frame)
            bind_part(frame, part)

    return bind


def let(bindings: Sequence[tuple[Bind, Code]], body: Code) -> Code:
    def run(frame: Frame) -> Value:
        for bind, value in bindings:
            bind(frame, value(frame))
        return body(frame)

    return run
