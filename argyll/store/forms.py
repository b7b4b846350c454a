"""The stored form of model structs: their fields, without defaults, as ASCII JSON."""

from typing import TypeVar

import msgspec

from argyll.model.errors import NewerFormat
from argyll.model.holds import Hold
from argyll.model.values import dumps, loads

FORMAT = 1

T = TypeVar("T")


def encode(value: object) -> str:
    try:
        return _encoder.encode(value).decode("ascii")
    except UnicodeError:  # msgspec is far quicker, but can't escape other text, nor write a lone surrogate
        return dumps(msgspec.to_builtins(value, enc_hook=_to_stored))


def decode(text: str, kind: type[T]) -> T:
    return msgspec.convert(loads(text), kind, dec_hook=_from_stored)


def check_format(number: int) -> None:
    """Keeps this release from reading, and so from rewriting, what a later one stored."""
    if number > FORMAT:
        raise NewerFormat(f"this was stored in format {number} by a newer release of Argyll")


def _to_stored(value: object) -> object:
    if isinstance(value, Hold):
        return str(value)
    raise NotImplementedError


def _from_stored(kind: type, value: str) -> object:
    if kind is Hold:
        return Hold.parse(value)
    raise NotImplementedError


_encoder = msgspec.json.Encoder(enc_hook=_to_stored)
