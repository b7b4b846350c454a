"""A schedule definition."""

from typing import Any

from marshmallow import post_dump, post_load, pre_dump
from msgspec.structs import asdict

from argyll.model.definitions.schedules import Overlap, Schedule, ScheduleStatus, check_cron, check_timezone
from argyll.model.values.json import JsonObject
from argyll.model.waiting.exclusive import OnConflict
from argyll.schemas import spellings
from argyll.schemas.base import DefinitionSchema, Shape, View, at, mistake
from argyll.schemas.fields import Choice, Count, Flag, Id, Instant, Name, Object, Text
from argyll.schemas.requests import FlowRequestSchema


class ScheduleSchema(DefinitionSchema):
    id = Id(required=True)
    cron = Text(
        "Five fields: minute, hour, day of month, month, day of week; or a nickname such as @daily",
        required=True,
    )
    timezone = Text("An IANA name", load_default="UTC")
    flow = Object(FlowRequestSchema, required=True)
    paused = Flag()
    overlap = Choice(Overlap, "For a tick that comes while the last Flow is active; allow by default")
    tick_input = Name("The input that gets the tick's time. With it, ticks that were missed are caught up")

    respell = staticmethod(spellings.schedule)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Schedule:
        cron = " ".join(data.pop("cron").split())
        with at("cron"):
            check_cron(cron)
        with at("timezone"):
            check_timezone(data["timezone"])
        if data.get("overlap") is Overlap.QUEUE and data["flow"].on_conflict is OnConflict.REJECT:
            raise mistake("overlap", "can't be queue while the flow's on_conflict is reject")
        if data.get("tick_input") in data["flow"].init:
            raise mistake("tick_input", "is also among the flow's values; give it in only one of them")
        return Schedule(cron=cron, **data)

    @post_dump
    def _drop_default(self, data: JsonObject, **_: Any) -> JsonObject:
        return {name: value for name, value in data.items() if (name, value) != ("overlap", Overlap.ALLOW)}


class MissedSchema(View):
    count = Count("Ticks that were missed and not run", attribute="ticks", required=True)
    since = Instant("The first of them", required=True)
    until = Instant("They were all before this", required=True)


class ScheduleWithStatusSchema(ScheduleSchema):
    next_run = Instant("Absent while it is paused")
    last_error = Text("Why the last start was refused")
    last_skipped = Instant("The last tick that started no Flow, because the one before was active")
    missed = Object(MissedSchema)
    behind_since = Instant("A tick that has been due for over a minute, and has yet to run")

    @pre_dump
    def _join(self, both: tuple[Schedule, ScheduleStatus], **_: Any) -> JsonObject:
        schedule, status = both
        return asdict(schedule) | status._asdict() | {"last_error": status.error}


class BackfillSchema(Shape):
    since = Instant("Ticks at this time or later", required=True)
    until = Instant("Ticks before this time", required=True)
    dry_run = Flag("Answer the ids, but start nothing")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> JsonObject:
        if data["until"] < data["since"]:
            raise mistake("until", "must not be before since")
        return data
