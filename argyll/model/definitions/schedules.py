"""Schedules, and the ticks of their cron lines. Instants are Unix milliseconds."""

from collections.abc import Iterator
from datetime import UTC, datetime
from enum import StrEnum
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim
from msgspec import Struct
from msgspec.structs import replace

from argyll.model.definitions.cron import plain_cron
from argyll.model.definitions.plans import FlowRequest
from argyll.model.errors import Invalid


class Overlap(StrEnum):
    """What becomes of a tick that comes while the schedule's last Flow is active."""

    ALLOW = "allow"
    SKIP = "skip"
    QUEUE = "queue"


class Schedule(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """When the clocks change, a fixed time of day still ticks once: at its first occurrence if it
    comes twice, and at the end of the gap if it never comes. Other lines follow the wall clock."""

    id: str
    cron: str
    timezone: str = "UTC"
    flow: FlowRequest
    paused: bool = False
    overlap: Overlap = Overlap.ALLOW

    @property
    def tag(self) -> str:
        return f"schedule:{self.id}"

    @property
    def request(self) -> FlowRequest:
        """Unless its Flows may overlap, their tag is also an exclusive key, which retries keep."""
        flow = self.flow
        keys = flow.exclusive if self.overlap is Overlap.ALLOW else tuple(sorted({*flow.exclusive, self.tag}))
        return replace(flow, tags=tuple(sorted({*flow.tags, self.tag})), exclusive=keys)

    def next_run(self, now: int) -> int | None:
        return None if self.paused else self.next_tick(now)

    def next_tick(self, after: int) -> int | None:
        """The first tick later than `after`, or None if the line has no more."""
        # In a repeated hour cronsim can offer a time's first occurrence, which is already past.
        return next((tick for tick in self._ticks(after) if tick > after), None)

    def latest_tick(self, until: int) -> int | None:
        """The last tick at or before `until`, or None if the line has had none."""
        latest = next((tick for tick in self._ticks(until, reverse=True) if tick <= until), None)
        # Going backwards can miss a tick around a change of the clocks, so `next_tick` has the last word.
        while latest is not None and (later := self.next_tick(latest)) is not None and later <= until:
            latest = later
        return latest

    def flow_id(self, tick: int) -> str:
        return f"{self.id}-{datetime.fromtimestamp(tick // 1000, UTC):%Y%m%dT%H%MZ}"

    def _ticks(self, start: int, reverse: bool = False) -> Iterator[int]:
        moment = datetime.fromtimestamp(start // 1000, ZoneInfo(self.timezone))
        return (int(tick.timestamp()) * 1000 for tick in CronSim(plain_cron(self.cron), moment, reverse))


class ScheduleStatus(NamedTuple):
    next_run: int | None
    error: str | None  # why the last start was refused
    last_skipped: int | None


def check_timezone(name: str) -> None:
    if name not in _timezones():
        raise Invalid(f"unknown timezone {name!r}: use an IANA name, such as 'Europe/Paris' or 'UTC'")


@cache
def _timezones() -> set[str]:
    return available_timezones() - {"localtime"}  # which would mean something else on each machine
