"""Signals, and the open waits that they pair off with. Instants are Unix milliseconds."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from argyll.model.audit import NOBODY, Actor
from argyll.model.errors import Conflict, Invalid
from argyll.model.values.digests import digest
from argyll.model.values.json import Json, JsonObject, dumps, one_spelling

USUAL_TTL = 7 * 86_400_000
LONGEST_TTL = 366 * 86_400_000
LATE_FOR = 7 * 86_400_000  # after a wait has failed, a signal for it lists its Flow

_LONGEST_KEY = 500


def key_text(value: Json) -> str | None:
    """A number stands for its digits, so that 17, 17.0 and "17" are one. None for a value that is no key."""
    if isinstance(value, str):
        return value
    return one_spelling(value) if isinstance(value, int | float) and not isinstance(value, bool) else None


def key_as_written(value: Json) -> str | None:
    """With 17.0 as "17.0". Waits and signals that 0.2 stored have such keys, and must still be met."""
    return dumps(value) if isinstance(value, float) else key_text(value)


def check_key(key: str) -> str:
    if not 1 <= len(key) <= _LONGEST_KEY:
        raise Invalid(f"must have 1 to {_LONGEST_KEY} characters, not {len(key)}")
    return key


def other_content(signal_id: str) -> Conflict:
    return Conflict(f"signal {signal_id!r} was sent with another name, key or content")


class Address(NamedTuple):
    """What a signal and a wait must share to pair off."""

    name: str
    key: str


class Content(Struct, frozen=True, omit_defaults=True):
    """What a signal does to its item. A stored form."""

    values: JsonObject = {}
    fail: str | None = None
    sender: Actor = NOBODY


class SignalRequest(Struct, frozen=True):
    address: Address
    content: Content = Content()
    id: str | None = None
    ttl: int = USUAL_TTL
    token: str | None = None  # of the only wait that may take it
    written_key: str | None = None  # by `key_as_written`, if that differs

    @property
    def fingerprint(self) -> str:
        """Equal for two requests that may share an id, whoever sends them."""
        return digest(
            self.address, replace(self.content, sender=NOBODY), *([self.token] if self.token else [])
        )


class WaitRef(NamedTuple):
    flow_id: str
    token: str


class KeptSignal(NamedTuple):
    """All that pairing needs to know of a signal."""

    id: str
    accepted_at: int
    expires_at: int
    types: dict[str, str]  # of its values, but for nulls
    token: str | None = None
    meant_for: WaitRef | None = None  # its Flow is the one to list, if no wait takes it


class OpenWait(NamedTuple):
    flow_id: str
    step_id: str
    token: str
    address: Address
    since: int
    until: int | None
    types: dict[str, str]  # that a signal's values must have
    sent_since: int = 0  # it takes no signal that was accepted before
    not_signals: tuple[str, ...] = ()  # accepted in the millisecond `sent_since`, and yet too early
    assignee: str | None = None  # with one, it takes only a signal that names its token

    @property
    def ref(self) -> WaitRef:
        return WaitRef(self.flow_id, self.token)


class EndedWait(NamedTuple):
    token: str
    address: Address
    since: int
    has_failed: bool


class Pending(NamedTuple):
    """What has yet to pair off at one address, oldest first. Both may be read as they are needed."""

    signals: Iterable[KeptSignal]
    waits: Iterable[OpenWait]


class SignalUse(NamedTuple):
    signal_id: str
    step_id: str


class SignalStatus(StrEnum):
    KEPT = "kept"
    USED = "used"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"  # never shown: only its id is remembered


class Fate(NamedTuple):
    """What can be known of a signal without its encryption key."""

    status: SignalStatus
    meant_for: WaitRef | None


class SignalView(Struct, frozen=True):
    id: str
    name: str
    key: str
    fail: str | None
    status: SignalStatus
    accepted_at: int
    expires_at: int
    flow_id: str | None
    step_id: str | None


class WaitQuery(Struct, frozen=True):
    signal: str | None = None
    key: str | None = None
    limit: int = 100
    cursor: int = 0
    assignees: tuple[str, ...] | None = None  # only the waits of these


class WaitPage(NamedTuple):
    waits: list[Any]  # each an answers.OpenWait
    next_cursor: int | None
