"""Due rows: all that the engine still owes a Flow."""

from enum import StrEnum
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from argyll.model.flows.holds import Hold
from argyll.model.waiting.priority import Rank
from argyll.model.waiting.tenants import NO_TENANT

HINT_MS = 3000  # how long a hint has to arrive before the sweep sends another
RELEASED_MS = 1000  # how long held work that a worker has released is left to that worker

_NEAR_MS = 2000
_LOOK_AHEAD_MS = 1500  # more than the time between two sweeps


class DueKind(StrEnum):
    RESUME = "resume"  # the Flow has more to decide
    WORK = "work"  # an item's next attempt, or the deadline of the one under way
    WINDOW = "window"  # a Step stops waiting for optional inputs
    LETTER = "letter"
    DEADLINE = "deadline"  # the Flow's own `warn_after` or `timeout`


class DueKey(NamedTuple):
    """Names a due row within its Flow."""

    kind: DueKind
    subject: str = ""  # a receipt token, a Step's id or a letter's name

    @classmethod
    def work(cls, token: str) -> "DueKey":
        return cls(DueKind.WORK, token)

    @classmethod
    def parse(cls, text: str) -> "DueKey":
        kind, _, subject = text.partition("/")
        return cls(DueKind(kind), subject)

    def __str__(self) -> str:
        return f"{self.kind}/{self.subject}" if self.subject else self.kind.value


RESUME = DueKey(DueKind.RESUME)
DEADLINE = DueKey(DueKind.DEADLINE)


class Leased(Struct, frozen=True, omit_defaults=True):
    """The lease of an attempt that a runner has."""

    number: int
    silent_at: int  # unless it has been heard of
    should_stop: bool = False


class Retrying(NamedTuple):
    """Why an item's last attempt failed. Its due row has it, so that the overview reads no Flow."""

    undo: bool
    since: int
    status: int | None  # of the HTTP answer
    error: str


class DueTime(NamedTuple):
    """When a due row falls due, and where it stands among the others."""

    at: int
    needs_worker: bool  # it is work that may begin, and not a deadline or a letter
    hold: Hold | None = None
    rank: Rank = Rank.NORMAL
    connection: str | None = None  # the one that a Work Item calls through
    step_id: str = ""  # whose work it is, if any one Step's
    lease: Leased | None = None
    not_to: dict[str, int] | None = None  # as in Released
    tenant: int = NO_TENANT  # the rules leave it to the commit
    retrying: Retrying | None = None

    def is_near(self, now: int) -> bool:
        """Whether the process that commits the row also sends its hint."""
        return self.at - now < _NEAR_MS

    def first_sweep(self, now: int) -> int | None:
        if self.hold:
            return None
        return max(self.at, now) + HINT_MS if self.is_near(now) else self.at - _LOOK_AHEAD_MS

    def hint(self, flow: bytes, key: DueKey) -> "Hint":
        return Hint(flow, key, self.at, self.needs_worker, self.step_id, self.rank, self.hold, self.tenant)


class Hint(NamedTuple):
    """Word that a due row falls due. Losing one costs a delay, and repeating one costs nothing."""

    flow: bytes
    key: DueKey
    at: int
    needs_worker: bool
    step_id: str = ""  # whose work it is, if any one Step's
    rank: Rank = Rank.NORMAL
    hold: Hold | None = None  # if it comes from the front of that queue
    tenant: int = NO_TENANT


AnyHint: TypeAlias = Hint | Hold
"""A hold is word that its queue may have gained work or room."""
