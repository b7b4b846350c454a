"""Users' JSON values: reading, writing and comparing them exactly."""

import json
import math
from collections.abc import Callable
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal, InvalidOperation
from enum import Enum
from hashlib import sha256
from typing import Any, Final, NoReturn, Self, TypeAlias

import msgspec

from argyll.model.errors import Invalid

Json: TypeAlias = Any
"""None, bool, int, finite float, LongDecimal, str, or a list or str-keyed dict of those. Never mutated."""

JsonObject: TypeAlias = dict[str, Json]


class Missing(Enum):
    """No value at all, as opposed to null."""

    MISSING = "missing"


MISSING: Final = Missing.MISSING

_MOST_ZEROS = 400  # more than any float has
_UNROUNDED: Final = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)

_compact = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


class LongDecimal(float):
    """A number that a float would round, with the text that it was written as. `number` makes them.

    To arithmetic, `==` and `json.dumps` it is the nearest float. `dumps`, `same` and `digest` see its digits.
    """

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str) -> Self:
        made = super().__new__(cls, text)
        made.text = text
        return made

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.text,)

    @property
    def exact(self) -> Decimal:
        """Without trailing zeros, so that equal numbers are written alike."""
        return Decimal(self.text).normalize(_UNROUNDED)


def number(text: str) -> float:
    """Reads a JSON number that has a fraction or an exponent. Raises ValueError if it is out of range."""
    nearest = float(text)
    if len(text) <= 16 and 1e-307 < abs(nearest) < 1e308:  # a float of this size holds any 15 digits
        return nearest
    if math.isinf(nearest):
        raise ValueError(f"the number {text[:40]} is too large")
    if (shortest := repr(nearest)) == text:
        return nearest
    try:
        return nearest if Decimal(shortest) == Decimal(text) else LongDecimal(text)
    except InvalidOperation:
        raise ValueError(f"the exponent of the number {text[:40]} is too long") from None


def dumps(value: Json, encode: Callable[[Json], str] = _compact) -> str:
    """Compact and ASCII, so that NUL and lone surrogates survive Postgres and UTF-8.

    For another layout, pass the `encode` of another JSONEncoder.
    """
    text = encode(value)
    if not has_long_decimal(value):
        return text
    mark = sha256(text.encode(errors="surrogatepass")).hexdigest()  # no text contains its own hash
    return unmarked(encode(marked(value, mark, encode)), mark)


def as_text(value: Json) -> str:
    """For a URL, a form or a header, where many servers misread a number with an exponent."""
    if isinstance(value, str):
        return value
    text = dumps(value)
    if isinstance(value, float) and abs((exact := Decimal(text)).adjusted()) <= _MOST_ZEROS:
        return f"{exact:f}"
    return text


def one_spelling(value: float) -> str:
    """The same text for equal numbers, and plain digits for a whole one."""
    if isinstance(value, int):
        return str(value)
    exact = value.exact if isinstance(value, LongDecimal) else Decimal(repr(value))
    if exact == exact.to_integral_value():
        return str(int(exact))
    return str(exact) if isinstance(value, LongDecimal) else repr(value)


def has_long_decimal(value: object) -> bool:
    """Leaves the search to msgspec, which is far quicker than a walk in Python."""
    if type(value) is str:
        return False
    try:
        msgspec.to_builtins(value, enc_hook=_stop_at_long_decimal)
    except _Found:
        return True
    return False


def marked(value: Json, mark: str, encode: Callable[[Json], str] = _compact) -> Json:
    """A copy in which each LongDecimal is a string: the mark, and then its text."""

    def convert(unknown_to_msgspec: object) -> Json:
        if type(unknown_to_msgspec) is LongDecimal:
            return mark + unknown_to_msgspec.text
        return json.loads(encode(unknown_to_msgspec))

    return msgspec.to_builtins(value, enc_hook=convert)


def unmarked(text: str, mark: str) -> str:
    """The JSON text of a marked value, with the numbers back in place."""
    first, *others = text.split(f'"{mark}')
    return first + "".join([each.replace('"', "", 1) for each in others])


def loads(text: str) -> Json:
    """Reads JSON that the engine itself wrote."""
    try:
        return _quick_decoder.decode(text)
    except (msgspec.DecodeError, UnicodeError):  # msgspec is quicker, but refuses a lone surrogate
        return _decoder.decode(text)


def parse(source: bytes | str, max_depth: int) -> Json:
    """Reads JSON that came from outside. The error completes a sentence such as "the body is ..."."""
    try:
        value = json.loads(source, cls=lambda: _decoder)  # type: ignore[arg-type]
    except RecursionError:
        raise Invalid(f"nested deeper than {max_depth} levels") from None
    except ValueError as error:
        cause = str(error).partition("; use sys.")[0]  # Python's advice on long integers is not for our users
        raise Invalid(f"not valid JSON: {cause}") from None
    if deeper_than(value, max_depth):
        raise Invalid(f"nested deeper than {max_depth} levels")
    return value


def deeper_than(value: Json, max_depth: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(max_depth):
        if not level:
            break
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, (dict, list))
        ]
    return bool(level)


def same(a: Json, b: Json) -> bool:
    """JSON equality: 1 equals 1.0, and true equals neither."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, LongDecimal) or isinstance(b, LongDecimal):
        a, b = (each.exact if isinstance(each, LongDecimal) else each for each in (a, b))
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b)


class _Found(Exception):
    pass


def _stop_at_long_decimal(value: object) -> Json:
    if type(value) is LongDecimal:
        raise _Found
    return ""


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value")


_decoder: Final = json.JSONDecoder(parse_constant=_not_json, parse_float=number)
_quick_decoder: Final = msgspec.json.Decoder(float_hook=number)
