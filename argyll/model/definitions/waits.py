"""The `wait` block of a Step, and the values that fill it."""

import math
import re
from collections.abc import Callable
from datetime import timedelta
from typing import TypeAlias

import msgspec
from msgspec import Struct

from argyll.model.definitions.templates import PLACEHOLDER
from argyll.model.errors import Invalid
from argyll.model.values.instants import parse_rfc3339
from argyll.model.values.json import Json, JsonObject, dumps
from argyll.model.waiting.signals import check_key, key_text

LONGEST_MS = 3653 * 86_400_000  # ten years
MOST_REMINDERS = 20

_Spell: TypeAlias = Callable[[Json], str | None]
_LAST_INSTANT = parse_rfc3339("9999-12-31T00:00:00Z")


class Remind(Struct, frozen=True):
    after: tuple[int, ...]  # milliseconds from the item's start, sorted
    goals: tuple[tuple[str, ...], ...]


class WaitFor(Struct, frozen=True, omit_defaults=True):
    duration: int | str | None = None  # `for`: milliseconds, or "{input}"
    until: str | None = None  # an RFC 3339 time, or "{input}"
    signal: str | None = None
    key: str | None = None  # with {placeholders}
    otherwise: str | None = None  # a JSON object, as compact text
    remind: Remind | None = None
    assignee: str | None = None  # a name or a group, with {placeholders}

    def ends_at(self, inputs: JsonObject, now: int) -> int | None:
        """For an item that starts now. Raises Invalid if an input is no duration or time."""
        given, read = (self.until, instant) if self.duration is None else (self.duration, duration)
        if given is None:
            return None
        name = named_input(given)
        if name is not None and name not in inputs:
            raise Invalid(f"input {name!r} has no value, so there is no time to wait for")
        value = given if name is None else inputs[name]
        try:
            return max(now, read(value)) if self.duration is None else now + read(value)
        except Invalid as error:
            raise Invalid(f"input {name!r} {error}, not {dumps(value):.100}") from None

    def filled_key(self, inputs: JsonObject, default: str, spell: _Spell = key_text) -> str:
        """Raises Invalid if the inputs make no key."""
        key = default if self.key is None else filled(self.key, inputs, "a key", spell)
        try:
            return check_key(key)
        except Invalid as error:
            raise Invalid(f"the signal's key {error}") from None

    def filled_assignee(self, inputs: JsonObject) -> str | None:
        """Raises Invalid if the inputs make none, since anyone could then answer."""
        if self.assignee is None:
            return None
        assignee = filled(self.assignee, inputs, "an assignee")
        try:
            return check_key(assignee.strip())
        except Invalid as error:
            raise Invalid(f"the assignee {error}") from None


def filled(text: str, inputs: JsonObject, what: str, spell: _Spell = key_text) -> str:
    """With a value for each placeholder. Raises Invalid if one is neither text nor a number."""

    def fill(found: re.Match[str]) -> str:
        if (spelled := spell(value := inputs.get(found[1]))) is None:
            raise Invalid(
                f"input {found[1]!r} must be text or a number to make {what}, not {dumps(value):.100}"
            )
        return spelled

    return PLACEHOLDER.sub(fill, text)


def named_input(given: Json) -> str | None:
    """The name, if this is one placeholder and nothing else."""
    found = PLACEHOLDER.fullmatch(given) if isinstance(given, str) else None
    return found[1] if found else None


def key_placeholders(key: str) -> list[str]:
    if set(PLACEHOLDER.sub("", key)) & set("{}"):
        raise Invalid("has a brace that is not part of a {placeholder}")
    return PLACEHOLDER.findall(key)


def duration(value: Json) -> int:
    if isinstance(value, str) and re.fullmatch(r"\s*[0-9]+(\.[0-9]+)?\s*", value):
        raise Invalid("must be a number of milliseconds, without quotes")
    value = _milliseconds_in(value) if isinstance(value, str) else value
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= LONGEST_MS:
        raise Invalid("must be a number of milliseconds, from 0 to ten years")
    return math.ceil(value)


def _milliseconds_in(text: str) -> float | None:
    """Of an ISO 8601 duration, the JSON form of a timedelta. Pydantic writes 365 days as a year."""
    in_days = re.sub(
        r"^P([0-9]{1,4})Y(?:([0-9]{1,4})D)?",
        lambda found: f"P{365 * int(found[1]) + int(found[2] or 0)}D",
        text,
    )
    try:
        return msgspec.convert(in_days, timedelta) / timedelta(milliseconds=1)
    except msgspec.ValidationError:
        return None


def instant(value: Json) -> int:
    return min(parse_rfc3339(value), _LAST_INSTANT)
