"""The catalog, how far its schedules have ticked, and what its Triggers owe."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from argyll.model.audit import Deed
from argyll.model.definitions.catalog import Catalog, Edits, Ref
from argyll.model.definitions.plans import Plan
from argyll.model.definitions.schedules import Missed, Schedule
from argyll.model.definitions.triggers import (
    FailedTrigger,
    Fired,
    Firing,
    OutboxRow,
    Refused,
    TriggerInput,
    TriggerStatus,
)
from argyll.model.events import Event, Notice
from argyll.store.changes import DueRow


class Revision(NamedTuple):
    """The catalog after some edits, and the events that record them."""

    catalog: Catalog
    edits: Edits
    events: list[Event]
    marks: Collection[Ref] = ()  # whose owners have changed
    deeds: Sequence[Deed] = ()


class CatalogStore(Protocol):
    def load(self, known: Catalog) -> Catalog:
        """`known` itself if nothing has changed since."""

    def revise(self, known: Catalog, revise: Callable[[Catalog], Revision | None]) -> Notice | None:
        """Stores what `revise` makes of the latest catalog. Every other writer waits meanwhile."""

    def save_plan(self, plan: Plan) -> None: ...

    def load_plan(self, plan_hash: str) -> Plan: ...


class Ticks(NamedTuple):
    """How far a schedule has ticked."""

    id: str
    revision: int  # of the catalog that last wrote the schedule
    last_tick: int  # or when it was written: no tick up to this will run
    last_flow: str | None = None
    last_skipped: int | None = None
    error: str | None = None  # why the last start was refused
    missed: Missed | None = None


class ScheduleStore(Protocol):
    """A catalog write goes by `Schedule.take_over`. Nothing is recorded for an earlier revision."""

    def due(self, now: int) -> list[Ticks]:
        """Those that have been due longest come first."""

    def find(self, ids: Collection[str]) -> list[Ticks]: ...

    def record_start(self, schedule: Schedule, revision: int, tick: int) -> None:
        """It outranks what a process that looked a moment earlier has recorded for the same tick."""

    def record_miss(self, schedule: Schedule, revision: int, tick: int, error: str | None = None) -> None:
        """A tick whose start was refused, or with no error was skipped. Only a later tick's is news."""

    def add_missed(self, schedule: Schedule, revision: int, missed: Missed, error: str | None = None) -> bool:
        """Counts them in the metrics too. False, and nothing is written, if any has been recorded before."""

    def clear_missed(self, id: str, since: int, until: int) -> None:
        """Provided that they all lie between these times."""


class TriggerStore(Protocol):
    """The commit of an event adds a firing for each Trigger that matches it and is not in its Flow's chain.

    A Trigger's last error goes when it is changed. Its failures and refusals go when it is deleted.
    """

    def owing(self) -> list[str]:
        """The Triggers that have a firing due, longest first. The cost does not grow with the firings."""

    def take(self, trigger_id: str, limit: int, until: int) -> list[Firing]:
        """Those that have been due longest. They are due again at `until`, unless finished by then."""

    def put_back(self, firings: Collection[Firing]) -> None:
        """They are due again at once, in their old places."""

    def finish(self, firings: Collection[Firing]) -> None: ...

    def finish_with(self, firing: Firing, report: DueRow) -> bool:
        """Deletes it, and owes the report in its place. False, and neither, if it was finished already."""

    def effects(self, ids: Collection[str]) -> dict[str, Fired]:
        """The Flows and signals that have these ids. A signal with a `token` counts only once it is used."""

    # What has failed

    def record_success(self, trigger_id: str, ids: Collection[str]) -> None:
        """Ends the Trigger's last error, and the failures that are kept under these ids."""

    def record_failure(self, trigger_id: str, id: str, error: str) -> None:
        """As the Trigger's last error, as that of the failure if it is kept, and in the metrics."""

    def keep(
        self, trigger_id: str, given: TriggerInput, error: str, most: int, firing: Firing | None = None
    ) -> bool:
        """It replaces what is kept under the same id, and is encrypted if there is a key.

        False if `most` others are kept, the Trigger has been deleted, or the firing has been finished.
        """

    def failures(self, trigger_id: str, after: int, limit: int) -> list[tuple[int, FailedTrigger]]:
        """Oldest first, each with its cursor."""

    def kept(self, trigger_id: str, id: str) -> TriggerInput | None: ...

    def delete_failures(self, before: int) -> bool:
        """A batch of those that were kept before then, and that do not last. True if more may be."""

    def add_refused(self, refused: Mapping[str, Refused]) -> None: ...

    def statuses(self, ids: Collection[str]) -> dict[str, TriggerStatus]: ...

    # Outboxes

    def lease(self, trigger_id: str, reader: str, until: int) -> bool:
        """Lets that reader have the Trigger's outbox until then. False while another has it."""

    def record_trouble(self, trigger_id: str, trouble: str | None) -> bool:
        """It is shown in place of the last error of a Trigger that has had a lease. True if it is news."""


class OutboxTable(Protocol):
    """An application's outbox, which is in neither store. Reading and deleting may raise OutboxTrouble."""

    def read(self, limit: int, most_bytes: int, without: Collection[str]) -> list[OutboxRow]:
        """The oldest rows but for those ids, and no more once they hold `most_bytes`."""

    def delete(self, ids: Collection[str]) -> list[str]:
        """Returns those that it could delete."""
