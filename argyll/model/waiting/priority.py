"""Priority: the order of the work that stands in one line."""

import threading
from collections import Counter
from enum import IntEnum, StrEnum

ONE_TURN_IN = 10  # goes to lower work


class Priority(StrEnum):
    HIGH = "high"
    NORMAL = "normal"
    LOW = "low"


class Rank(IntEnum):
    """The lower number goes first, and among equals the older work. The numbers are stored."""

    COMPENSATION = 0
    PROMOTED = 1  # lower work whose turn has come
    HIGH = 2
    NORMAL = 3
    LOW = 4

    @classmethod
    def of(cls, priority: Priority) -> "Rank":
        return _RANKS[priority]


_RANKS = {each: Rank[each.name] for each in Priority}


class Turns:
    """Counts the turns that one process gives in each line. If each gives a tenth, so do all together."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._given: Counter[str] = Counter()

    def for_lower_work(self, line: str, turns: int) -> int:
        """How many of the line's next turns go to lower work."""
        with self._lock:
            theirs, self._given[line] = divmod(self._given[line] + turns, ONE_TURN_IN)
        return theirs
