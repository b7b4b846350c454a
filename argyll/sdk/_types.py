"""Python values as JSON."""

import json
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import msgspec

from argyll.model.values.json import Json, LongDecimal, dumps, loads
from argyll.sdk import _pydantic


def without_none(annotation: Any) -> Any:
    """`X` for `X | None`."""
    if get_origin(annotation) in (Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        if len(members) == 1:
            return members[0]
    return annotation


def as_clock_class(kind: Any) -> Any:
    """The standard `date` or `datetime` if the class is one, or stands in for one. Otherwise None.

    Libraries that freeze time put a subclass in its place in every module, this one and msgspec's included.
    """
    if not (isinstance(kind, type) and (own := _own_class(kind))):
        return None
    return own if own.__name__ in ("date", "datetime") and isinstance(own.min, kind) else None


def read_frozen(kind: type, value: Json) -> Any:
    """A hook for msgspec, which does not know such a stand-in. Any other value is left as it is."""
    return msgspec.convert(value, own) if (own := as_clock_class(kind)) else value


def _own_class(kind: type) -> Any:
    """The class of the module `datetime` that it derives from, if any."""
    return next((each for each in kind.__mro__ if each.__module__ == "datetime"), None)


def to_json(value: Any) -> Json:
    return loads(json_text(value))


def json_text(value: Any) -> str:
    """Dataclasses, dates and the like go as msgspec writes them. Raises TypeError or ValueError."""
    try:
        return dumps(msgspec.to_builtins(value, builtin_types=[LongDecimal], enc_hook=_as_base_type))
    except RecursionError:
        raise ValueError("it contains itself, or is nested too deeply") from None


def decimals_as_numbers(value: Any) -> Any:
    """In dicts and lists. Otherwise a Decimal is written as a string."""
    if isinstance(value, dict):
        return {key: decimals_as_numbers(each) for key, each in value.items()}
    if isinstance(value, list):
        return [decimals_as_numbers(each) for each in value]
    return LongDecimal(str(value)) if isinstance(value, Decimal) else value


def _as_base_type(value: Any) -> Any:
    """msgspec knows the types of the standard library, but few of their subclasses, and not Pydantic's."""
    kind = type(value)
    match value:
        case _ if _pydantic.is_own_class(kind):
            return _pydantic.adapter_of(kind).write(value)
        case str() | int() | float():
            return json.loads(json.dumps(value))  # json reads the value itself, whatever __str__ says
        case bytes():
            return bytes(value)
        case Decimal():
            return Decimal(value)
        case datetime():
            return _own_class(kind).combine(value, value.timetz())
        case date():
            return _own_class(kind)(value.year, value.month, value.day)
        case time():
            return _own_class(kind).fromisoformat(value.isoformat())
        case timedelta():
            return timedelta(value.days, value.seconds, value.microseconds)
        case Mapping():
            return dict(value)
        case _ if hasattr(value, "tolist"):  # NumPy's arrays, and its integers and booleans, subclass nothing
            return value.tolist()
    raise TypeError(f"a {type(value).__name__} has no JSON form")
