"""Loading and committing Flows in Postgres."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from psycopg import Rollback

from argyll.model.definitions.feeds import FeedAddress
from argyll.model.flows.state import FlowStatus, Head
from argyll.model.values.json import JsonObject, loads
from argyll.store.changes import Change, FoldedFeed
from argyll.store.forms import flows
from argyll.store.forms.encryption import NO_KEYS, Keys
from argyll.store.forms.flows import StoredFlow
from argyll.store.interface import Store
from argyll.store.interface.flows import LockedFeeds
from argyll.store.postgres import commits, exclusive, feeds, keyed_values, writes
from argyll.store.postgres.audit import PostgresAudit
from argyll.store.postgres.batches import PostgresBatches
from argyll.store.postgres.catalog import PostgresCatalog
from argyll.store.postgres.database import Connection, Database
from argyll.store.postgres.deleting import PostgresDeleting
from argyll.store.postgres.due import PostgresDue
from argyll.store.postgres.events import PostgresEvents
from argyll.store.postgres.listing import PostgresFinding
from argyll.store.postgres.namespaces import PostgresNamespaces
from argyll.store.postgres.operations import PostgresMetrics, PostgresNodes, PostgresOverview
from argyll.store.postgres.records import read_records
from argyll.store.postgres.runners import PostgresRunners
from argyll.store.postgres.schedules import PostgresSchedules
from argyll.store.postgres.signals import PostgresSignals
from argyll.store.postgres.tokens import PostgresTokens
from argyll.store.postgres.traffic import PostgresTraffic
from argyll.store.postgres.triggers import PostgresTriggers

_ROW = "format, root, version, next_sequence, reserved_until, head, records"
_LOAD = f"SELECT {_ROW}, NULL FROM flow_state WHERE key = %s"
# The subquery hides how many keys there are. Otherwise Postgres plans anew whenever they are few.
_LOAD_MANY = f"SELECT {_ROW}, NULL FROM flow_state WHERE key = ANY((SELECT %b::bytea[])::bytea[])"
_LOAD_WHOLE = rf"""
    SELECT {_ROW}, ARRAY(SELECT name || E'\t' || body FROM record WHERE flow = key)
    FROM flow_state WHERE key = %s
"""


class PostgresStore(Store):
    def __init__(self, database: Database, encryption: Keys = NO_KEYS) -> None:
        self._database = database
        self._fetch = partial(read_records, database)
        self.encryption = encryption
        self.catalog = PostgresCatalog(database)
        self.triggers = PostgresTriggers(database, encryption)
        self.feeds = feeds.PostgresFeeds(database)
        self.events = PostgresEvents(database)
        self.signals = PostgresSignals(database, encryption)
        self.due = PostgresDue(database, encryption)
        self.traffic = PostgresTraffic(database)
        self.runners = PostgresRunners(database)
        self.finding = PostgresFinding(database)
        self.schedules = PostgresSchedules(database)
        self.deleting = PostgresDeleting(database)
        self.batches = PostgresBatches(database, encryption)
        self.nodes = PostgresNodes(database)
        self.metrics = PostgresMetrics(database)
        self.audit = PostgresAudit(database)
        self.tokens = PostgresTokens(database)
        self.overview = PostgresOverview(database)
        self.namespaces = PostgresNamespaces(database)

    def of(self, namespace: int) -> "PostgresStore":
        return PostgresStore(self._database.of(namespace), self.encryption)

    def now(self) -> int:
        return self._database.now()

    def new_flow(self, head: Head, root: bytes | None = None) -> StoredFlow:
        return StoredFlow(head, root, keys=self.encryption)

    def load_flow(self, key: bytes, whole: bool = False) -> StoredFlow | None:
        rows = self._database.rows(_LOAD_WHOLE if whole else _LOAD, [key])
        return flows.from_row(rows[0], whole, self._fetch, self.encryption) if rows else None

    def load_flows(self, keys: Collection[bytes]) -> dict[bytes, StoredFlow]:
        rows = self._database.rows(_LOAD_MANY, [list(keys)])
        found = (flows.from_row(row, False, self._fetch, self.encryption) for row in rows)
        return {stored.key: stored for stored in found}

    def reserve(self, key: bytes, now: int, until: int) -> bool:
        return bool(
            self._database.execute(
                """
                UPDATE flow_state SET reserved_until = %s, version = version + 1
                WHERE key = %s AND coalesce(reserved_until, 0) <= %s
                """,
                [until, key, now],
            )
        )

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

    def status(self, key: bytes) -> FlowStatus | None:
        rows = self._database.rows("SELECT status FROM flow_state WHERE key = %s", [key])
        return FlowStatus(rows[0][0]) if rows else None

    def first_in_queues(self, keys: Collection[str]) -> dict[str, str]:
        return exclusive.firsts(self._database, keys)

    def recall(self, memo_key: str, now: int) -> JsonObject | None:
        rows = self._database.rows(
            "SELECT outputs FROM memo WHERE key = %s AND expires_at > %s", [memo_key, now]
        )
        return loads(rows[0][0]) if rows else None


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
