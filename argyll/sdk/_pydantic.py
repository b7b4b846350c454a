"""Pydantic's types, which Pydantic itself validates and writes. It is imported only once one is met."""

import dataclasses
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache, cached_property, partial, reduce
from inspect import signature
from operator import getitem
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from argyll.model.values.json import Json, JsonObject, LongDecimal, dumps, has_long_decimal

_MASK = '"**********"'
_PACKAGES = ("pydantic", "annotated_types")


def is_own_class(kind: Any) -> bool:
    """A model, a Pydantic dataclass, or a type such as HttpUrl."""
    marks = ("__pydantic_core_schema__", "__get_pydantic_core_schema__")
    return isinstance(kind, type) and any(hasattr(kind, mark) for mark in marks)


def is_used_in(annotation: Any) -> bool:
    """Whether it names one of Pydantic's classes or constraints, as `list[Line]` and `PositiveInt` do."""
    if sys.modules.keys().isdisjoint(_PACKAGES):
        return False
    if is_own_class(annotation) or is_marker(annotation) or any(map(is_used_in, get_args(annotation))):
        return True
    return _has_constraint(annotation, set())


def _has_constraint(kind: Any, seen: set[type]) -> bool:
    """On a field of a record of the standard library, at any depth. msgspec would pass over it."""
    if get_origin(kind) is Annotated and any(map(is_marker, kind.__metadata__)):
        return True
    inner = [*get_args(kind), *([kind.__supertype__] if hasattr(kind, "__supertype__") else [])]
    record = get_origin(kind) or kind
    if isinstance(record, type) and record not in seen and not is_own_class(record):
        seen.add(record)
        if any(map(is_field, _defaults(record).values())):
            return True
        inner += _hints(record).values()
    return any(_has_constraint(each, seen) for each in inner if not isinstance(each, str))


def _hints(record: type) -> dict[str, Any]:
    """Empty if they can't be evaluated, which whoever converts the type then says."""
    try:
        return get_type_hints(record, include_extras=True)
    except (NameError, TypeError):
        return {}


def _defaults(record: type) -> dict[str, Any]:
    if dataclasses.is_dataclass(record):
        return {each.name: each.default for each in dataclasses.fields(record)}
    return getattr(record, "_field_defaults", {})


def is_marker(value: Any) -> bool:
    """Such as `Field(gt=0)` or `JsonValue`."""
    return str(getattr(value, "__module__", "")).partition(".")[0] in _PACKAGES


def is_field(value: Any) -> bool:
    return is_marker(value) and type(value).__name__ == "FieldInfo"


class Adapter:
    """Raises TypeError for a type with no JSON form, and ValueError for a value that doesn't fit."""

    def __init__(self, annotation: Any) -> None:
        try:
            import pydantic
        except ImportError:
            raise TypeError("its constraints are checked by Pydantic, which is not installed") from None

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
        record = _resolved(schema, schema)
        fields = record.get("properties")
        if hasattr(self._annotation, "_fields"):  # a NamedTuple
            fields = dict(zip(self._annotation._fields, record["prefixItems"], strict=True))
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
        if is_own_class(self._annotation) and isinstance(value, self._annotation):
            return value
        try:
            return self._check((value,))[0]
        except self._invalid as error:
            if any(each["type"] == "json_type" for each in error.errors()):  # a `Json` that is parsed already
                self.read(self.write(value))
                return value
            raise _mismatch(error, skipped=1) from None

    @cached_property
    def _check(self) -> Callable[[Any], Any]:
        """Nothing has checked a plain dataclass's fields yet. It takes its config from what holds it."""
        import pydantic

        holder = tuple[self._annotation]  # type: ignore[name-defined]
        validate = pydantic.TypeAdapter(holder, config={"revalidate_instances": "always"}).validate_python
        # A model that revalidates its instances must find their fields by name, which 2.11 first allows.
        return partial(validate, by_name=True) if "by_name" in signature(validate).parameters else validate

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
            return self._adapter.json_schema(
                mode="serialization" if written else "validation", schema_generator=_schema_generator()
            )
        except pydantic.PydanticUserError as error:
            raise TypeError(error.message.partition("\n")[0]) from None


adapter_of: Callable[[type], Adapter] = cache(Adapter)


@cache
def _schema_generator() -> Any:
    from pydantic.json_schema import GenerateJsonSchema

    class WithDecimals(GenerateJsonSchema):
        def decimal_schema(self, schema: Any) -> JsonObject:
            return {"type": "decimal"}

    return WithDecimals


