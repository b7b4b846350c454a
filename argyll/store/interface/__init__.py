"""What the engine may ask of a store.

A `Store` is one namespace's. It loads and commits Flows. All else is in its chapters, such as
`store.signals`. A chapter is a protocol here, with a class of the same name in each store, such as
`PostgresSignals` and `MemorySignals`.
Instants are Unix milliseconds by the store's clock, and a Flow is named by its `flow_key`.
"""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from argyll.model.definitions.feeds import FeedAddress
from argyll.model.flows.state import FlowStatus, Head
from argyll.model.values.json import JsonObject
from argyll.store.changes import Change
from argyll.store.forms.encryption import Keys
from argyll.store.forms.flows import StoredFlow
from argyll.store.interface.batches import BatchStore
from argyll.store.interface.definitions import CatalogStore, ScheduleStore, TriggerStore
from argyll.store.interface.deleting import DeletingStore
from argyll.store.interface.due import DueStore, TrafficStore
from argyll.store.interface.finding import FindingStore
from argyll.store.interface.flows import EventStore, FeedStore, LockedFeeds, SignalStore
from argyll.store.interface.namespaces import NamespaceStore
from argyll.store.interface.operations import AuditStore, MetricStore, NodeStore, OverviewStore
from argyll.store.interface.runners import RunnerStore
from argyll.store.interface.tokens import TokenStore


class Store(Protocol):
    """Any method may raise Outage, and one that reads may raise NewerFormat."""

    encryption: Keys
    catalog: CatalogStore
    triggers: TriggerStore
    feeds: FeedStore
    events: EventStore
    signals: SignalStore
    due: DueStore
    traffic: TrafficStore
    runners: RunnerStore
    finding: FindingStore
    schedules: ScheduleStore
    deleting: DeletingStore
    batches: BatchStore
    nodes: NodeStore
    metrics: MetricStore
    overview: OverviewStore
    namespaces: NamespaceStore
    audit: AuditStore
    tokens: TokenStore

    def of(self, namespace: int) -> "Store":
        """That of the namespace with this number. Making it asks nothing of a database."""

    def now(self) -> int: ...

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

    def status(self, key: bytes) -> FlowStatus | None: ...

    def first_in_queues(self, keys: Collection[str]) -> dict[str, str]:
        """The id of the first Flow in the queue of each of these exclusive keys that has one."""

    def recall(self, memo_key: str, now: int) -> JsonObject | None: ...
