"""Exclusive keys. Each has a queue of Flows, and a Flow holds its keys once it is first in all of theirs."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

MOST_KEYS = 100
LONGEST_KEY = 500


class OnConflict(StrEnum):
    QUEUE = "queue"
    REJECT = "reject"


class KeyMove(Enum):
    JOIN = auto()  # the end of each key's queue
    JOIN_IF_FREE = auto()  # the same, but the Flow is not stored unless those queues are empty
    TAKE = auto()
    LEAVE = auto()  # whether it held the keys or still waited


class KeyChange(NamedTuple):
    """What one commit does with all the keys of one Flow."""

    move: KeyMove
    keys: tuple[str, ...]
