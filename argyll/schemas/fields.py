"""Fields that convert nothing: "5" and true are not 5. Collections stop at their first mistake."""

import re
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Any

from marshmallow import ValidationError, fields, validate
from marshmallow.experimental.context import Context

from argyll.model.errors import Invalid
from argyll.model.limits import ID, ID_RULE, Limits
from argyll.model.values.instants import parse_rfc3339, rfc3339
from argyll.model.values.json import Json, dumps, parse

LimitsInForce = Context[Limits]

_LONGEST_DURATION = 10**12  # about 30 years, which sockets, timers and dates can all hold

MOST_ENTRIES = 10_000

NOT_EMPTY = validate.Length(min=1, error="must not be empty")


class Plain(fields.Field[Any]):
    """`json_schema` is what the OpenAPI document says beyond what apispec can see."""

    default_error_messages = {"required": "is required", "null": "must not be null"}  # noqa: RUF012

    def __init__(self, doc: str = "", **options: Any) -> None:
        super().__init__(metadata={"description": doc} if doc else {}, **options)

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {}

    def _validate(self, value: Any) -> None:
        for validator in self.validators:  # marshmallow's own builds a combined validator for every value
            validator(value)


class Value(Plain):
    """Any JSON value, untouched."""

    def __init__(self, doc: str = "", **options: Any) -> None:
        super().__init__(doc, allow_none=True, **options)


class Values(Plain):
    """An object of users' values in an answer, untouched."""

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": "object"}


class Count(Plain):
    """A whole number in an answer."""

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": "integer"}


