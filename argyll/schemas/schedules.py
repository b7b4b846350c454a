"""A schedule definition."""

from typing import Any

from marshmallow import post_load, pre_dump
from msgspec.structs import asdict

from argyll.model.cron import check_cron
from argyll.model.schedules import Schedule, ScheduleStatus, check_timezone
from argyll.model.values import JsonObject
from argyll.schemas import spellings
from argyll.schemas.base import Shape, at
from argyll.schemas.fields import Flag, Id, Instant, Object, Text
from argyll.schemas.requests import FlowRequestSchema


class ScheduleSchema(Shape):
    id = Id(required=True)
    cron = Text(
        "Five fields: minute, hour, day of month, month, day of week; or a nickname such as @daily",
        required=True,
    )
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


class ScheduleWithStatusSchema(ScheduleSchema):
    next_run = Instant("Absent while it is paused")
    last_error = Text("Why the last start was refused")

    @pre_dump
    def _join(self, both: tuple[Schedule, ScheduleStatus], **_: Any) -> JsonObject:
        schedule, status = both
        return asdict(schedule) | {"next_run": status.next_run, "last_error": status.error}
