"""A store for one thread, with no server. It keeps the stored forms that Postgres would."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from argyll.model.definitions.feeds import FeedAddress, FeedState
from argyll.model.errors import Stale
from argyll.model.events import Aggregate
from argyll.model.flows.state import FlowStatus, Head
from argyll.model.values.json import JsonObject, loads
from argyll.store.changes import Change, FoldedFeed, Staged
from argyll.store.forms import upgrading
from argyll.store.forms.encryption import Keys, new_key
from argyll.store.forms.flows import StoredFlow
from argyll.store.forms.structs import encode
from argyll.store.interface import Store
from argyll.store.interface.flows import LockedFeeds
from argyll.store.memory.audit import MemoryAudit
from argyll.store.memory.batches import MemoryBatches
from argyll.store.memory.catalog import MemoryCatalog, MemorySchedules
from argyll.store.memory.deleting import MemoryDeleting
from argyll.store.memory.due import MemoryDue
from argyll.store.memory.exclusive import MemoryQueues
from argyll.store.memory.feeds import MemoryEvents, MemoryFeeds
from argyll.store.memory.finding import MemoryFinding
from argyll.store.memory.namespaces import MemoryNamespaces
from argyll.store.memory.operations import MemoryMetrics, MemoryNodes, MemoryOverview
from argyll.store.memory.runners import MemoryRunners
from argyll.store.memory.signals import MemorySignals
from argyll.store.memory.tokens import MemoryTokens
from argyll.store.memory.traffic import MemoryTraffic
from argyll.store.memory.triggers import MemoryTriggers


@dataclass
class FlowRow:
    root: bytes
    position: int
    version: int = 0
    head: str = ""
    records: dict[str, str] = field(default_factory=dict)
    put_off_to: int | None = None  # by retention


class MemoryStore(Store):
    """Nothing happens by itself: the caller sets `clock`, and handles the rows in `due.rows`."""

    def __init__(self, clock: int) -> None:
        self.clock = clock
        self.encryption = Keys([new_key()])
        self.flows: dict[bytes, FlowRow] = {}
        self.memos: dict[str, tuple[int, str]] = {}  # when each expires, and its outputs
        self._positions = count(1)
        self.audit: MemoryAudit = MemoryAudit(self.now)
        self.tokens = MemoryTokens(self.now, self.audit)
        self.catalog: MemoryCatalog = MemoryCatalog(self)
        self.feeds: MemoryFeeds = MemoryFeeds(self.audit)
        self.schedules: MemorySchedules = MemorySchedules(self)
        self.events: MemoryEvents = self.feeds.events
        self.deleting = MemoryDeleting(self)
        self.batches: MemoryBatches = MemoryBatches(self)
        self.nodes = MemoryNodes(self)
        self.metrics = MemoryMetrics(self)
        self.overview = MemoryOverview(self)
        self.namespaces: MemoryNamespaces = MemoryNamespaces(self)
        self.due: MemoryDue = MemoryDue(self)
        self.runners: MemoryRunners = MemoryRunners(self)
        self.finding: MemoryFinding = MemoryFinding(self)
        self.signals: MemorySignals = MemorySignals(self.now, self.due.owe)
        self.triggers: MemoryTriggers = MemoryTriggers(self)
        self.queues = MemoryQueues(self.due.owe)
        self.traffic: MemoryTraffic = MemoryTraffic(self.due)

    def of(self, namespace: int) -> "MemoryStore":
        """It has a clock of its own."""
        if namespace not in self.namespaces.stores:
            new = self.namespaces.stores[namespace] = MemoryStore(self.clock)
            new.namespaces = self.namespaces
        return self.namespaces.stores[namespace]

    def now(self) -> int:
        return self.clock

    # Changing Flows

    def new_flow(self, head: Head, root: bytes | None = None) -> StoredFlow:
        return StoredFlow(head, root, inline=False, keys=self.encryption)

    def load_flow(self, key: bytes, whole: bool = False) -> StoredFlow | None:
        if not (row := self.flows.get(key)):
            return None
        head = upgrading.head(row.head)
        fetch = partial(_fetch_from, row.version, row.records.copy()) if whole else self.fetch_records
        stored = StoredFlow(head, row.root, inline=False, fetch=fetch, keys=self.encryption)
        stored.version, stored.head_text = row.version, row.head
        stored.next_sequence = self.events.end(Aggregate("flow", head.id))
        return stored

    def load_flows(self, keys: Collection[bytes]) -> dict[bytes, StoredFlow]:
        return {key: stored for key in keys if (stored := self.load_flow(key))}

    def fetch_records(self, key: bytes, names: list[str]) -> tuple[int, list[str | None]]:
        row = self.flows.get(key) or FlowRow(key, 0)
        return _fetch_from(row.version, row.records, key, names)

    def reserve(self, key: bytes, now: int, until: int) -> bool:
        """It lasts no time, because this clock stands still while someone waits."""
        if row := self.flows.get(key):
            row.version += 1
        return row is not None

    def write(self, changes: Sequence[Change]) -> set[bytes]:
        winners = [change for change in changes if self._is_current(change)]
        new = [relative.flow.key for change in winners for relative in change.relatives]
        new += [change.flow.key for change in winners if not change.flow.version]
        if len(set(new)) < len(new) or any(key in self.flows for key in new):
            raise Stale
        if not (self.due.allow(winners) and self.signals.allow(winners)):
            raise Stale
        for change in winners:
            self._write(change)
        return {change.flow.key for change in winners}

    @contextmanager
    def lock_feeds(self, keys: Collection[FeedAddress], idle_ms: int) -> Iterator[LockedFeeds]:
        yield _LockedFeeds(self.feeds.read(keys), self._write_folded)

    def _write_folded(self, changes: Sequence[Change], feeds: Sequence[FoldedFeed]) -> set[bytes]:
        if len(current := {each.flow.key for each in changes if self._is_current(each)}) == len(changes):
            self.write(changes)
            for feed in feeds:
                self.feeds.write(feed, changes[-1].now)
        return current

    def _is_current(self, change: Change) -> bool:
        if row := self.flows.get(change.flow.key):
            return row.version == change.flow.version
        is_new = not change.flow.version and change.revision == self.catalog.latest.revision
        return is_new and change.flow.head.plan in self.catalog.plans and self.queues.allow(change)

    def _write(self, change: Change) -> None:
        for flow, records in (Staged(change.flow, change.records), *change.relatives):
            row = self.flows.setdefault(flow.key, FlowRow(flow.root, next(self._positions)))
            row.version, row.head = row.version + 1, flow.head_text
            row.records.update(records)
            row.put_off_to = None if row.put_off_to is None else 0
        self.events.append(Aggregate("flow", change.flow.head.id), change.events, change.now)
        self.audit.add(change.effects.deeds)
        self.due.write(change)
        self.finding.write(change)
        self.signals.write(change)
        self.triggers.write(change)
        self.queues.write(change)
        self.memos.update(
            (memo.key, (memo.expires_at, encode(memo.outputs))) for memo in change.effects.memos
        )

    # What a transition may ask

    def first_in_queues(self, keys: Collection[str]) -> dict[str, str]:
        return self.queues.firsts(keys)

    def recall(self, memo_key: str, now: int) -> JsonObject | None:
        expires_at, outputs = self.memos.get(memo_key, (0, ""))
        return loads(outputs) if expires_at > now else None

    def status(self, key: bytes) -> FlowStatus | None:
        return self.head(key).listed_status if key in self.flows else None

    # For its chapters

    def head(self, key: bytes) -> Head:
        return upgrading.head(self.flows[key].head)

    def roots(self) -> list[Head]:
        """Oldest first."""
        return [self.head(key) for key, row in self.flows.items() if key == row.root]


def _fetch_from(
    version: int, records: dict[str, str], key: bytes, names: list[str]
) -> tuple[int, list[str | None]]:
    return version, [records.get(name) for name in names]


@dataclass
class _LockedFeeds:
    states: list[FeedState]
    _write: Callable[[Sequence[Change], Sequence[FoldedFeed]], set[bytes]]

    def write(self, changes: Sequence[Change], feeds: Sequence[FoldedFeed]) -> set[bytes]:
        return self._write(changes, feeds)
