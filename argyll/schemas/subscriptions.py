"""The messages of the WebSocket."""

from typing import Any

from marshmallow import ValidationError, post_load
from msgspec import Struct

from argyll.model.events import CATALOG, CLUSTER, Aggregate, RecordedEvent
from argyll.model.values.json import Json, JsonObject
from argyll.schemas.base import Built, Shape, mistake, read
from argyll.schemas.fields import Choice, Flag, Items, Name, Object, Plain, SetOf, Text, Whole
from argyll.schemas.queries import LAST_SEQUENCE

_MOST_NAMED = 1000


class Subscribe(Struct, frozen=True):
    sub_id: str
    aggregate_ids: tuple[Aggregate, ...] = ()  # none means all
    event_types: tuple[str, ...] = ()  # none means all
    include_state: bool = False
    from_sequence: int | None = None


class Unsubscribe(Struct, frozen=True):
    sub_id: str


class _AggregateId(Plain):
    def _deserialize(self, value: Json, *_: Any, **__: Any) -> Aggregate:
        match value:
            case ["catalog"] | ["catalog", "_"]:
                return CATALOG
            case ["cluster"] | ["cluster", "_"]:
                return CLUSTER
            case ["flow" | "feed" as kind, str(id)] if 0 < len(id) <= 8000:
                return Aggregate(kind, id)
        raise ValidationError(
            'must be ["flow", ID], ["feed", "ID:VERSION[:KEY]"], ["catalog"] or ["cluster"]'
        )


class _UnsubscribeSchema(Built):
    builds = Unsubscribe
    sub_id = Name(required=True)


class _SubscribeSchema(_UnsubscribeSchema):
    aggregate_ids = Items(_AggregateId(), most=_MOST_NAMED, of="aggregates")
    event_types = SetOf(Text(), most=100, of="types")
    include_state = Flag()
    from_sequence = Whole(most=LAST_SEQUENCE)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Subscribe:
        aggregates = tuple(dict.fromkeys(data.pop("aggregate_ids", ())))
        if "from_sequence" in data and len(aggregates) != 1:
            raise mistake("from_sequence", "needs exactly one aggregate in aggregate_ids")
        return Subscribe(aggregate_ids=aggregates, **data)


class _MessageSchema(Shape):
    type = Choice(("subscribe", "unsubscribe"), required=True)
    data = Plain(required=True)


class _SubscribeMessageSchema(_MessageSchema):
    data = Object(_SubscribeSchema, required=True)  # type: ignore[assignment]


class _UnsubscribeMessageSchema(_MessageSchema):
    data = Object(_UnsubscribeSchema, required=True)  # type: ignore[assignment]


_ANY = _MessageSchema()
_BY_TYPE = {"subscribe": _SubscribeMessageSchema(), "unsubscribe": _UnsubscribeMessageSchema()}


def load_message(json: Json) -> Subscribe | Unsubscribe:
    message: Subscribe | Unsubscribe = read(_BY_TYPE[read(_ANY, json, "the message")["type"]], json)["data"]
    return message


def dump_event(event: RecordedEvent) -> JsonObject:
    """All of its message but the `sub_id`."""
    return {
        "type": event.type,
        "data": event.data,
        "id": event.aggregate,
        "sequence": event.sequence,
        "timestamp": event.at,
    }
