"""A Feed definition, and the queries for its values."""

from base64 import b64decode
from collections import Counter
from typing import Any

from marshmallow import post_load, pre_dump, validate

from argyll.model.definitions.feeds import LONGEST_KEY, Feed, key_text
from argyll.model.values.json import JsonObject
from argyll.schemas import spellings
from argyll.schemas.base import Shape, mistake, parts
from argyll.schemas.fields import (
    NOT_EMPTY,
    Id,
    Items,
    Literal,
    Name,
    Object,
    Text,
)
from argyll.schemas.queries import EventsQuerySchema, PageQuerySchema
from argyll.schemas.scripts import ScriptSchema
from argyll.schemas.steps import NamedSchema


class FeedSchema(NamedSchema):
    nullable = ("value",)
    seed = Literal(
        "The value before the first fold: a JSON literal in a string", data_key="value", required=True
    )
    attributes = Items(Name(), "The outputs that it folds", required=True, validate=NOT_EMPTY)
    key = Name("The Attribute for each of whose values the Feed has a value of its own")
    fold = Object(ScriptSchema, required=True)
    space_id = Id("Only this Space's Steps contribute")

    respell = staticmethod(spellings.feed)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Feed:
        if "feed" in data["attributes"]:
            raise mistake(
                "attributes", "can't include 'feed', which is the fold's name for the current value"
            )
        if "key" in data and "key" in data["attributes"]:
            raise mistake("attributes", "can't include 'key', which is a keyed fold's name for the key")
        [(commonest, times)] = Counter[str](data["attributes"]).most_common(1)
        if times > 1:
            raise mistake("attributes", f"{commonest!r} is listed more than once")
        return Feed(**self.named(data))

    @pre_dump
    def _take_apart(self, feed: Feed, **_: Any) -> JsonObject:
        return parts(feed)


_KEY = validate.Length(1, LONGEST_KEY, error="a key is {min} to {max} characters")


class KeyQuerySchema(Shape):
    key = Text("For a keyed Feed", validate=_KEY)


class FeedEventsQuerySchema(KeyQuerySchema, EventsQuerySchema):
    pass


class ForgetQuerySchema(Shape):
    key = Text(required=True, validate=_KEY)


class ValuesQuerySchema(PageQuerySchema):
    prefix = Text("Only the keys that begin with this")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> JsonObject:
        try:
            after = key_text(b64decode(data.pop("cursor", ""), altchars="-_", validate=True))
        except ValueError:
            raise mistake("cursor", "is not one that this route gave") from None
        return data | {"after": after}
