"""The printed forms of values, and a script's result on its way out."""

import math
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Final

from argyll.model.definitions.scripts import ScriptError
from argyll.model.limits import Limits
from argyll.model.values.json import Json, JsonObject, dumps
from argyll.scripts.ale.elements import gather, key_value
from argyll.scripts.ale.numbers import as_float
from argyll.scripts.ale.run import EXACT_FLOATS, Run, members, text_bytes
from argyll.scripts.ale.values import Function, Keyword, Lazy, List, Object, Pair, Symbol, Value, kind
from argyll.scripts.language import MEMBER_BYTES, OBJECT_BYTES, SLOT_BYTES, brief, check_result

_ESCAPES: Final = {"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\b": r"\b", "\f": r"\f"}
_PLAIN_EXPONENTS: Final = range(-4, 6)

_ALREADY_JSON: Final = frozenset({type(None), bool, int, str, dict})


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


def result(run: Run, value: Value, limits: Limits) -> Json:
    if type(value) is float:
        return _number(run, value)
    converted = _to_json(run, value, limits)
    check_result(converted, limits)
    return converted


def _to_json(run: Run, value: Value, limits: Limits) -> Json:
    if type(value) is float:
        return _number(run, value)
    if type(value) in _ALREADY_JSON:
        return value
    if type(value) is Object:
        return _object(run, value, limits)
    if isinstance(value, tuple | Lazy):
        items = gather(run, value)
        run.allocate(OBJECT_BYTES + SLOT_BYTES * len(items))
        run.step(len(items))
        return [_to_json(run, item, limits) for item in items]
    if isinstance(value, Keyword | Symbol):
        return value.name
    if type(value) is Fraction:
        return _number(run, as_float(value))
    if type(value) is Pair:
        return show(run, value)
    raise ScriptError(f"the result holds {kind(value)}, which has no JSON form")


def _number(run: Run, number: float) -> float | int:
    if id(number) in run.long_decimals:
        return run.long_decimals[id(number)][1]
    if number.is_integer():
        return int(number) if -EXACT_FLOATS <= number <= EXACT_FLOATS else number
    if not math.isfinite(number):
        raise ScriptError(f"the result holds {show(run, number)}, which has no JSON form")
    return number


def _object(run: Run, value: Object, limits: Limits) -> JsonObject:
    run.allocate(OBJECT_BYTES + MEMBER_BYTES * len(value))
    converted: JsonObject = {}
    for key, member in value.items():
        name = key if isinstance(key, str) else _key_text(run, key.value, limits)
        if name in converted:
            raise ScriptError(f"two keys of an object in the result are both {brief(name)!r} in JSON")
        converted[name] = _number(run, member) if type(member) is float else _to_json(run, member, limits)
    return converted


def _key_text(run: Run, key: Value, limits: Limits) -> str:
    if type(key) is str:
        return key
    converted = result(run, key, limits)
    text = converted if isinstance(converted, str) else dumps(converted)
    run.allocate(OBJECT_BYTES + len(text))
    run.step(len(text))
    return text
