"""Python types and values, to JSON and back."""

from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import msgspec
from msgspec import inspect as info

from argyll.model.values import Json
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
    """Raises msgspec.ValidationError."""
    try:
        return msgspec.convert(value, annotation, str_keys=True)
    except msgspec.ValidationError:
        # In JSON 2.0 is 2, and a script's arithmetic may give either.
        return msgspec.convert(_whole_numbers(value), annotation, str_keys=True)


def to_json(value: Any) -> Json:
    return msgspec.to_builtins(value, str_keys=True)


def _whole_numbers(value: Json) -> Json:
    match value:
        case float() if value.is_integer():
            return int(value)
        case list():
            return [_whole_numbers(each) for each in value]
        case dict():
            return {key: _whole_numbers(each) for key, each in value.items()}
    return value
