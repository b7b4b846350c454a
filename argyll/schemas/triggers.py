"""A Trigger definition, and what its script returns."""

from typing import Any

from marshmallow import ValidationError, post_load, pre_dump
from msgspec.structs import asdict

from argyll.model.definitions.headers import SECRET_PREFIX, is_secret_reference
from argyll.model.definitions.triggers import Cause, EventFilter, Scheme, Trigger, Webhook
from argyll.model.values.json import JsonObject
from argyll.model.waiting.signals import SignalRequest
from argyll.schemas.base import Shape, mistake, parts
from argyll.schemas.fields import NOT_EMPTY, Choice, Id, Object, SetOf, Text
from argyll.schemas.requests import Start, StartSchema
from argyll.schemas.scripts import ScriptSchema
from argyll.schemas.signals import SignalSchema


class WebhookSchema(Shape):
    scheme = Choice(Scheme, required=True)
    secret = Text(f"A reference of the form ${{{SECRET_PREFIX}NAME}}", required=True)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Webhook:
        if not is_secret_reference(data["secret"]):  # not quoted, since it may be the secret itself
            raise mistake("secret", f"must name an environment variable, as ${{{SECRET_PREFIX}NAME}}")
        return Webhook(**data)


class EventFilterSchema(Shape):
    types = SetOf(Choice(Cause), required=True, validate=NOT_EMPTY)
    tags = SetOf(Text(), "The Flow must have all of them")
    goals = SetOf(Id(), "The Flow must have any one of them")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> EventFilter:
        return EventFilter(**data)

    @pre_dump
    def _take_apart(self, events: EventFilter, **_: Any) -> JsonObject:
        return parts(events)


class TriggerSchema(Shape):
    id = Id(required=True)
    webhook = Object(WebhookSchema)
    events = Object(EventFilterSchema)
    script = Object(ScriptSchema, required=True)

    def respell(self, data: JsonObject) -> None:
        """What GET answers can be sent back as it is."""
        data.pop("last_error", None)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Trigger:
        if ("webhook" in data) == ("events" in data):
            raise ValidationError("a Trigger needs either webhook or events, and not both")
        return Trigger(**data)


class TriggerWithStatusSchema(TriggerSchema):
    last_error = Text("Why its last delivery or firing failed")

    @pre_dump
    def _join(self, both: tuple[Trigger, str | None], **_: Any) -> JsonObject:
        trigger, error = both
        return asdict(trigger) | {"last_error": error}


class EffectSchema(Shape):
    start = Object(StartSchema)
    signal = Object(SignalSchema)

    @post_load
    def _build(self, data: dict[str, Start | SignalRequest], **_: Any) -> Start | SignalRequest:
        if len(data) != 1:
            raise ValidationError("must have either start or signal, or be null to do nothing")
        return next(iter(data.values()))