def _mismatch(error: Any, skipped: int = 0) -> ValueError:
    """Names each field, and quotes no value, since one may be sensitive."""
    places = [(".".join(map(str, each["loc"][skipped:])), each["msg"]) for each in error.errors()]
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
    if schema.get("contentMediaType") == "application/json":  # `Json` takes the text, or what that holds
        return "any"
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
    """The value, with each field where and as its model reads it, if it writes it another way."""
    origin, members = get_origin(kind), [each for each in get_args(kind) if each not in (NoneType, ...)]
    if origin is Annotated:
        value = _as_read(members[0], value)
        return _as_text(value) if any(map(_is_json, members[1:])) else value
    if _is_json(kind):
        return _as_text(value)
    if origin in (Union, UnionType):
        fitting = members if len(members) == 1 else [each for each in members if _has_written(each, value)]
        return _as_read(fitting[0], value) if fitting and value is not None else value
    if getattr(kind, "__pydantic_root_model__", False):
        return _as_read(_type_of(kind.model_fields["root"]), value)
    if isinstance(value, list):
        if origin is tuple and len(members) == len(value):
            return list(map(_as_read, members, value))
        return [_as_read(members[0], each) for each in value] if len(members) == 1 else value
    if not isinstance(value, dict):
        return value
    if fields := _fields_of(kind):
        return _fields_as_read(kind, fields, value)
    return {key: _as_read(members[1], each) for key, each in value.items()} if len(members) == 2 else value


def _is_json(marker: Any) -> bool:
    return is_marker(marker) and (marker if isinstance(marker, type) else type(marker)).__name__ == "Json"


def _as_text(value: Json) -> str:
    """`Json` reads text, and writes what the text holds."""
    if isinstance(value, str):
        with suppress(ValueError):
            json.loads(value)
            return value
    return dumps(value)


def _fields_of(kind: Any) -> dict[str, Any]:
    if not isinstance(kind, type):
        return {}
    return (
        getattr(kind, "model_fields", None)
        or getattr(kind, "__pydantic_fields__", None)
        or _plain_fields(kind)
    )


@cache
def _plain_fields(record: type) -> dict[str, Any]:
    from pydantic.fields import FieldInfo

    defaults = {name: each for name, each in _defaults(record).items() if is_field(each)}
    return {
        name: FieldInfo.from_annotation(Annotated[hint, defaults[name]] if name in defaults else hint)  # type: ignore[arg-type]
        for name, hint in _hints(record).items()
    }


def _type_of(field: Any) -> Any:
    return Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation


def _computed(model: Any) -> set[str]:
    return {each.alias or name for name, each in getattr(model, "model_computed_fields", {}).items()}


def _has_written(kind: Any, value: Json) -> bool:
    """Whether this member of a union may have written the value: it has those fields, and that tag."""
    kind = get_args(kind)[0] if get_origin(kind) is Annotated else kind
    fields = {each.serialization_alias or name: each for name, each in _fields_of(kind).items()}
    if not (fields and isinstance(value, dict) and value.keys() - _computed(kind) == fields.keys()):
        return False
    tags = {name: each.annotation for name, each in fields.items() if get_origin(each.annotation) is Literal}
    return all(value[name] in get_args(tag) for name, tag in tags.items())


def _fields_as_read(model: Any, fields: dict[str, Any], given: JsonObject) -> JsonObject:
    config = getattr(model, "model_config", None) or getattr(model, "__pydantic_config__", {})
    paths = {name: list(_paths(name, field, config)) for name, field in fields.items()}
    found = {name: next((path for path in paths[name] if _is_at(given, path)), None) for name in fields}
    written = {name: field.serialization_alias or name for name, field in fields.items()}
    if _has_written(model, given) and not all(found.values()):
        # One field may be written under the name that another is read by.
        moved = {name for name in fields if found[name] != [written[name]]}
    else:
        taken = {path[0] for path in found.values() if path}
        moved = {name for name in fields if not found[name] and written[name] in given.keys() - taken}
    left_out = {written[name] for name in moved} | (
        _computed(model) if config.get("extra") == "forbid" else set()
    )
    values = {key: each for key, each in given.items() if key not in left_out}
    for name, field in fields.items():
        if source := [written[name]] if name in moved else found[name]:
            value = _as_read(_type_of(field), reduce(getitem, source, given))
            values = _with(values, paths[name][0] if name in moved else source, value, name in moved)
    return values


def _paths(name: str, field: Any, config: Mapping[str, Any]) -> Iterator[list[Any]]:
    """Where the field is read, as keys and indexes."""
    alias = field.validation_alias if config.get("validate_by_alias", True) else None
    for choice in getattr(alias, "choices", [alias or name]):
        yield getattr(choice, "path", [choice])
    if config.get("validate_by_name") or config.get("populate_by_name"):
        yield [name]


def _is_at(value: Any, path: list[Any]) -> bool:
    for step in path:
        if isinstance(step, int) and isinstance(value, list):
            if not -len(value) <= step < len(value):
                return False
        elif not (isinstance(value, dict) and step in value):
            return False
        value = value[step]
    return True


def _with(whole: Any, path: list[Any], value: Json, is_new: bool) -> Any:
    """A copy of the whole, with the value at that path."""
    if not path:
        return value
    step, *rest = path
    if isinstance(step, str):
        members = whole if isinstance(whole, dict) else {}
        return members | {step: _with(members.get(step), rest, value, is_new)}
    items = list(whole) if isinstance(whole, list) else []
    if step < 0 and not rest and is_new:
        items += [None] * -step  # so that it does not replace one that counts from the front
    items += [None] * (max(step + 1, -step) - len(items))
    items[step] = _with(items[step], rest, value, is_new)
    return items
