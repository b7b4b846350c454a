"""Work that is due or held, and the limits that hold it."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from argyll.model.definitions.connections import Connection, Workload
from argyll.model.flows.due import DueKey, Hint
from argyll.model.flows.holds import Hold
from argyll.model.flows.messages import Letter
from argyll.model.waiting.rates import Counted

LONGEST_ERROR = 1000  # characters that a due row keeps


class Front(NamedTuple):
    released: list[Hint]  # but for the rows that were released within RELEASED_MS, and not written since
    rows: int  # with those


class Raised(NamedTuple):
    """Why the transition for a due row last raised."""

    error: str
    awaits: str | None  # what could not be decrypted, if that was why


class DueStore(Protocol):
    """Commits write and delete the due rows, and take and free the slots."""

    def letter(self, flow: bytes, key: DueKey) -> Letter | None: ...

    def letters(self, rows: Collection[tuple[bytes, DueKey]]) -> dict[tuple[bytes, DueKey], Letter]:
        """Those that are unread, in one query."""

    def sweep(self, needs_worker: bool, now: int, limit: int) -> list[Hint]:
        """The oldest rows that nobody seems to be handling. Their next sweep is 5 to 60 seconds away."""

    # Held work

    def holds(self) -> list[Hold]:
        """Every hold that work waits for. The cost does not grow with the amount of work."""

    def release(self, hold: Hold, room: int) -> Front:
        """Looks at the first `room` rows of the queue, by rank, turn and age. They keep their places."""

    def promote(self, hold: Hold, count: int) -> None:
        """Gives the queue's next turns to the first work that stands behind some of a higher priority."""

    def give_turns(self, hold: Hold, count: int) -> None:
        """To the `count` oldest rows of each rank that have none, since their Flows have no tenant."""

    def slots_taken(self, step_id: str) -> Collection[int]: ...

    def paused(self) -> frozenset[str]:
        """The ids of Steps, and the subjects of Connections."""

    def set_paused(self, subject: str, paused: bool) -> None:
        """A pause lasts only while the catalog has its subject."""

    # Due rows whose transition has failed

    def record_error(self, flow: bytes, key: DueKey, error: str, awaits: str | None = None) -> None:
        """The row stays, and leaves any queue, so that it holds up no other work."""

    def errors(self, flow: bytes) -> list[Raised]:
        """Those that have been recorded for rows that the Flow is still owed."""

    def drop_orphans(self, flow: bytes) -> None:
        """Deletes the due rows of a Flow that does not exist."""


class Traffic(NamedTuple):
    """What all workers share about one Connection."""

    counted: Counted = ()
    held_until: int = 0  # by a Retry-After
    slots: frozenset[int] = frozenset()  # those that are taken


class TrafficStore(Protocol):
    """It knows each Connection that the catalog has ever had."""

    def last_version(self, connection_id: str) -> Connection: ...

    def read(self, connection_id: str) -> Traffic: ...

    def recount(self, connection_id: str, before: Counted, after: Counted) -> bool:
        """False, and nothing is written, unless the count is still `before`."""

    def hold_back(self, connection_id: str, until: int) -> None:
        """Never shortens an earlier hold."""

    def workloads(self) -> dict[str, Workload]:
        """A Connection with no work may be left out."""
