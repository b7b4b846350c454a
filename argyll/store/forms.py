"""The stored form of model structs: their fields, without defaults, as ASCII JSON."""

import json
from typing import TypeVar

import msgspec

from argyll.model.errors import Unavailable
from argyll.model.values import dumps

FORMAT = 1

T = TypeVar("T")


def encode(value: object) -> str:
    try:
        return msgspec.json.encode(value).decode("ascii")
    except UnicodeError:  # msgspec is far quicker, but can't escape other text, nor write a lone surrogate
        return dumps(msgspec.to_builtins(value))


def decode(text: str, kind: type[T]) -> T:
    return msgspec.convert(json.loads(text), kind)


def check_format(number: int) -> None:
    """Keeps this release from reading, and so from rewriting, what a later one stored."""
    if number > FORMAT:
        raise Unavailable(f"this was stored in format {number} by a newer release of Argyll; try again")
