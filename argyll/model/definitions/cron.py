"""Cron lines as people write them, turned into the form that cronsim reads."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from cronsim import CronSim, CronSimError

from argyll.model.errors import Invalid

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
