"""A schedule definition."""

from typing import Any

from marshmallow import post_load

from argyll.model.schedules import Schedule, check_cron, check_timezone
from argyll.model.values import JsonObject
from argyll.schemas import spellings
from argyll.schemas.base import Shape, at
from argyll.schemas.fields import Flag, Id, Object, Text
from argyll.schemas.requests import FlowRequestSchema


class ScheduleSchema(Shape):
    id = Id(required=True)
    cron = Text("Five fields: minute, hour, day of month, month, day of week", required=True)
    timezone = Text("An IANA name", load_default="UTC")
    flow = Object(FlowRequestSchema, required=True)
    paused = Flag()

    respell = staticmethod(spellings.schedule)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Schedule:
        cron = " ".join(data.pop("cron").split())
        with at("cron"):
            check_cron(cron)
        with at("timezone"):
            check_timezone(data["timezone"])
        return Schedule(cron=cron, **data)
