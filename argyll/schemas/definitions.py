"""Definitions of any kind, one at a time or in a bundle."""

from typing import Any

from marshmallow import post_load

from argyll.model.definitions.catalog import Bundle, Definition, Kind, kind_of
from argyll.model.limits import Limits
from argyll.model.values.json import Json, JsonObject
from argyll.schemas.base import Shape, mistake, read, write
from argyll.schemas.connections import ConnectionSchema
from argyll.schemas.feeds import FeedSchema
from argyll.schemas.fields import Items, LimitsInForce, Object
from argyll.schemas.schedules import ScheduleSchema
from argyll.schemas.spaces import SpaceSchema
from argyll.schemas.steps import StepSchema
from argyll.schemas.triggers import TriggerSchema

SCHEMAS: dict[Kind, Shape] = {
    Kind.STEP: StepSchema(),
    Kind.SPACE: SpaceSchema(),
    Kind.FEED: FeedSchema(),
    Kind.SCHEDULE: ScheduleSchema(),
    Kind.TRIGGER: TriggerSchema(),
    Kind.CONNECTION: ConnectionSchema(),
}

_USUAL_LIMITS = Limits()


def load(kind: Kind, json: Json, limits: Limits = _USUAL_LIMITS) -> Definition:
    """Checks all that needs no other definition and no compiler. Raises Invalid."""
    with LimitsInForce(limits):
        definition: Definition = read(SCHEMAS[kind], json)
    return definition


def dump(definition: Definition) -> JsonObject:
    """The form that events use. It loads back equal, unless a key was written into it."""
    return write(SCHEMAS[kind_of(definition)], definition)


class _Definitions(Items):
    def place(self, index: int, element: Json) -> str | int:
        id = element.get("id") if isinstance(element, dict) else None
        return f"[{index}] ({id[:200]})" if isinstance(id, str) else index


class BundleSchema(Shape):
    steps = _Definitions(Object(StepSchema))
    spaces = _Definitions(Object(SpaceSchema))
    feeds = _Definitions(Object(FeedSchema))
    schedules = _Definitions(Object(ScheduleSchema))
    triggers = _Definitions(Object(TriggerSchema))
    connections = _Definitions(Object(ConnectionSchema))

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Bundle:
        for plural, definitions in data.items():
            places: dict[str, int] = {}
            for index, each in enumerate(definitions):
                if (first := places.setdefault(each.id, index)) != index:
                    raise mistake(f"{plural}[{index}]", f"repeats the id {each.id!r} of {plural}[{first}]")
        return Bundle(**data)
