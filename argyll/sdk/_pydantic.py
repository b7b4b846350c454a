"""Pydantic's types, which Pydantic itself validates and writes. It is imported only once one is met."""

import sys
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from argyll.model.values.json import Json, JsonObject, LongDecimal, dumps, has_long_decimal

_MASK = '"**********"'
_PACKAGES = ("pydantic", "annotated_types")


def is_own_class(kind: Any) -> bool:
    """A model, a Pydantic dataclass, or a type such as HttpUrl."""
    marks = ("__pydantic_core_schema__", "__get_pydantic_core_schema__")
    return isinstance(kind, type) and any(hasattr(kind, mark) for mark in marks)


def is_used_in(annotation: Any) -> bool:
    """Whether it names one of Pydantic's classes or constraints, as `list[Line]` and `PositiveInt` do."""
    if "pydantic" not in sys.modules:
        return False
    return is_own_class(annotation) or is_marker(annotation) or any(map(is_used_in, get_args(annotation)))


def is_marker(value: Any) -> bool:
    """Such as `Field(gt=0)` or `JsonValue`."""
    return str(getattr(value, "__module__", "")).partition(".")[0] in _PACKAGES


def is_field(value: Any) -> bool:
    return is_marker(value) and type(value).__name__ == "FieldInfo"


class Adapter:
    """Raises TypeError for a type with no JSON form, and ValueError for a value that doesn't fit."""

    def __init__(self, annotation: Any) -> None:
        import pydantic

        self._annotation = annotation
        self._invalid = pydantic.ValidationError
        try:
            self._adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(annotation)
        except pydantic.PydanticUserError as error:
            raise TypeError(error.message.partition("\n")[0]) from None

    def json_type(self, *, written: bool) -> str:
        schema = self._schema(written)
        return _json_type(schema, schema)

    def holds_secret(self) -> bool:
        """Whether a `SecretStr` or a `SecretBytes` is anywhere in the type."""
        return _has_password(self._schema(written=False))

    def field_types(self) -> dict[str, str] | None:
        """By the names under which they are written. None if the type is no record."""
        schema = self._schema(written=True)
        fields = _resolved(schema, schema).get("properties")
        return None if fields is None else {name: _json_type(each, schema) for name, each in fields.items()}

    def read(self, value: Json) -> Any:
        value = _as_read(self._annotation, value)
        try:
            if has_long_decimal(value):  # Pydantic would round it if it read the text
                return self._adapter.validate_python(_with_decimals(value), strict=False)
            return self._adapter.validate_json(dumps(value))
        except self._invalid as error:
            raise _mismatch(error) from None

    def checked(self, value: Any) -> Any:
        """An instance of a model passes as it is, so its validators don't run twice."""
        try:
            return self._adapter.validate_python(value)
        except self._invalid as error:
            raise _mismatch(error) from None

    def write(self, value: Any) -> Json:
        from pydantic_core import PydanticSerializationError

        try:
            plain = self._adapter.dump_python(value, mode="json", by_alias=True, warnings=False)
        except PydanticSerializationError as error:
            raise ValueError(str(error)) from None
        if _MASK in dumps(plain) and _has_secret(self._adapter.dump_python(value, warnings=False)):
            raise ValueError("Pydantic writes a secret as asterisks: use a plain type, and sensitive=")
        return plain

    def _schema(self, written: bool) -> JsonObject:
        import pydantic

        try:
            return self._adapter.json_schema(mode="serialization" if written else "validation")
        except pydantic.PydanticUserError as error:
            raise TypeError(error.message.partition("\n")[0]) from None


adapter_of: Callable[[type], Adapter] = cache(Adapter)


def _mismatch(error: Any) -> ValueError:
    """Names each field, and quotes no value, since one may be sensitive."""
    places = [(".".join(map(str, each["loc"])), each["msg"]) for each in error.errors()]
    return ValueError("; ".join(f"{place}: {text}" if place else text for place, text in places))


def _resolved(schema: JsonObject, root: JsonObject) -> JsonObject:
    while "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    return schema


def _json_type(schema: JsonObject, root: JsonObject) -> str:
    schema = _resolved(schema, root)
    if members := schema.get("anyOf") or schema.get("oneOf"):
        names = {_json_type(member, root) for member in members} - {"null"}
        return names.pop() if len(names) == 1 else "any"
    name = schema.get("type")
    return "number" if name == "integer" else name if isinstance(name, str) else "any"


def _with_decimals(value: Json) -> Any:
    match value:
        case LongDecimal():
            return Decimal(value.text)
        case list():
            return [_with_decimals(each) for each in value]
        case dict():
            return {key: _with_decimals(each) for key, each in value.items()}
    return value


def _has_password(schema: Json) -> bool:
    if isinstance(schema, dict):
        return schema.get("format") == "password" or any(map(_has_password, schema.values()))
    return isinstance(schema, list) and any(map(_has_password, schema))


def _has_secret(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(map(_has_secret, value.values()))
    if isinstance(value, list | tuple | set | frozenset):
        return any(map(_has_secret, value))
    return hasattr(value, "get_secret_value")


# Letting a model read what it has written, as a compensator must read its Step's result


def _as_read(kind: Any, value: Json) -> Json:
    """The value, with each field under the name that its model reads, if it writes another."""
    if not isinstance(value, dict | list):
        return value
    origin, members = get_origin(kind), [each for each in get_args(kind) if each not in (NoneType, ...)]
    if origin in (Union, UnionType):  # of several models, only Pydantic can tell which one this is
        return _as_read(members[0], value) if len(members) == 1 else value
    if origin is Annotated:
        return _as_read(members[0], value)
    if getattr(kind, "__pydantic_root_model__", False):
        return _as_read(kind.model_fields["root"].annotation, value)
    if isinstance(value, list):
        return [_as_read(members[0], each) for each in value] if len(members) == 1 else value
    if hasattr(kind, "model_fields"):
        return _fields_as_read(kind, value)
    return {key: _as_read(members[1], each) for key, each in value.items()} if len(members) == 2 else value


def _fields_as_read(model: Any, written: JsonObject) -> JsonObject:
    fields, values = model.model_fields, dict(written)
    by_alias = model.model_config.get("validate_by_alias", True)
    read_names = {name: _read_name(name, field) if by_alias else name for name, field in fields.items()}
    for name, field in fields.items():
        read_name, written_name = read_names[name], field.serialization_alias or name
        if read_name and read_name not in values and written_name in values.keys() - read_names.values():
            values[read_name] = values.pop(written_name)
        if read_name in values:
            values[read_name] = _as_read(field.annotation, values[read_name])
    if model.model_config.get("extra") == "forbid":
        for name, field in model.model_computed_fields.items():
            values.pop(field.alias or name, None)
    return values


def _read_name(name: str, field: Any) -> Any:
    """None if the field is read only from a path."""
    alias = field.validation_alias or name
    return next((each for each in getattr(alias, "choices", [alias]) if isinstance(each, str)), None)
