"""A Trigger definition, and what its script returns."""

from typing import Any, TypeAlias

from marshmallow import ValidationError, post_load, pre_dump
from msgspec.structs import asdict

from argyll.model.definitions.headers import SECRET_PREFIX, is_secret_reference
from argyll.model.definitions.triggers import (
    MOST_EFFECTS,
    MOST_FAILURES,
    Cause,
    EventFilter,
    Outbox,
    Scheme,
    Trigger,
    TriggerStatus,
    Webhook,
)
from argyll.model.errors import Invalid
from argyll.model.values.json import Json, JsonObject
from argyll.model.waiting.signals import SignalRequest
from argyll.schemas.base import DefinitionSchema, Shape, View, mistake, parts, read
from argyll.schemas.fields import NOT_EMPTY, Choice, Count, Id, Instant, Items, Object, SetOf, Tags, Text
from argyll.schemas.queries import LAST_SEQUENCE, Digits
from argyll.schemas.requests import Start, StartSchema
from argyll.schemas.scripts import ScriptSchema
from argyll.schemas.signals import SignalSchema

Effect: TypeAlias = Start | SignalRequest | None


class WebhookSchema(Shape):
    scheme = Choice(Scheme, required=True)
    secret = Text(f"A reference of the form ${{{SECRET_PREFIX}NAME}}", required=True)
    delivery_id = Object(ScriptSchema)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Webhook:
        _check_is_reference(data, "secret")
        if "delivery_id" in data and data["scheme"] is not Scheme.TOKEN:
            raise mistake(
                "delivery_id", "is only for the scheme token: a signed delivery goes by what is signed"
            )
        return Webhook(**data)


class OutboxSchema(Shape):
    database = Text(f"A reference of the form ${{{SECRET_PREFIX}NAME}}, to a Postgres URL", required=True)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Outbox:
        _check_is_reference(data, "database")
        return Outbox(**data)


def _check_is_reference(data: JsonObject, field: str) -> None:
    if not is_secret_reference(data[field]):  # not quoted, since it may be the secret itself
        raise mistake(field, f"must name an environment variable, as ${{{SECRET_PREFIX}NAME}}")


class EventFilterSchema(Shape):
    types = SetOf(Choice(Cause), required=True, validate=NOT_EMPTY)
    tags = Tags("The Flow must have all of them")
    goals = SetOf(Id(), "The Flow must have any one of them")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> EventFilter:
        return EventFilter(**data)

    @pre_dump
    def _take_apart(self, events: EventFilter, **_: Any) -> JsonObject:
        return parts(events)


class TriggerSchema(DefinitionSchema):
    id = Id(required=True)
    webhook = Object(WebhookSchema)
    events = Object(EventFilterSchema)
    outbox = Object(OutboxSchema)
    script = Object(ScriptSchema)

    def respell(self, data: JsonObject) -> None:
        """What GET answers can be sent back as it is."""
        for name in TriggerStatus.__struct_fields__:
            data.pop(name, None)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Trigger:
        if len(data.keys() & {"webhook", "events", "outbox"}) != 1:
            raise ValidationError("a Trigger needs either webhook or events or outbox, and only one")
        if not data.keys() & {"script", "outbox"}:
            raise mistake("script", "is required")
        return Trigger(**data)


class RefusedSchema(View):
    count = Count("Deliveries that got 400, 401 or 413", attribute="deliveries", required=True)
    last_at = Instant(required=True)
    last_reason = Text(required=True)


class TriggerWithStatusSchema(TriggerSchema):
    absent_if_empty = ("failures",)

    last_error = Text("Why its outbox can't be read, or else why its last delivery or firing failed")
    failures = Count("How many failed deliveries or firings are kept")
    refused = Object(RefusedSchema)

    @pre_dump
    def _join(self, both: tuple[Trigger, TriggerStatus], **_: Any) -> JsonObject:
        return asdict(both[0]) | asdict(both[1])


class FailuresQuerySchema(Shape):
    limit = Digits("100 by default", least=1, most=1000)
    cursor = Digits("The next_cursor of the page before", most=LAST_SEQUENCE)


class ReplaySchema(Shape):
    ids = Items(
        Text(),
        "Only the failures with these ids; all by default",
        most=MOST_FAILURES,
        of="ids",
    )


class EffectSchema(Shape):
    start = Object(StartSchema)
    signal = Object(SignalSchema)

    @post_load
    def _build(self, data: dict[str, Start | SignalRequest], **_: Any) -> Start | SignalRequest:
        if len(data) != 1:
            raise ValidationError("must have either start or signal, or be null to do nothing")
        return next(iter(data.values()))


_EFFECT = EffectSchema()


def read_effects(result: Json, whole: str = "it") -> Effect | list[Effect]:
    """What a Trigger's script has returned. Raises Invalid."""
    if not isinstance(result, list):
        effect: Effect = None if result is None else read(_EFFECT, result, whole)
        return effect
    if len(result) > MOST_EFFECTS:
        raise Invalid(f"a list may have at most {MOST_EFFECTS} effects, not {len(result)}")
    effects: list[Effect] = []
    for place, each in enumerate(result):
        try:
            effects.append(None if each is None else read(_EFFECT, each, "it"))
        except Invalid as error:
            raise Invalid(f"[{place}]: {error}") from None
    return effects
