"""The catalog, how far its schedules have ticked, and what its Triggers owe."""

from collections.abc import Callable, Collection
from typing import NamedTuple, Protocol

from argyll.model.definitions.catalog import Catalog, Edits
from argyll.model.definitions.plans import Plan
from argyll.model.definitions.schedules import Schedule
from argyll.model.definitions.triggers import Firing
from argyll.model.events import Event, Notice
from argyll.store.changes import DueRow


class Revision(NamedTuple):
    """The catalog after some edits, and the events that record them."""

    catalog: Catalog
    edits: Edits
    events: list[Event]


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


class ScheduleStore(Protocol):
    """A catalog write has a schedule tick from then on. Nothing is recorded for an earlier revision."""

    def due(self, now: int) -> list[Ticks]:
        """Those that have been due longest come first."""

    def find(self, ids: Collection[str]) -> list[Ticks]: ...

    def record_start(self, schedule: Schedule, revision: int, tick: int) -> None:
        """It outranks what a process that looked a moment earlier has recorded for the same tick."""

    def record_miss(self, schedule: Schedule, revision: int, tick: int, error: str | None = None) -> None:
        """A tick whose start was refused, or with no error was skipped. Only a later tick's is news."""


class TriggerStore(Protocol):
    """The commit of an event adds a firing for each Trigger that matches it."""

    def take(self, limit: int, until: int) -> list[Firing]:
        """Those that have been due longest. They are due again at `until`, unless finished by then."""

    def finish(self, firing: Firing, report: DueRow | None = None) -> bool:
        """Deletes it, and owes the report in its place. False, and neither, if it was finished already."""

    def record_failure(self, trigger_id: str, error: str) -> None:
        """The metrics count it too."""

    def forget_error(self, trigger_id: str) -> None: ...

    def errors(self, ids: Collection[str]) -> dict[str, str]: ...
