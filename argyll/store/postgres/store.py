"""The store of production. Its SQL is in the modules beside this one."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from psycopg import Rollback

from argyll.model.definitions.catalog import Catalog, Kind
from argyll.model.definitions.connections import subject_of
from argyll.model.definitions.feeds import Feed, FeedAddress, FeedState, ValueQuery
from argyll.model.definitions.plans import Plan
from argyll.model.definitions.schedules import Schedule
from argyll.model.events import CATALOG, Aggregate, Notice, RecordedEvent
from argyll.model.flows.due import DueKey, Hint
from argyll.model.flows.erasing import Erasure, Owing
from argyll.model.flows.holds import Hold, Work
from argyll.model.flows.messages import Letter
from argyll.model.flows.state import FlowStatus, Head
from argyll.model.flows.views import FlowQuery
from argyll.model.values.json import JsonObject
from argyll.store.changes import Change, FoldedFeed
from argyll.store.forms import flows
from argyll.store.forms.encryption import NO_KEYS, Keys
from argyll.store.forms.flows import StoredFlow
from argyll.store.interface import ListedPage, LockedFeeds, Revision
from argyll.store.postgres import (
    catalog,
    commits,
    due,
    erasing,
    events,
    exclusive,
    feeds,
    keyed_values,
    labels,
    listing,
    memos,
    plans,
    recovery,
    schedules,
    slots,
    traffic,
    triggers,
    writes,
)
from argyll.store.postgres.database import Connection, Database
from argyll.store.postgres.signals import PostgresSignals

_CATALOG_IDLE_MS = 60_000  # a new selector is tried on every Step while the transaction waits


class PostgresStore:
    def __init__(self, database: Database, encryption: Keys = NO_KEYS) -> None:
        self._database = database
        self.encryption = encryption
        self.signals = PostgresSignals(database, encryption)
        self.triggers = triggers.PostgresTriggers(database)
        self.traffic = traffic.PostgresTraffic(database)

    def now(self) -> int:
        return self._database.now()

    def load_catalog(self, known: Catalog) -> Catalog:
        with self._database.connection() as connection:
            return catalog.load(connection, known)

    def revise_catalog(self, known: Catalog, revise: Callable[[Catalog], Revision | None]) -> Notice | None:
        with self._database.transaction(_CATALOG_IDLE_MS) as connection:
            catalog.lock(connection)
            revision = revise(catalog.load(connection, known))
            return _save(connection, revision) if revision else None

    def save_plan(self, plan: Plan) -> None:
        plans.store(self._database, plan)

    def load_plan(self, plan_hash: str) -> Plan:
        return plans.load(self._database, plan_hash)

    def new_flow(self, head: Head, root: bytes | None = None) -> StoredFlow:
        return StoredFlow(head, root, keys=self.encryption)

    def load_flow(self, key: bytes, whole: bool = False) -> StoredFlow | None:
        return flows.load(self._database, self.encryption, key, whole)

    def load_flows(self, keys: Collection[bytes]) -> dict[bytes, StoredFlow]:
        return flows.load_many(self._database, self.encryption, keys)

    def reserve(self, key: bytes, now: int, until: int) -> bool:
        return flows.reserve(self._database, key, now, until)

    def write(self, changes: Sequence[Change]) -> set[bytes]:
        rows = writes.rows_of(changes)
        with self._database.connection() as connection:
            return commits.execute(connection, changes, rows)

    @contextmanager
    def lock_feeds(self, keys: Collection[FeedAddress], idle_ms: int) -> Iterator[LockedFeeds]:
        with self._database.transaction(idle_ms) as connection:
            yield (locked := _LockedFeeds(connection, keys))
            if not locked.all_won:
                raise Rollback

    def letter(self, flow: bytes, key: DueKey) -> Letter | None:
        return due.letter(self._database, self.encryption, flow, key)

    def feeds(self, keys: Collection[FeedAddress]) -> list[FeedState]:
        return feeds.read(self._database, keys)

    def keyed_values(self, feed: FeedAddress, query: ValueQuery) -> list[FeedState]:
        return keyed_values.page(self._database, feed, query)

    def forget_key(self, feed_id: str, key: str) -> None:
        keyed_values.forget(self._database, feed_id, key)

    def first_in_queues(self, keys: Collection[str]) -> dict[str, str]:
        return exclusive.firsts(self._database, keys)

    def recall(self, memo_key: str, now: int) -> JsonObject | None:
        return memos.recall(self._database, memo_key, now)

    def free_slot(self, work: Work, cap: int, unusable: Collection[int]) -> int | None:
        return slots.find_free(self._database, work, cap, unusable)

    def next_for_slots(self, hold: Hold) -> list[Hint]:
        return slots.next_in_line(self._database, hold)

    def paused(self) -> frozenset[str]:
        return recovery.paused(self._database)

    def set_paused(self, subject: str, paused: bool) -> None:
        if paused:
            recovery.pause(self._database, subject)
        else:
            with self._database.connection() as connection:
                recovery.resume(connection, subject)

    def promote(self, hold: Hold, count: int) -> None:
        due.promote(self._database, hold, count)

    def release(self, hold: Hold, limit: int) -> list[Hint]:
        return due.release(self._database, hold, self.now(), limit)

    def record_error(self, flow: bytes, key: DueKey, error: str) -> None:
        due.record_error(self._database, flow, key, error, self.now())

    def due_errors(self, flow: bytes) -> list[str]:
        return due.errors(self._database, flow)

    def drop_orphans(self, flow: bytes) -> None:
        due.drop_orphans(self._database, flow)

    def erase(self, erasure: Erasure) -> None:
        erasing.erase(self._database, erasure)

    def owed_to_family(self, root: bytes) -> Owing:
        return erasing.owed(self._database, root)

    def status(self, key: bytes) -> FlowStatus | None:
        return listing.status(self._database, key)

    def page(self, query: FlowQuery) -> ListedPage:
        return listing.page(self._database, query)

    def needing_attention(self, root: bytes) -> list[bytes]:
        return recovery.needing_attention(self._database, root)

    def first_release_retries(self, flow_id: str) -> list[str]:
        return labels.first_release_retries(self._database, flow_id)

    def events(self, aggregate: Aggregate, first: int, limit: int | None) -> Iterable[RecordedEvent]:
        return events.each(self._database, aggregate, first, limit)

    def next_sequences(self, aggregates: Collection[Aggregate]) -> dict[Aggregate, int]:
        return events.next_sequences(self._database, aggregates)


class _LockedFeeds:
    def __init__(self, connection: Connection, keys: Collection[FeedAddress]) -> None:
        self.states = feeds.lock(connection, keys)
        self.all_won = False
        self._connection = connection

    def write(self, changes: Sequence[Change], feeds: Sequence[FoldedFeed]) -> set[bytes]:
        won = commits.execute(self._connection, changes, writes.rows_of(changes, feeds))
        self.all_won = len(won) == len(changes)
        new = {state.address for state in self.states if state.key and not state.next_sequence}
        keyed_values.drop(self._connection, new.difference(each.state.address for each in feeds))
        return won


def _save(connection: Connection, revision: Revision) -> Notice:
    after = revision.catalog
    catalog.save(connection, after, revision.edits)
    for ref, definition in revision.edits.items():
        if isinstance(definition, Feed):
            feeds.seed(connection, definition, after.updated_at)
        elif isinstance(definition, Schedule):
            schedules.reset(connection, definition, after.revision, after.updated_at)
        elif ref.kind is Kind.SCHEDULE:
            schedules.forget(connection, ref.id)
        elif ref.kind is Kind.TRIGGER:
            triggers.revise(connection, ref.id, after.triggers.get(ref.id))
        elif ref.kind is Kind.CONNECTION and definition:
            traffic.keep_version(connection, after.connections[ref.id])
        elif ref.kind is Kind.CONNECTION:
            recovery.resume(connection, subject_of(ref.id))
        elif ref.kind is Kind.STEP and definition is None:
            recovery.resume(connection, ref.id)
    return events.append(connection, CATALOG, revision.events, after.updated_at)
