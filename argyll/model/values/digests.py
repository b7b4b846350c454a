"""Content hashes. They are stored, so the bytes behind them must never change."""

import json
from functools import cache
from hashlib import sha256

from msgspec import NODEFAULT, Struct, structs

from argyll.model.values.json import LongDecimal, has_long_decimal


def digest(*parts: object) -> str:
    """SHA-256, in hex, of JSON values and model structs, whatever the order of their keys."""
    text = _encode(parts)
    if has_long_decimal(parts):
        text += _encode(_with_digits(parts))
    return sha256(text.encode()).hexdigest()


def rounded_digest(*parts: object) -> str:
    """The same with each LongDecimal taken as its nearest float, as the first release hashed them."""
    return sha256(_encode(parts).encode()).hexdigest()


def _with_digits(value: object) -> object:
    if isinstance(value, Struct):
        value = _fields(value)
    if isinstance(value, dict):
        return {key: _with_digits(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_with_digits(each) for each in value]
    return str(value.exact) if isinstance(value, LongDecimal) else value


def _fields(struct: Struct) -> dict[str, object]:
    """Not msgspec's own, which omits a default by identity, so that equal structs could differ."""
    omitted = _omitted(type(struct))
    return {
        name: value for name, value in structs.asdict(struct).items() if value != omitted.get(name, NODEFAULT)
    }


@cache
def _omitted(kind: type[Struct]) -> dict[str, object]:
    fields = structs.fields(kind) if kind.__struct_config__.omit_defaults else ()
    return {
        each.name: each.default if each.default_factory is NODEFAULT else each.default_factory()
        for each in fields
    }


_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, sort_keys=True, default=_fields).encode
