"""Due rows: all that the engine still owes a Flow."""

from enum import StrEnum
from typing import NamedTuple

from argyll.model.flows.holds import Hold
from argyll.model.waiting.priority import Rank


class DueKind(StrEnum):
    RESUME = "resume"  # the Flow has more to decide
    WORK = "work"  # an item's next attempt, or the deadline of the one under way
    WINDOW = "window"  # a Step stops waiting for optional inputs
    LETTER = "letter"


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


class Owed(NamedTuple):
    """What a due row says."""

    at: int
    needs_worker: bool  # it is work that may begin, and not a deadline or a letter
    hold: Hold | None = None
    rank: Rank = Rank.NORMAL
    connection: str | None = None  # the one that a Work Item calls through


class Hint(NamedTuple):
    """Word that a due row falls due. Losing one costs a delay, and repeating one costs nothing."""

    flow: bytes
    key: DueKey
    at: int
    needs_worker: bool
    step_id: str = ""  # whose work it is, if any one Step's
    rank: Rank = Rank.NORMAL