class Number(Plain):
    def _deserialize(self, value: Json, *_: Any, **__: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise ValidationError("must be a number")
        return value

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": "number"}


class Text(Plain):
    def _deserialize(self, value: Json, *_: Any, **__: Any) -> str:
        if not isinstance(value, str):
            hint = ": put it in quotes" if isinstance(value, int | float) else ""
            raise ValidationError(f"must be a string{hint}")
        return value

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": "string"}


class Name(Text):
    """The name of an Attribute."""

    def __init__(self, doc: str = "", **options: Any) -> None:
        length = validate.Length(1, 200, error="a name is 1 to 200 characters")
        super().__init__(doc, validate=length, **options)


class Id(Text):
    def _deserialize(self, value: Json, *_: Any, **__: Any) -> str:
        if not ID.fullmatch(text := super()._deserialize(value)):
            raise ValidationError(f"{text[:60]!r} is not valid: {ID_RULE}")
        return text

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": "string", "pattern": "^[A-Za-z0-9_.+-]{1,200}$"}


class Flag(Plain):
    def _deserialize(self, value: Json, *_: Any, **__: Any) -> bool:
        if not isinstance(value, bool):
            raise ValidationError(f"must be true or false{_if_quoted(value, 'true|false')}")
        return value

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": "boolean"}


class Whole(Plain):
    def __init__(self, doc: str = "", least: int = 0, most: int = 2**31 - 1, **options: Any) -> None:
        super().__init__(doc, **options)
        self.least, self.most = least, most

    def _deserialize(self, value: Json, *_: Any, **__: Any) -> int:
        if type(value) not in (int, float) or not self.least <= value <= self.most or value % 1:
            hint = _if_quoted(value, r"-?(0|[1-9][0-9]*)(\.0+)?")
            raise ValidationError(f"must be a whole number from {self.least} to {self.most}{hint}")
        return int(value)

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": "integer", "minimum": self.least, "maximum": self.most}


class Duration(Whole):
    def __init__(self, doc: str, **options: Any) -> None:
        super().__init__(f"{doc}, in milliseconds", most=_LONGEST_DURATION, **options)


class Instant(Plain):
    """Unix milliseconds, written as RFC 3339."""

    def _serialize(self, value: Any, *_: Any, **__: Any) -> str:
        return rfc3339(value)

    def _deserialize(self, value: Json, *_: Any, **__: Any) -> int:
        try:
            return parse_rfc3339(value)
        except Invalid as error:
            raise ValidationError(str(error)) from None

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": "string", "format": "date-time"}


class Choice(Plain):
    def __init__(self, choices: Iterable[StrEnum | str], doc: str = "", **options: Any) -> None:
        super().__init__(doc, **options)
        self.choices = {str(choice): choice for choice in choices}

    def _deserialize(self, value: Json, *_: Any, **__: Any) -> StrEnum | str:
        if not isinstance(value, str) or value not in self.choices:
            raise ValidationError(f"must be one of {', '.join(self.choices)}, not {value!r:.60}")
        return self.choices[value]

    def _serialize(self, value: Any, *_: Any, **__: Any) -> str:
        return str(value)

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": "string", "enum": list(self.choices)}


class Literal(Value):
    """JSON text in a string, or any other JSON value standing for itself. Loads as compact text."""

    def deserialize(self, value: Any, *args: Any, **options: Any) -> Any:
        return "null" if value is None else super().deserialize(value, *args, **options)

    def _deserialize(self, value: Json, *_: Any, **__: Any) -> str:
        if not isinstance(value, str):
            return dumps(value)
        try:
            return dumps(parse(value, LimitsInForce.get(Limits()).json_depth))
        except Invalid as error:
            raise ValidationError(f'is {error} (a text needs its own quotes, as in "\\"USD\\"")') from None


class Object(fields.Nested):
    default_error_messages = Plain.default_error_messages


class Items(Plain):
    """An array, loaded as a tuple. `of` is what a refusal calls its elements."""

    def __init__(
        self,
        inner: fields.Field[Any],
        doc: str = "",
        most: int = MOST_ENTRIES,
        of: str = "entries",
        **options: Any,
    ) -> None:
        super().__init__(doc, **options)
        self.inner, self.most, self.of = inner, most, of

    def _deserialize(self, value: Json, *_: Any, **__: Any) -> tuple[Any, ...]:
        if not isinstance(value, list):
            raise ValidationError("must be a list")
        check_count(len(value), self.most, self.of)
        return tuple(_load(self.inner, each, self.place(index, each)) for index, each in enumerate(value))

    def place(self, index: int, element: Json) -> str | int:
        """How an error refers to an element."""
        return index

    def _serialize(self, value: Any, *_: Any, **__: Any) -> list[Json]:
        return [self.inner._serialize(element, None, None) for element in value]

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        limit = {} if self.most == MOST_ENTRIES else {"maxItems": self.most}
        return {"type": "array", "items": describe(self.inner), **limit}


class SetOf(Items):
    """An array whose order and repeats mean nothing, loaded sorted."""

    def _deserialize(self, value: Json, *_: Any, **__: Any) -> tuple[Any, ...]:
        return tuple(sorted(set(super()._deserialize(value))))


class Tags(SetOf):
    def __init__(self, doc: str = "", most: int = 1000) -> None:
        super().__init__(Text(), doc, most, "tags")


class Map(Plain):
    """An object whose keys are the user's."""

    def __init__(self, inner: fields.Field[Any], doc: str = "", keys: Text | None = None, **options: Any):
        super().__init__(doc, **options)
        self.inner, self.keys = inner, keys or Text()

    def _deserialize(self, value: Json, *_: Any, **__: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise ValidationError("must be an object")
        check_count(len(value))
        return {_load(self.keys, key, key): _load(self.inner, each, key) for key, each in value.items()}

    def _serialize(self, value: Any, *_: Any, **__: Any) -> dict[str, Json]:
        return {key: self.inner._serialize(each, None, None) for key, each in value.items()}

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": "object", "additionalProperties": describe(self.inner)}


def check_count(count: int, most: int = MOST_ENTRIES, of: str = "entries") -> None:
    """Call it before any element is read, so that the refusal is quick."""
    if count > most:
        raise ValidationError(f"must have at most {most:,} {of}, not {count:,}")


def _if_quoted(value: Json, form: str) -> str:
    is_quoted = isinstance(value, str) and re.fullmatch(form, value.strip(), re.IGNORECASE)
    return ", not text: remove its quotes" if is_quoted else ""


def _load(field: fields.Field[Any], value: Json, place: str | int) -> Any:
    try:
        return field.deserialize(value)
    except ValidationError as error:
        raise ValidationError({'""' if place == "" else place: error.messages}) from None
