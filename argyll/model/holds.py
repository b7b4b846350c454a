"""Holds: the reasons for which work that is due may have to wait."""

from enum import StrEnum
from typing import NamedTuple

from argyll.model.calls import Action
from argyll.model.digests import digest
from argyll.model.priority import Rank
from argyll.model.steps import Step


class HoldKind(StrEnum):
    PAUSED = "paused"
    HEALTH = "health"
    SLOT = "slot"
    THREAD = "thread"


class Hold:
    """What some work of a Step waits for. Work under equal holds stands in one line.

    It is no struct, because its stored form is one text, such as "slot/charge/5".
    """

    __slots__ = ("detail", "kind", "step_id")

    def __init__(self, kind: HoldKind, step_id: str, detail: str = "") -> None:
        self.kind = kind
        self.step_id = step_id
        self.detail = detail

    @classmethod
    def for_health(cls, step_id: str, url: str) -> "Hold":
        """Named after the URL too, because a plan may have an older one than the catalog."""
        return cls(HoldKind.HEALTH, step_id, digest(url)[:16])

    @classmethod
    def for_slot(cls, step_id: str, cap: int) -> "Hold":
        return cls(HoldKind.SLOT, step_id, str(cap))

    @classmethod
    def parse(cls, text: str) -> "Hold":
        kind, *names = text.split("/")
        return cls(HoldKind(kind), *names)

    @property
    def cap(self) -> int:
        """Of a hold for a slot."""
        return int(self.detail)

    def __str__(self) -> str:
        return "/".join(filter(None, (self.kind, self.step_id, self.detail)))

    def __repr__(self) -> str:
        return f"<Hold {self}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hold) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))


class Slot(NamedTuple):
    """One of the `cap` places for a Step's invocations under way."""

    step_id: str
    number: int
    cap: int


class Work(NamedTuple):
    """An attempt that asks to begin."""

    flow_id: str
    token: str
    step: Step
    action: Action
    since: int  # when it fell due
    cap: int | None  # the max_concurrency that applies to it
    rank: Rank = Rank.NORMAL
