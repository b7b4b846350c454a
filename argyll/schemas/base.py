"""What all schemas share: strict objects, and errors that name the place of the mistake."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cached_property
from typing import Any, ClassVar

from marshmallow import Schema, ValidationError, missing, post_load, pre_load
from marshmallow.exceptions import SCHEMA
from msgspec import Struct
from msgspec.structs import asdict

from argyll.model.errors import Invalid
from argyll.model.values.json import Json, JsonObject

_LONGEST_NAME = 200


class View(Schema):
    """An object in an answer. What has no value is left out."""

    nullable: ClassVar[tuple[str, ...]] = ()  # fields that hold a user's value, where null is one
    absent_if_empty: ClassVar[Collection[str]] = ()

    class Meta:
        register = False

    def get_attribute(self, obj: Any, attr: str, default: Any) -> Any:
        value = obj.get(attr, missing) if isinstance(obj, dict) else getattr(obj, attr)
        if value is None:
            return None if attr in self.nullable else missing
        return missing if not value and attr in self.absent_if_empty else value


class Shape(View):
    """An object that users send: a null field is absent, and an unknown one is refused."""

    ignored: ClassVar[tuple[str, ...]] = ()  # what GET adds, so that its answer can be sent back

    def respell(self, data: JsonObject) -> None:
        """Rewrites other spellings, in place."""

    @pre_load
    def _tidy(self, sent: Json, **_: Any) -> JsonObject:
        if not isinstance(sent, dict):
            raise ValidationError("must be an object")
        data = {name: value for name, value in sent.items() if value is not None or name in self.nullable}
        for name in self.ignored:
            data.pop(name, None)
        self.respell(data)
        for name in data:
            if name not in self._known:
                raise ValidationError({name: [_unknown(str(name), self._known)]})
        return data

    @cached_property
    def _known(self) -> list[str]:
        return [field.data_key or name for name, field in self.load_fields.items()]


class DefinitionSchema(Shape):
    ignored = ("owner",)


class Built(Shape):
    """A Shape whose fields are those of a struct."""

    builds: ClassVar[type]

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Any:
        return self.builds(**data)


def read(schema: Schema, json: Json, whole: str = "the body") -> Any:
    """What the schema makes of the JSON. Raises Invalid."""
    try:
        return schema.load(json)
    except ValidationError as error:
        problems = (f"{path or whole}: {problem}" for path, problem in _problems(error.messages, ""))
        raise Invalid("; ".join(problems)) from None


def write(schema: Schema, value: object) -> JsonObject:
    json: JsonObject = schema.dump(value)
    return json


def parts(struct: Struct) -> JsonObject:
    """A struct's fields, without those that are empty or switched off."""
    return {name: value for name, value in asdict(struct).items() if value or type(value) is int}


def mistake(path: str, problem: str) -> ValidationError:
    return ValidationError({path: [problem]})


@contextmanager
def at(path: str) -> Iterator[None]:
    """Places a refusal from the model at the field that earned it."""
    try:
        yield
    except Invalid as error:
        raise mistake(path, str(error)) from None


def _unknown(name: str, known: list[str]) -> str:
    if near := get_close_matches(name[:_LONGEST_NAME], known, n=1):
        return f"unknown field; did you mean {near[0]}?"
    return f"unknown field (known here: {', '.join(known) or 'none'})"


def _problems(messages: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(messages, dict):
        for key, inner in messages.items():
            yield from _problems(inner, _below(path, key))
    else:
        yield from ((path, message) for message in messages)


def _below(path: str, key: object) -> str:
    if key == SCHEMA:
        return path
    if isinstance(key, int):
        return f"{path}[{key}]"
    name = str(key)[: 2 * _LONGEST_NAME]
    return f"{path}.{name}" if path and not name.startswith("[") else path + name
