"""A declared type: its JSON type and fields, and how its values are read and checked."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, Protocol

import msgspec
from msgspec import inspect as info

from argyll.model.values.json import Json, LongDecimal, dumps, has_long_decimal
from argyll.sdk import _pydantic
from argyll.sdk._errors import DefinitionError
from argyll.sdk._types import as_clock_class, read_frozen, to_json

_RECORDS = (info.TypedDictType, info.DataclassType, info.NamedTupleType, info.StructType)
_JSON_TYPES: dict[str, tuple[type[info.Type], ...]] = {
    "null": (info.NoneType,),
    "boolean": (info.BoolType,),
    "number": (info.IntType, info.FloatType),
    "decimal": (info.DecimalType,),
    "string": (info.StrType, info.BytesType, info.DateTimeType, info.DateType, info.TimeType, info.UUIDType),
    "array": (info.CollectionType, info.TupleType, info.NamedTupleType),
    "object": (info.DictType, info.TypedDictType, info.DataclassType),
}


class Slot(NamedTuple):
    """What a definition needs to know of an input or an output."""

    type: str
    is_certain: bool = True
    """It always has a value."""

    default: str | None = None
    """As JSON text."""

    is_secret: bool = False
    """Its type says so, which makes it sensitive."""


class Converter(Protocol):
    """`read` and `write` raise ValueError, or TypeError for a value with no JSON form."""

    type: str
    """An Attribute's `type`. Null passes as any of them."""

    def fields(self) -> dict[str, Slot] | None:
        """None if the type is no record."""

    def holds_secret(self) -> bool: ...

    def read(self, value: Json) -> Any: ...

    def write(self, value: Any) -> Json: ...


def converter(annotation: Any, what: str, *, written: bool = False) -> Converter:
    """`written` is for a result's type: Pydantic may write a value as another JSON type than it reads."""
    try:
        return (_ByPydantic if _pydantic.is_used_in(annotation) else _ByMsgspec)(annotation, written)
    except (TypeError, NameError) as error:
        name = annotation.__name__ if isinstance(annotation, type) else annotation
        reason = str(error).partition(" - ")[0] if "schema_hook" not in str(error) else "it has no JSON form"
        raise DefinitionError(f"{what} can't be {name}: {reason}") from error


class _ByPydantic:
    def __init__(self, annotation: Any, written: bool) -> None:
        self._annotation = annotation
        self._adapter = _pydantic.Adapter(annotation)
        self.type = self._adapter.json_type(written=written)

    def fields(self) -> dict[str, Slot] | None:
        types = self._adapter.field_types()
        optional = getattr(self._annotation, "__optional_keys__", ())  # of a TypedDict
        return (
            None
            if types is None
            else {name: Slot(each, name not in optional) for name, each in types.items()}
        )

    def holds_secret(self) -> bool:
        return self._adapter.holds_secret()

    def read(self, value: Json) -> Any:
        return self._adapter.read(value)

    def write(self, value: Any) -> Json:
        return self._adapter.write(self._adapter.checked(value))


