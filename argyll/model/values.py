"""Users' JSON values: reading, writing and comparing them exactly."""

import json
import math
from enum import Enum
from functools import cache
from typing import Any, Final, NoReturn, TypeAlias

from argyll.model.errors import Invalid

Json: TypeAlias = Any
"""None, bool, int, finite float, str, or a list or str-keyed dict of those. Never mutated."""

JsonObject: TypeAlias = dict[str, Json]


class Missing(Enum):
    """No value at all, as opposed to null."""

    MISSING = "missing"


MISSING: Final = Missing.MISSING

dumps = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode
"""Compact and ASCII, so that NUL and lone surrogates survive Postgres and UTF-8."""


def loads(text: str) -> Json:
    """Reads JSON that the engine itself wrote."""
    return json.loads(text)


def parse(source: bytes | str, max_depth: int) -> Json:
    """Reads JSON that came from outside. The error completes a sentence such as "the body is ..."."""
    try:
        value = json.loads(source, cls=_decoder)  # type: ignore[arg-type]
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
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b)


@cache
def _decoder() -> json.JSONDecoder:
    return json.JSONDecoder(parse_constant=_not_json, parse_float=_finite)


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value")


def _finite(text: str) -> float:
    number = float(text)
    if math.isinf(number):
        raise ValueError(f"the number {text[:40]} is too large")
    return number
