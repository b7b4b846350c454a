"""The stored form of model structs: their fields, without defaults, as ASCII JSON."""

from typing import TypeVar

import msgspec

from argyll.model.flows.holds import Hold
from argyll.model.values.json import Json, LongDecimal, dumps, loads

T = TypeVar("T")


def encode(value: object) -> str:
    try:
        return _encoder.encode(value).decode("ascii")
    except (UnicodeError, TypeError):  # msgspec is far quicker, but only for ASCII and plain numbers
        return dumps(value, _encode_rounded)


def decode(text: str, kind: type[T]) -> T:
    return from_json(loads(text), kind)


def from_json(json: Json, kind: type[T]) -> T:
    return msgspec.convert(json, kind, dec_hook=_from_stored)


def _encode_rounded(value: object) -> str:
    def convert(unknown: object) -> object:
        return float(unknown) if isinstance(unknown, LongDecimal) else _to_stored(unknown)

    return dumps(msgspec.to_builtins(value, enc_hook=convert))


def _to_stored(value: object) -> object:
    if isinstance(value, Hold):
        return str(value)
    raise TypeError(f"msgspec can't write a {type(value).__name__}")


def _from_stored(kind: type, value: str) -> object:
    if kind is Hold:
        return Hold.parse(value)
    raise NotImplementedError


_encoder = msgspec.json.Encoder(enc_hook=_to_stored)
