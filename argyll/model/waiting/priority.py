"""Priority: the order of the work in one queue."""

from enum import IntEnum, StrEnum

_ONE_TURN_IN = 10  # goes to lower work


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
    """Counts the turns that one worker gives in one queue. If each gives a tenth, so do all together."""

    def __init__(self) -> None:
        self._next = 1

    def count(self, given: int) -> int:
        """Returns how many of the next turns now go to lower work."""
        theirs, self._next = divmod(self._next + given, _ONE_TURN_IN)
        return theirs
