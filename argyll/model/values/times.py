"""Times as text, time zones, and the calendar arithmetic that scripts may do. Nothing here reads a clock.

A Lua process loads this file by its path, so it imports nothing of Argyll. Every refusal is a ValueError that
completes a sentence such as "the time ...", and quotes nothing, since a value may be sensitive.
"""

import re
from calendar import monthrange
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo, available_timezones

EPOCH = datetime.fromtimestamp(0, UTC)
MILLISECOND = timedelta(milliseconds=1)

_LONGEST_TEXT = 200
_NO_TIME = "must be an RFC 3339 time with its offset, such as 2027-01-31T09:00:00Z"
# RFC 9557: a zone and then tags may follow in brackets. One that begins with ! must not be ignored.
_TIME = re.compile(r"([^\[]+)(?:\[(!?)([^\[\]=!]+)\])?(?:\[[\w-]+=[\w-]+\]|\[!u-ca=(?:iso8601|gregory)\])*")
_LEAP_SECOND = re.compile(r"(?<=[T ]\d\d:\d\d:)60")
_DURATION = re.compile(
    r"([-+]?)P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?"
    r"(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?"
)


@cache
def _packaged_zones() -> frozenset[str]:
    return frozenset((files("tzdata") / "zones").read_text("utf-8").split())


@cache
def _every_zone() -> set[str]:
    return available_timezones() - {"localtime"}  # which would mean something else on each machine


def is_zone(name: str) -> bool:
    return name in _packaged_zones() or name in _every_zone()


@cache
def zone(name: str) -> ZoneInfo:
    """From the `tzdata` package if it has the zone. `ZoneInfo` prefers the system's, which are often old."""
    if name in _packaged_zones():
        with (files("tzdata") / "zoneinfo" / name).open("rb") as rules:
            return ZoneInfo.from_file(rules, name)
    return ZoneInfo(name)


def read(text: object) -> tuple[datetime, str | None]:
    """The time at its own offset, which alone decides the instant, and the zone in its brackets."""
    found = isinstance(text, str) and len(text) <= _LONGEST_TEXT and _TIME.fullmatch(text)
    if not found:
        raise ValueError(_NO_TIME)
    plain, leaps = _LEAP_SECOND.subn("59", found[1].upper())
    try:
        moment = datetime.fromisoformat(plain) + timedelta(seconds=leaps)
        if moment.tzinfo is None:
            raise ValueError(_NO_TIME)
        name = found[3]
        agrees = not found[2] or _agrees(moment, plain, name)
    except (ValueError, OverflowError):
        raise ValueError(_NO_TIME) from None
    if not agrees:
        raise ValueError("must have the offset of the zone that it marks with !")
    return moment, name


def _agrees(moment: datetime, plain: str, name: str) -> bool:
    if is_zone(name):
        return plain.endswith("Z") or moment.astimezone(zone(name)).utcoffset() == moment.utcoffset()
    return name[0] in "+-" and plain.endswith(("Z", name))


# The functions of scripts. Each takes a time as text or as Unix milliseconds.


def parse_time(time: object) -> int:
    return (_moment(time, None) - EPOCH) // MILLISECOND


def format_time(time: object, zone_name: object = None) -> str:
    return _written(_moment(time, "UTC" if zone_name is None else zone_name))


def shift_time(time: object, by: object, zone_name: object = None) -> str:
    """Years, months, weeks and days move the calendar and keep the time of day. The rest is time elapsed."""
    moment = _moment(time, zone_name)
    try:
        months, days, elapsed = _amounts(by)
        if months or days:
            year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
            if not 1 <= year <= 9999:
                raise OverflowError
            day = min(moment.day, monthrange(year, month + 1)[1])
            moment = moment.replace(year, month + 1, day) + timedelta(days)
        return _written((moment.astimezone(UTC) + elapsed).astimezone(moment.tzinfo))
    except OverflowError:
        raise ValueError("the result must be in the years 1 to 9999") from None


def _amounts(by: object) -> tuple[int, int, timedelta]:
    if isinstance(by, int | float) and not isinstance(by, bool) and by == by:
        return 0, 0, timedelta(milliseconds=by)
    if not (found := isinstance(by, str) and len(by) <= _LONGEST_TEXT and _DURATION.fullmatch(by)):
        raise ValueError('the shift must be milliseconds, or an ISO 8601 duration such as "-P3D" or "PT2H"')
    sign = -1 if found[1] == "-" else 1
    years, months, weeks, days, hours, minutes = (int(each) for each in found.groups("0")[1:7])
    elapsed = timedelta(hours=hours, minutes=minutes, seconds=float(found[8] or 0))
    return sign * (12 * years + months), sign * (7 * weeks + days), sign * elapsed


def _moment(time: object, zone_name: object) -> datetime:
    """In the zone named, or else in the one in its brackets, or else at its own offset."""
    if zone_name is not None and not (isinstance(zone_name, str) and is_zone(zone_name)):
        raise ValueError('the zone must be an IANA name, such as "Europe/Paris"')
    try:
        if isinstance(time, int | float) and not isinstance(time, bool) and time == time:
            moment, own = EPOCH + timedelta(milliseconds=time), None
        else:
            moment, own = read(time)
        name = zone_name or own
        place: tzinfo | None = zone(name) if isinstance(name, str) and is_zone(name) else moment.tzinfo
        return moment.astimezone(place)
    except ValueError as error:
        raise ValueError(f"the time {error}") from None
    except OverflowError:
        raise ValueError("the time must be in the years 1 to 9999") from None


def _written(moment: datetime) -> str:
    if (moment.utcoffset() or timedelta()).seconds % 60:  # as before standard time; RFC 3339 can't say it
        moment = moment.astimezone(UTC)
    precision = "milliseconds" if moment.microsecond >= 1000 else "seconds"
    return moment.isoformat(timespec=precision).replace("+00:00", "Z")
