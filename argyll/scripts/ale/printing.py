"""The printed forms of values."""

import math
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Final

from argyll.scripts.ale.elements import gather, key_value
from argyll.scripts.ale.inputs import members
from argyll.scripts.ale.run import Run, text_bytes
from argyll.scripts.ale.values import Function, Keyword, Lazy, List, Pair, Symbol, Value
from argyll.scripts.budget import OBJECT_BYTES

_ESCAPES: Final = {"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\b": r"\b", "\f": r"\f"}
_PLAIN_EXPONENTS: Final = range(-4, 6)


def show(run: Run, value: Value) -> str:
    if type(value) is str:
        return run.make(2 * text_bytes(value), lambda: _quoted(value))
    if type(value) is tuple:
        return join(run, "", ("[", show_all(run, value), "]"))
    if isinstance(value, List | Lazy):
        return join(run, "", ("(", show_all(run, gather(run, value)), ")"))
    if type(value) is Pair:
        return join(run, "", ("(", show(run, value.first), " . ", show(run, value.rest), ")"))
    if isinstance(value, dict):
        return join(run, "", ("{", _members(run, value), "}"))
    text = _atom(value)
    run.allocate(OBJECT_BYTES + text_bytes(text))
    run.step(len(text))
    return text


def show_all(run: Run, values: Iterable[Value]) -> str:
    return join(run, " ", [show(run, value) for value in values])


def concatenate(run: Run, values: Iterable[Value]) -> str:
    """As `str` does: strings as they are, and nothing for null."""
    return join(run, "", [v if type(v) is str else show(run, v) for v in values if v is not None])


def join(run: Run, separator: str, texts: list[str] | tuple[str, ...]) -> str:
    run.step(len(texts))
    width = 1 if all(map(str.isascii, texts)) else 4
    return run.make(width * (sum(map(len, texts)) + len(texts)), lambda: separator.join(texts))


def _members(run: Run, value: Value) -> str:
    shown = sorted((show(run, key_value(key)), show(run, item)) for key, item in members(run, value).items())
    return join(run, " ", [text for pair in shown for text in pair])


def _quoted(text: str) -> str:
    for character, escape in _ESCAPES.items():
        text = text.replace(character, escape)
    return f'"{text}"'


def _atom(value: bool | int | float | Fraction | Keyword | Symbol | Function | None) -> str:
    match value:
        case None:
            return "()"
        case bool():
            return "#t" if value else "#f"
        case float():
            return _float(value)
        case Keyword(name):
            return f":{name}"
        case Symbol(name):
            return name
        case Function():
            return "<function>"
    return str(value)


def _float(number: float) -> str:
    if not math.isfinite(number):
        return "nan" if math.isnan(number) else f"{number:+}"
    if number.is_integer() and -(2**63) <= number < 2**63:
        return f"{int(number)}.0"
    shortest = Decimal(repr(number))
    exponent = shortest.adjusted()
    if exponent in _PLAIN_EXPONENTS:
        return repr(number)
    return f"{shortest.scaleb(-exponent):f}e{exponent:+03d}"
