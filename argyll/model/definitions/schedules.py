"""Schedules, and the ticks of their cron lines. Instants are Unix milliseconds.

A line is taken as people write it, and turned into the form that cronsim reads.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from cronsim import CronSim, CronSimError
from msgspec import Struct
from msgspec.structs import replace

from argyll.model.definitions.plans import FlowRequest
from argyll.model.errors import Invalid
from argyll.model.values.times import is_zone, zone

_FIELDS = "minute, hour, day of month, month and day of week"
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WORD = re.compile(r"[a-z]{3,}")
_RANGE = re.compile(r"([0-9]{1,2})-([0-9]{1,2})(?:/0?([1-9][0-9]?))?")


class Overlap(StrEnum):
    """What becomes of a tick that comes while the schedule's last Flow is active."""

    ALLOW = "allow"
    SKIP = "skip"
    QUEUE = "queue"


class Missed(NamedTuple):
    """Ticks that were missed and not run. A backfill takes the two times as they are."""

    ticks: int
    since: int
    until: int

    def with_those(self, others: "Missed | None") -> "Missed":
        if not others:
            return self
        return Missed(self.ticks + others.ticks, min(self.since, others.since), max(self.until, others.until))


class Schedule(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """When the clocks change, a fixed time of day still ticks once: at its first occurrence if it
    comes twice, and at the end of the gap if it never comes. Other lines follow the wall clock."""

    id: str
    cron: str
    timezone: str = "UTC"
    flow: FlowRequest
    paused: bool = False
    overlap: Overlap = Overlap.ALLOW
    tick_input: str | None = None

    @property
    def tag(self) -> str:
        return f"schedule:{self.id}"

    def request(self, tick: int) -> FlowRequest:
        """Unless its Flows may overlap, their tag is also an exclusive key, which retries keep."""
        flow = self.flow
        if self.tick_input:
            time = datetime.fromtimestamp(tick // 1000, zone(self.timezone)).isoformat()
            flow = replace(flow, init=flow.init | {self.tick_input: [time]})
        keys = flow.exclusive if self.overlap is Overlap.ALLOW else tuple(sorted({*flow.exclusive, self.tag}))
        return replace(flow, tags=tuple(sorted({*flow.tags, self.tag})), exclusive=keys)

    def next_run(self, now: int) -> int | None:
        return None if self.paused else self.next_tick(now)

    def next_tick(self, after: int) -> int | None:
        """The first tick later than `after`, or None if the line has no more."""
        # In a repeated hour cronsim can offer a time's first occurrence, which is already past.
        return next((tick for tick in self._ticks(after) if tick > after), None)

    def ticks(self, after: int, until: int) -> Iterator[int]:
        """Those later than `after`, up to and with `until`."""
        for tick in self._ticks(after):
            if tick > until:
                return
            if tick > after:
                yield (after := tick)

    def missed(self, ticks: Sequence[int], now: int) -> Missed:
        """Its `until` is the next tick, unless that is in the future, which a backfill refuses."""
        until = min(self.next_tick(ticks[-1]) or now, max(now, ticks[-1] + 1))
        return Missed(len(ticks), ticks[0], until)

    def take_over(self, old: "Schedule | None", last_tick: int, now: int) -> tuple[int, Missed | None]:
        """When it replaces `old`: the time from which it ticks, and any due ticks that this leaves out."""
        if not old or old.paused or not (due := list(old.ticks(last_tick, now))):
            return now, None
        if self.tick_input and not self.paused and (self.cron, self.timezone) == (old.cron, old.timezone):
            return last_tick, None
        return now, old.missed(due, now)

    def flow_id(self, tick: int) -> str:
        return f"{self.id}-{datetime.fromtimestamp(tick // 1000, UTC):%Y%m%dT%H%MZ}"

    def _ticks(self, start: int) -> Iterator[int]:
        moment = datetime.fromtimestamp(start // 1000, zone(self.timezone))
        return (int(tick.timestamp()) * 1000 for tick in CronSim(plain_cron(self.cron), moment))


class ScheduleStatus(NamedTuple):
    next_run: int | None
    error: str | None = None  # why the last start was refused
    last_skipped: int | None = None
    missed: Missed | None = None
    behind_since: int | None = None  # a tick that is long due, and has been neither run nor counted as missed


def check_timezone(name: str) -> None:
    if not is_zone(name):
        raise Invalid(f"unknown timezone {name!r}: use an IANA name, such as 'Europe/Paris' or 'UTC'")


def check_cron(line: str) -> None:
    if line.lstrip().startswith("@") and line.strip().lower() not in _NICKNAMES:
        raise Invalid(f"the cron line {line!r} is not one of the nicknames {', '.join(_NICKNAMES)}")
    if "TZ=" in line.upper():
        raise Invalid(f"the cron line {line!r} can't name a timezone: give that in the field timezone")
    if len(plain_cron(line).split()) != 5:
        raise Invalid(f"the cron line {line!r} must have five fields: {_FIELDS}")
    try:
        next(CronSim(plain_cron(line), datetime(2000, 1, 1, tzinfo=UTC)))
    except (CronSimError, ValueError) as error:
        raise Invalid(f"the cron line {line!r} is not valid: {str(error).lower()}") from None
    except StopIteration:
        raise Invalid(f"the cron line {line!r} names a day that never comes") from None


def plain_cron(line: str) -> str:
    """Leaves what it does not understand as it is, for cronsim to refuse."""
    line = line.strip().lower()
    match _NICKNAMES.get(line, line).split():
        case [minute, hour, day, month, weekday]:
            day, weekday = ("*" if each == "?" else each for each in (day, weekday))
            hour = _unwrapped(hour, range(24))
            month = _unwrapped(_numbered(month, _MONTHS, first=1), range(1, 13))
            weekday = _unwrapped(_numbered(weekday, _DAYS, first=0), range(7), highest=7)
            return f"{minute} {hour} {day} {month} {weekday}"
    return line


def _numbered(field: str, names: Sequence[str], first: int) -> str:
    """Takes a name in full, or cut to three letters or more."""

    def number(word: re.Match[str]) -> str:
        return next((str(n) for n, name in enumerate(names, first) if name.startswith(word[0])), word[0])

    return _WORD.sub(number, field)


def _unwrapped(field: str, cycle: range, highest: int = 0) -> str:
    """Lists the values of each range that runs past the end of its cycle, such as Friday to Monday."""

    def listed(term: str) -> str:
        if not (found := _RANGE.fullmatch(term)):
            return term
        start, end, step = int(found[1]), int(found[2]), int(found[3] or 1)
        if not cycle[0] <= end < start <= max(highest, cycle[-1]):
            return term
        values = [*range(start, cycle.stop), *range(cycle.start, end + 1)]
        return ",".join(map(str, values[::step]))

    return ",".join(map(listed, field.split(",")))