class _ByMsgspec:
    """A record of the standard library may have Pydantic models for fields."""

    def __init__(self, annotation: Any, written: bool) -> None:
        self._annotation = Any if annotation is object else annotation
        self._models: list[type] = []
        # Unlike type_info, this refuses a class with no JSON form at any depth.
        msgspec.json.schema(self._annotation, schema_hook=self._allow_model)
        self._kind = info.type_info(self._annotation)
        self._written = written
        self.type = self._json_type(self._kind)

    def fields(self) -> dict[str, Slot] | None:
        if not isinstance(self._kind, _RECORDS):
            return None
        may_omit = isinstance(self._kind, info.TypedDictType)
        return {
            field.encode_name: Slot(self._json_type(field.type), field.required or not may_omit)
            for field in self._kind.fields
        }

    def holds_secret(self) -> bool:
        return any(_pydantic.adapter_of(each).holds_secret() for each in self._models)

    def read(self, value: Json) -> Any:
        return self._convert(value, _read_model)

    def write(self, value: Any) -> Json:
        self._convert(plain := to_json(value), _skip_model)
        return plain

    def _allow_model(self, kind: type) -> dict[str, Any]:
        if as_clock_class(kind):
            return {"type": "string"}
        if not _pydantic.is_own_class(kind):
            raise NotImplementedError
        self._models.append(kind)
        return {"description": "a model"}

    def _convert(self, value: Json, hook: Callable[[Any, Any], Any]) -> Any:
        def convert(value: Json) -> Any:
            fitted = _fitted(value, [self._kind]) if has_long_decimal(value) else value
            return msgspec.convert(fitted, self._annotation, str_keys=True, dec_hook=hook)

        try:
            return convert(value)
        except msgspec.ValidationError:
            pass  # In JSON 2.0 is 2, and a script's arithmetic may give either.
        try:
            return convert(_whole(value))
        except msgspec.ValidationError as error:
            raise ValueError(str(error)) from None

    def _json_type(self, kind: info.Type) -> str:
        match kind:
            case info.Metadata():
                return self._json_type(kind.type)
            case info.CustomType() if _pydantic.is_own_class(kind.cls):
                return _pydantic.adapter_of(kind.cls).json_type(written=self._written)
            case info.CustomType() if as_clock_class(kind.cls):
                return "string"
            case info.UnionType():
                names = {self._json_type(member) for member in kind.types} - {"null"}
            case info.LiteralType():
                names = {self._json_type(info.type_info(type(value))) for value in kind.values} - {"null"}
            case info.EnumType():
                names = {self._json_type(info.type_info(type(member.value))) for member in kind.cls}
            case info.StructType():
                names = {"array" if kind.array_like else "object"}
            case _:
                names = {name for name, kinds in _JSON_TYPES.items() if isinstance(kind, kinds)}
        return names.pop() if len(names) == 1 else "any"


def _read_model(kind: type, value: Json) -> Any:
    return (
        _pydantic.adapter_of(kind).read(value) if _pydantic.is_own_class(kind) else read_frozen(kind, value)
    )


def _skip_model(kind: type, value: Json) -> Any:
    """A model was validated when it was made, and need not be able to read what it writes."""
    return object.__new__(kind) if _pydantic.is_own_class(kind) else read_frozen(kind, value)


# JSON has one type of number, and msgspec converts only what is exactly the declared type.


def _whole(value: Json) -> Json:
    """With an int for each float that is whole."""
    match value:
        case float():
            # By its digits: a large float is whole even if the number that it stands for is not.
            written = Decimal(dumps(value))
            return int(written) if written == written.to_integral_value() else value
        case list():
            return [_whole(each) for each in value]
        case dict():
            return {key: _whole(each) for key, each in value.items()}
    return value


def _fitted(value: Json, declared: Sequence[info.Type]) -> Any:
    """Each LongDecimal becomes a Decimal or a float where one is declared, and elsewhere stays as it is."""
    kinds = list(_alternatives(declared))
    match value:
        case LongDecimal() if any(isinstance(kind, info.DecimalType) for kind in kinds):
            return Decimal(value.text)
        case LongDecimal() if not all(isinstance(kind, info.AnyType | info.CustomType) for kind in kinds):
            return float(value)
        case list():
            return [_fitted(each, list(_types_at(index, kinds))) for index, each in enumerate(value)]
        case dict():
            return {key: _fitted(each, list(_types_at(key, kinds))) for key, each in value.items()}
    return value


def _alternatives(kinds: Sequence[info.Type]) -> Iterator[info.Type]:
    for kind in kinds:
        match kind:
            case info.Metadata():
                yield from _alternatives([kind.type])
            case info.UnionType():
                yield from _alternatives(kind.types)
            case _:
                yield kind


def _types_at(place: int | str, containers: Sequence[info.Type]) -> Iterator[info.Type]:
    for kind in containers:
        match kind, place:
            case info.CollectionType(item_type=each), int():
                yield each
            case info.DictType(value_type=each), str():
                yield each
            case info.TupleType(item_types=types), int(index):
                yield from types[index : index + 1]
            case info.NamedTupleType(fields=fields), int(index):
                yield from (field.type for field in fields[index : index + 1])
            case info.StructType(array_like=True, fields=fields, tag=tag), int(index):
                index -= tag is not None  # the tag comes first
                yield from (field.type for field in fields[index : index + 1])
            case _, str():
                yield from (each.type for each in getattr(kind, "fields", ()) if each.encode_name == place)
