"""Holds: the reasons for which work that is due may have to wait."""

from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from argyll.model.definitions.connections import connection_in, subject_of
from argyll.model.definitions.steps import Step
from argyll.model.values.digests import digest


class HoldKind(StrEnum):
    """In the order in which work passes their gates."""

    PAUSED = "paused"
    HEALTH = "health"
    SLOT = "slot"
    RUNNER = "runner"
    CONNECTION = "connection"
    THREAD = "thread"


_ONE_QUEUE = (HoldKind.CONNECTION, HoldKind.RUNNER)  # whichever limit holds the work


class Limit(StrEnum):
    """What held some work of a Connection when it last asked."""

    RATE = "rate"  # or a Retry-After
    SLOT = "slot"


class Hold:
    """What some work of a Step waits for. Work under equal holds is one queue.

    It is no struct, because its stored form is one text, such as "slot/charge/5".
    A Connection's holds have its subject (`subject_of`) in place of a Step's id.
    """

    __slots__ = ("_key", "detail", "kind", "step_id")

    def __init__(self, kind: HoldKind, step_id: str, detail: str = "") -> None:
        self.kind = kind
        self.step_id = step_id
        self.detail = detail
        self._key = kind, step_id, detail

    @classmethod
    def for_health(cls, step_id: str, url: str) -> "Hold":
        """Named after the URL too, because a plan may have an older one than the catalog."""
        return cls(HoldKind.HEALTH, step_id, digest(url)[:16])

    @classmethod
    def for_slot(cls, step_id: str, cap: int) -> "Hold":
        return cls(HoldKind.SLOT, step_id, str(cap))

    @classmethod
    def for_connection(cls, connection_id: str, limit: Limit | None = None) -> "Hold":
        return cls(HoldKind.CONNECTION, subject_of(connection_id), limit or "")

    @classmethod
    def waiting_for(cls, freed: "Slot") -> "Hold | None":
        if connection_id := connection_in(freed.step_id):
            return cls.for_connection(connection_id)
        return cls.for_slot(freed.step_id, freed.cap) if freed.cap else None

    @classmethod
    def parse(cls, text: str) -> "Hold":
        kind, *names = text.split("/")
        return cls(HoldKind(kind), *names)

    @property
    def cap(self) -> int:
        """Of a hold for a slot."""
        return int(self.detail)

    @property
    def connection(self) -> str | None:
        """The Connection that holds the work, if it is not the Step."""
        return connection_in(self.step_id)

    @property
    def reason(self) -> str:
        """As users read it."""
        return str((self.kind in _ONE_QUEUE and self.detail) or self.kind)

    @property
    def queue(self) -> "Hold":
        """What the due row names."""
        return Hold(self.kind, self.step_id) if self.kind in _ONE_QUEUE else self

    def __str__(self) -> str:
        return "/".join(filter(None, (self.kind, self.step_id, self.detail)))

    def __repr__(self) -> str:
        return f"<Hold {self}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hold) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


class Slot(NamedTuple):
    """One of the `cap` places for a Step's invocations under way, or for a Connection's calls."""

    step_id: str  # or the Connection's subject
    number: int
    cap: int  # of a freed slot, 0 if no Step's queue waits for it


class Seat(NamedTuple):
    """Room that a runner has for one attempt."""

    runner: str


class Place(NamedTuple):
    """The room that gates have set aside for one attempt. It lasts while the claim is in doubt or renewed."""

    claim: str
    token: str


class Work(NamedTuple):
    """An attempt that asks to begin."""

    token: str
    step: Step
    cap: int | None  # the max_concurrency that applies to it
    not_to: Collection[str] = ()  # the runners that have released it lately
    size: int = 0  # of what a runner would be sent, in bytes
