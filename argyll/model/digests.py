"""Content hashes. They are stored, so the bytes behind them must never change."""

import json
from functools import cache
from hashlib import sha256

from msgspec import NODEFAULT, Struct, structs


def digest(*parts: object) -> str:
    """SHA-256, in hex, of JSON values and model structs, whatever the order of their keys."""
    return sha256(_encode(parts).encode()).hexdigest()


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
