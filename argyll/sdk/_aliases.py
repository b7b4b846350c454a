"""Lets a Pydantic model read what it has written, as a compensator must read its Step's result."""

from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from argyll.model.values.json import Json, JsonObject


def as_read(kind: Any, value: Json) -> Json:
    """The value, with each field under the name that its model reads, if it writes another."""
    if not isinstance(value, dict | list):
        return value
    origin, members = get_origin(kind), [each for each in get_args(kind) if each not in (NoneType, ...)]
    if origin in (Union, UnionType):  # of several models, only Pydantic can tell which one this is
        return as_read(members[0], value) if len(members) == 1 else value
    if origin is Annotated:
        return as_read(members[0], value)
    if getattr(kind, "__pydantic_root_model__", False):
        return as_read(kind.model_fields["root"].annotation, value)
    if isinstance(value, list):
        return [as_read(members[0], each) for each in value] if len(members) == 1 else value
    if hasattr(kind, "model_fields"):
        return _fields_as_read(kind, value)
    return {key: as_read(members[1], each) for key, each in value.items()} if len(members) == 2 else value


def _fields_as_read(model: Any, written: JsonObject) -> JsonObject:
    fields, values = model.model_fields, dict(written)
    by_alias = model.model_config.get("validate_by_alias", True)
    read_names = {name: _read_name(name, field) if by_alias else name for name, field in fields.items()}
    for name, field in fields.items():
        read_name, written_name = read_names[name], field.serialization_alias or name
        if read_name and read_name not in values and written_name in values.keys() - read_names.values():
            values[read_name] = values.pop(written_name)
        if read_name in values:
            values[read_name] = as_read(field.annotation, values[read_name])
    if model.model_config.get("extra") == "forbid":
        for name, field in model.model_computed_fields.items():
            values.pop(field.alias or name, None)
    return values


def _read_name(name: str, field: Any) -> Any:
    """None if the field is read only from a path."""
    alias = field.validation_alias or name
    return next((each for each in getattr(alias, "choices", [alias]) if isinstance(each, str)), None)
