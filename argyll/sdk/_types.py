"""Python types and values, to JSON and back."""

import json
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import msgspec
from msgspec import inspect as info

from argyll.model.values import Json, LongDecimal, dumps, has_long_decimal, loads, number
from argyll.sdk._errors import DefinitionError

_JSON_TYPES: dict[str, tuple[type[info.Type], ...]] = {
    "null": (info.NoneType,),
    "boolean": (info.BoolType,),
    "number": (info.IntType, info.FloatType),
    "string": (info.StrType, info.BytesType, info.DateTimeType, info.DateType, info.TimeType, info.UUIDType),
    "array": (info.CollectionType, info.TupleType, info.NamedTupleType),
    "object": (info.DictType, info.TypedDictType, info.DataclassType),
}


def describe(annotation: Any, what: str) -> info.Type:
    if annotation is object:
        return info.AnyType()
    try:
        msgspec.json.schema(annotation)  # unlike type_info, it refuses a class with no JSON form at any depth
        return info.type_info(annotation)
    except (TypeError, NameError) as error:
        name = annotation.__name__ if isinstance(annotation, type) else annotation
        reason = str(error).partition(" - ")[0] if "schema_hook" not in str(error) else "it has no JSON form"
        raise DefinitionError(f"{what} can't be {name}: {reason}") from None


def json_type(kind: info.Type) -> str:
    """An Attribute's `type`. Null passes as any of them."""
    match kind:
        case info.Metadata():
            return json_type(kind.type)
        case info.UnionType():
            names = {json_type(member) for member in kind.types} - {"null"}
        case info.LiteralType():
            names = {json_type(info.type_info(type(value))) for value in kind.values} - {"null"}
        case info.EnumType():
            names = {json_type(info.type_info(type(member.value))) for member in kind.cls}
        case info.StructType():
            names = {"array" if kind.array_like else "object"}
        case _:
            names = {name for name, kinds in _JSON_TYPES.items() if isinstance(kind, kinds)}
    return names.pop() if len(names) == 1 else "any"


def without_none(annotation: Any) -> Any:
    """`X` for `X | None`."""
    if get_origin(annotation) in (Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        if len(members) == 1:
            return members[0]
    return annotation


def from_json(value: Json, annotation: Any) -> Any:
    """Raises msgspec.DecodeError, of which a ValidationError is one."""
    try:
        return _convert(value, annotation)
    except msgspec.ValidationError:
        # In JSON 2.0 is 2, and a script's arithmetic may give either.
        return _convert(_whole_numbers(value), annotation)


def to_json(value: Any) -> Json:
    return loads(json_text(value))


def json_text(value: Any) -> str:
    """Dataclasses, dates and the like go as msgspec writes them. Raises TypeError or ValueError."""
    try:
        return dumps(msgspec.to_builtins(value, builtin_types=[LongDecimal], enc_hook=_as_base_type))
    except RecursionError:
        raise ValueError("it contains itself, or is nested too deeply") from None


def _as_base_type(value: Any) -> Any:
    """msgspec knows the types of the standard library, but few of their subclasses."""
    match value:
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


def _convert(value: Json, annotation: Any) -> Any:
    if annotation not in (Any, object) and has_long_decimal(value):
        # Only from JSON text does msgspec give a Decimal all the digits.
        return msgspec.json.Decoder(annotation, float_hook=number).decode(dumps(value))
    return msgspec.convert(value, annotation, str_keys=True)


def _whole_numbers(value: Json) -> Json:
    match value:
        case float():
            # By its digits: a large float is whole even if the number that it stands for is not.
            written = Decimal(dumps(value))
            return int(written) if written == written.to_integral_value() else value
        case list():
            return [_whole_numbers(each) for each in value]
        case dict():
            return {key: _whole_numbers(each) for key, each in value.items()}
    return value
