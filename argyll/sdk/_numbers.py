"""JSON has one type of number, and msgspec converts only what is exactly the declared type."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from msgspec import inspect as info

from argyll.model.values.json import Json, LongDecimal, dumps


def whole(value: Json) -> Json:
    """With an int for each float that is whole."""
    match value:
        case float():
            # By its digits: a large float is whole even if the number that it stands for is not.
            written = Decimal(dumps(value))
            return int(written) if written == written.to_integral_value() else value
        case list():
            return [whole(each) for each in value]
        case dict():
            return {key: whole(each) for key, each in value.items()}
    return value


def fitted(value: Json, declared: Sequence[info.Type]) -> Any:
    """Each LongDecimal becomes a Decimal or a float where one is declared, and elsewhere stays as it is."""
    kinds = list(_alternatives(declared))
    match value:
        case LongDecimal() if any(isinstance(kind, info.DecimalType) for kind in kinds):
            return Decimal(value.text)
        case LongDecimal() if not all(isinstance(kind, info.AnyType | info.CustomType) for kind in kinds):
            return float(value)
        case list():
            return [fitted(each, list(_types_at(index, kinds))) for index, each in enumerate(value)]
        case dict():
            return {key: fitted(each, list(_types_at(key, kinds))) for key, each in value.items()}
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
