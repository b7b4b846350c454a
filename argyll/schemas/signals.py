"""Signals, and the waits that are open for them."""

from collections.abc import Callable
from typing import Any

from marshmallow import ValidationError, post_load, validate

from argyll.model.errors import Invalid
from argyll.model.values.json import Json, JsonObject
from argyll.model.waiting.signals import (
    LONGEST_TTL,
    USUAL_TTL,
    Address,
    Content,
    SignalRequest,
    check_key,
    key_as_written,
    key_text,
)
from argyll.schemas.base import Shape, mistake
from argyll.schemas.fields import Id, Plain, Text, Values, Whole
from argyll.schemas.queries import LAST_SEQUENCE, Digits


class Key(Plain):
    def _deserialize(self, value: Json, *_: Any, **__: Any) -> str:
        if (text := key_text(value)) is None:
            raise ValidationError("must be text or a number")
        try:
            return check_key(text)
        except Invalid as error:
            raise ValidationError(str(error)) from None

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": ["string", "number"]}


class SignalSchema(Shape):
    name = Id(required=True)
    key = Key("A number stands for its text", required=True)
    values = Values("The response of the item that gets it")
    fail = Text(
        "Fails the item with this error instead",
        validate=validate.Length(1, 1000, error="must have 1 to 1,000 characters"),
    )
    id = Id("Makes sending safe to repeat; the engine makes one by default")
    token = Id("That of the wait which it answers. If that wait is not open, the signal is refused")
    ttl = Whole("For how many milliseconds it is kept; seven days by default", least=1, most=LONGEST_TTL)

    @post_load(pass_original=True)
    def _build(self, data: JsonObject, sent: JsonObject, **_: Any) -> SignalRequest:
        if not isinstance(values := data.get("values", {}), dict):
            raise mistake("values", "must be an object")
        if values and "fail" in data:
            raise mistake("fail", "can't be given together with values")
        address, content = Address(data["name"], data["key"]), Content(values, data.get("fail"))
        ttl, written = data.get("ttl", USUAL_TTL), key_as_written(sent["key"])
        other = None if written == address.key else written
        return SignalRequest(address, content, data.get("id"), ttl, data.get("token"), other)


class WaitsQuerySchema(Shape):
    signal = Id("Only the waits for this signal")
    key = Text("Only the waits with this key")
    limit = Digits("100 by default", least=1, most=1000)
    cursor = Digits("The next_cursor of the page before", most=LAST_SEQUENCE)
