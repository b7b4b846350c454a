"""A Feed definition, and the value of its current version."""

from collections import Counter
from typing import Any

from marshmallow import post_load, pre_dump

from argyll.model.feeds import Feed
from argyll.model.values import JsonObject
from argyll.schemas import spellings
from argyll.schemas.base import View, mistake, parts
from argyll.schemas.fields import NOT_EMPTY, Id, Instant, Items, Literal, Name, Object, Text, Value
from argyll.schemas.scripts import ScriptSchema
from argyll.schemas.steps import NamedSchema


class FeedSchema(NamedSchema):
    nullable = ("value",)
    seed = Literal(
        "The value before the first fold: a JSON literal in a string", data_key="value", required=True
    )
    attributes = Items(Name(), "The outputs that it folds", required=True, validate=NOT_EMPTY)
    fold = Object(ScriptSchema, required=True)
    space_id = Id("Only this Space's Steps contribute")

    respell = staticmethod(spellings.feed)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Feed:
        if "feed" in data["attributes"]:
            raise mistake(
                "attributes", "can't include 'feed', which is the fold's name for the current value"
            )
        [(commonest, times)] = Counter[str](data["attributes"]).most_common(1)
        if times > 1:
            raise mistake("attributes", f"{commonest!r} is listed more than once")
        return Feed(**self.named(data))

    @pre_dump
    def _take_apart(self, feed: Feed, **_: Any) -> JsonObject:
        return parts(feed)


class FeedStateSchema(View):
    nullable = ("value",)
    id = Id(required=True)
    version = Text(required=True)
    value = Value(required=True)
    updated_at = Instant(data_key="last_updated")


class FeedWithStateSchema(View):
    feed = Object(FeedSchema, required=True)
    state = Object(FeedStateSchema, required=True)
