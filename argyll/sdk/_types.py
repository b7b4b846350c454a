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


def to_json(value: Any) -> Json:
    return loads(json_text(value))


def json_text(value: Any) -> str:
    """Dataclasses, dates and the like go as msgspec writes them. Raises TypeError or ValueError."""
    try:
        return dumps(msgspec.to_builtins(value, builtin_types=[LongDecimal], enc_hook=_as_base_type))
    except RecursionError:
        raise ValueError("it contains itself, or is nested too deeply") from None


def _as_base_type(value: Any) -> Any:
    """msgspec knows the types of the standard library, but few of their subclasses, and not Pydantic's."""
    match value:
        case _ if _pydantic.is_own_class(kind := type(value)):
            return _pydantic.adapter_of(kind).write(value)
        case str() | int() | float():
            return json.loads(json.dumps(value))  # json reads the value itself, whatever __str__ says
        case bytes():
            return bytes(value)
        case Decimal():
            return Decimal(value)
        case datetime():
            return datetime.combine(value.date(), value.timetz())
        case date():
            return date(value.year, value.month, value.day)
        case time():
            return datetime.combine(date.min, value).timetz()
        case timedelta():
            return timedelta(value.days, value.seconds, value.microseconds)
        case Mapping():
            return dict(value)
        case _ if hasattr(value, "tolist"):  # NumPy's arrays, and its integers and booleans, subclass nothing
            return value.tolist()
    raise TypeError(f"a {type(value).__name__} has no JSON form")
