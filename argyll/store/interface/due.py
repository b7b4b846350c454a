"""Work that is due or held, and the limits that hold it."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from argyll.model.definitions.connections import Connection, Workload
from argyll.model.flows.due import DueKey, Hint
from argyll.model.flows.holds import Hold, Work
from argyll.model.flows.messages import Letter
from argyll.model.waiting.rates import Counted


class DueStore(Protocol):
    """Commits write and delete the due rows, and take and free the slots."""

    def letter(self, flow: bytes, key: DueKey) -> Letter | None: ...

    def free_slot(self, work: Work, cap: int, unusable: Collection[int]) -> int | None:
        """A slot that nobody holds, and that is not owed to work which is ahead in line."""

    def next_for_slots(self, hold: Hold) -> list[Hint]:
        """As much of the held work as there are free slots. It keeps its place until it has claimed one."""

    # Holds

    def paused(self) -> frozenset[str]:
        """The ids of Steps, and the subjects of Connections."""

    def set_paused(self, subject: str, paused: bool) -> None: ...

    def promote(self, hold: Hold, count: int) -> None:
        """Gives the line's next turns to the oldest work that stands behind some of a higher priority."""

    def release(self, hold: Hold, limit: int) -> list[Hint]:
        """Lets the work that has been held longest ask again."""

    # Due rows whose transition has failed

    def record_error(self, flow: bytes, key: DueKey, error: str) -> None:
        """The row stays, and leaves any line, so that it holds up no other work."""

    def errors(self, flow: bytes) -> list[str]:
        """Those that have been recorded for rows that the Flow is still owed."""

    def drop_orphans(self, flow: bytes) -> None:
        """Deletes the due rows of a Flow that does not exist."""


class Traffic(NamedTuple):
    """What all workers share about one Connection."""

    counted: Counted = ()
    held_until: int = 0  # by a Retry-After
    slots: frozenset[int] = frozenset()  # those that are taken
    has_line: bool = False


class TrafficStore(Protocol):
    """It knows each Connection that the catalog has ever had."""

    def last_version(self, connection_id: str) -> Connection: ...

    def read(self, connection_id: str) -> Traffic: ...

    def first_in_line(self, connection_id: str, limit: int) -> list[Hint]:
        """The work keeps its place until it is claimed."""

    def recount(self, connection_id: str, before: Counted, after: Counted) -> bool:
        """False, and nothing is written, unless the count is still `before`."""

    def hold_back(self, connection_id: str, until: int) -> None:
        """Never shortens an earlier hold."""

    def workloads(self) -> dict[str, Workload]:
        """A Connection with no work may be left out."""
