"""Runners, their heartbeats, and the work that waits for them."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from argyll.model.flows.due import Hint
from argyll.model.flows.holds import Hold


class Seen(NamedTuple):
    """A runner, as of its last request."""

    id: str
    steps: tuple[str, ...] | None  # sorted. None leaves those that are stored
    holding: int
    last_seen: int
    live_until: int


class Heartbeat(NamedTuple):
    leases: tuple[int, ...]  # by their numbers, sorted
    until: int  # when they fall silent


class Offered(NamedTuple):
    hints: list[Hint]
    more: set[Hold]  # the queues that have more for these runners


LISTENING_GAP_MS = 3000  # web says each second that it listens, so a longer gap was an outage


class Listening(NamedTuple):
    """The latest stretch of time with no outage of web."""

    since: int
    until: int


class RunnerStore(Protocol):
    """What it writes does not wait for the disk, since the next request says it again."""

    def hear(self, seen: Sequence[Seen], beats: Sequence[Heartbeat], held: Collection[int]) -> set[int]:
        """Returns those of the `held` leases that have ended or should stop. No runner is seen twice."""

    def offer(self, rooms: Mapping[Hold, int], most: int, runners: Collection[str]) -> Offered:
        """Releases the front of each queue, as `DueStore.release` does. The queues take turns, in order.

        It passes over work that was released within RELEASED_MS, or that none of the runners may be offered.
        A compensation needs none of its queue's room.
        """

    def is_heard(self, lease: int) -> bool: ...

    def note_listening(self) -> None: ...

    def listening(self) -> Listening | None:
        """None if no web process has ever noted it."""

    def silent(self, limit: int) -> list[Hint]:
        """The attempts whose leases have fallen silent. It also forgets old heartbeats and runners."""

    def live(self) -> list[Seen]:
        """In the order of their ids."""
