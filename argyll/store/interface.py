"""What the use cases need of a store. Postgres serves production, and memory the simulation."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol, TypeAlias

from argyll.model.definitions.catalog import Catalog, Edits
from argyll.model.definitions.connections import Connection, Workload
from argyll.model.definitions.feeds import FeedAddress, FeedState, ValueQuery
from argyll.model.definitions.plans import Plan
from argyll.model.definitions.triggers import Firing
from argyll.model.events import Aggregate, Event, Notice, RecordedEvent
from argyll.model.flows.due import DueKey, Hint
from argyll.model.flows.erasing import Erasure, Owing
from argyll.model.flows.holds import Hold, Work
from argyll.model.flows.messages import Letter
from argyll.model.flows.state import FlowStatus, Head
from argyll.model.flows.views import FlowQuery
from argyll.model.values.json import JsonObject
from argyll.model.waiting.rates import Counted
from argyll.model.waiting.signals import (
    Address,
    Content,
    KeptSignal,
    OpenWait,
    Pending,
    SignalRequest,
    SignalView,
    WaitQuery,
)
from argyll.store.changes import Change, DueRow, FoldedFeed
from argyll.store.forms.encryption import Keys
from argyll.store.forms.flows import StoredFlow

Choose: TypeAlias = Callable[[KeptSignal, Pending], DueRow | None]
"""Given a new signal and all that is pending with it, makes the letter for the item that gets it."""


class Revision(NamedTuple):
    """The catalog after some edits, and the events that record them."""

    catalog: Catalog
    edits: Edits
    events: list[Event]


class Listed(NamedTuple):
    head: Head
    entries: int  # that need attention, in its whole family
    retried_by: str | None


class ListedPage(NamedTuple):
    flows: list[Listed]
    next_cursor: str | None


class LockedFeeds(Protocol):
    states: list[FeedState]

    def write(self, changes: Sequence[Change], feeds: Sequence[FoldedFeed]) -> set[bytes]:
        """Returns the Flows that were still at their version. Unless all were, nothing is written."""


class SignalStore(Protocol):
    """Commits open and close the waits, and mark signals as used."""

    def accept(
        self, signal_id: str, request: SignalRequest, types: dict[str, str], choose: Choose
    ) -> DueRow | None:
        """Stores the signal, with the letter that `choose` gives, unless it is there already.

        Nothing else reads or adds to its address meanwhile. Raises Conflict if the id has other content.
        """

    def pending(self, address: Address) -> Pending:
        """First waits for any `accept` at that address to end."""

    def content(self, signal_id: str) -> Content: ...

    def find(self, signal_id: str) -> SignalView | None: ...

    def withdraw(self, signal_id: str) -> None:
        """Does nothing unless the signal is kept."""

    def waits(self, query: WaitQuery) -> list[tuple[int, OpenWait]]:
        """Oldest first, each with its cursor, and one more than the limit if there are more."""


class TriggerStore(Protocol):
    """The commit of an event adds a firing for each Trigger that matches it."""

    def take(self, limit: int, until: int) -> list[Firing]:
        """Those that have been due longest. They are due again at `until`, unless finished by then."""

    def finish(self, firing: Firing, report: DueRow | None = None) -> bool:
        """Deletes it, and owes the report in its place. False, and neither, if it was finished already."""

    def record_failure(self, trigger_id: str, error: str) -> None: ...

    def forget_error(self, trigger_id: str) -> None: ...

    def errors(self, ids: Collection[str]) -> dict[str, str]: ...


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


class Store(Protocol):
    """Any method may raise Outage, and one that reads may raise NewerFormat."""

    @property
    def encryption(self) -> Keys: ...

    @property
    def signals(self) -> SignalStore: ...

    @property
    def triggers(self) -> TriggerStore: ...

    @property
    def traffic(self) -> TrafficStore: ...

    def now(self) -> int: ...

    # The catalog

    def load_catalog(self, known: Catalog) -> Catalog:
        """`known` itself if nothing has changed since."""

    def revise_catalog(self, known: Catalog, revise: Callable[[Catalog], Revision | None]) -> Notice | None:
        """Stores what `revise` makes of the latest catalog. Every other writer waits meanwhile."""

    def save_plan(self, plan: Plan) -> None: ...

    def load_plan(self, plan_hash: str) -> Plan: ...

    # Changing Flows

    def new_flow(self, head: Head, root: bytes | None = None) -> StoredFlow:
        """One that is not written yet."""

    def load_flow(self, key: bytes, whole: bool = False) -> StoredFlow | None:
        """With `whole`, all records come at once, so that reading them can never be Stale."""

    def load_flows(self, keys: Collection[bytes]) -> dict[bytes, StoredFlow]:
        """Those that exist, in one query."""

    def reserve(self, key: bytes, now: int, until: int) -> bool:
        """Asks others to leave the Flow alone until then, or until its next commit. False if another has."""

    def write(self, changes: Sequence[Change]) -> set[bytes]:
        """Writes those whose Flows are still at their version, and returns their keys.

        Raises Stale, and writes none, if a slot, a signal or a new Flow's id has been taken meanwhile.
        """

    def lock_feeds(self, keys: Collection[FeedAddress], idle_ms: int) -> AbstractContextManager[LockedFeeds]:
        """The locks are lost if their holder leaves them idle for longer than `idle_ms`."""

    # What a transition may ask

    def letter(self, flow: bytes, key: DueKey) -> Letter | None: ...

    def feeds(self, keys: Collection[FeedAddress]) -> list[FeedState]:
        """One consistent reading of the plain Feeds, and one of the keys. A new key has the seed."""

    def keyed_values(self, feed: FeedAddress, query: ValueQuery) -> list[FeedState]:
        """In the order of their keys, and one more than the limit if there are more."""

    def forget_key(self, feed_id: str, key: str) -> None:
        """Deletes its value and events in every version of the Feed."""

    def first_in_queues(self, keys: Collection[str]) -> dict[str, str]:
        """The id of the first Flow in the queue of each of these exclusive keys that has one."""

    def recall(self, memo_key: str, now: int) -> JsonObject | None: ...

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

    def due_errors(self, flow: bytes) -> list[str]:
        """Those that have been recorded for rows that the Flow is still owed."""

    def drop_orphans(self, flow: bytes) -> None:
        """Deletes the due rows of a Flow that does not exist."""

    # Erasing

    def erase(self, erasure: Erasure) -> None:
        """Raises Stale, and erases nothing, if the root has changed or its family is owed anything."""

    def owed_to_family(self, root: bytes) -> Owing: ...

    # Reading

    def status(self, key: bytes) -> FlowStatus | None: ...

    def page(self, query: FlowQuery) -> ListedPage: ...

    def needing_attention(self, root: bytes) -> list[bytes]:
        """The children in this family that may have an entry."""

    def first_release_retries(self, flow_id: str) -> list[str]:
        """Oldest first. That release did not record them in the Flow itself."""

    def events(self, aggregate: Aggregate, first: int, limit: int | None) -> Iterable[RecordedEvent]:
        """They may be read only as they are asked for."""

    def next_sequences(self, aggregates: Collection[Aggregate]) -> dict[Aggregate, int]: ...
