"""A store for one thread, with no server. It keeps the stored forms that Postgres would."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.connections import subject_of
from argyll.model.definitions.feeds import FeedAddress, FeedState, ValueQuery
from argyll.model.definitions.plans import Plan
from argyll.model.errors import Stale
from argyll.model.events import CATALOG, Aggregate, Event, Notice, RecordedEvent, flow_key
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.due import DueKey, Hint, Owed
from argyll.model.flows.erasing import Erasure, Owing
from argyll.model.flows.holds import Hold, Work
from argyll.model.flows.messages import Letter
from argyll.model.flows.state import FlowStatus, Head
from argyll.model.flows.views import FlowQuery
from argyll.model.values.json import JsonObject, loads
from argyll.model.waiting.priority import Rank
from argyll.store.changes import Change, DueRow, FoldedFeed, Staged
from argyll.store.forms import letters
from argyll.store.forms.encryption import Keys, new_key
from argyll.store.forms.flows import StoredFlow
from argyll.store.forms.structs import decode, encode
from argyll.store.interface import Listed, ListedPage, LockedFeeds, Revision
from argyll.store.memory.exclusive import MemoryQueues
from argyll.store.memory.signals import MemorySignals
from argyll.store.memory.traffic import MemoryTraffic
from argyll.store.memory.triggers import MemoryTriggers


@dataclass
class FlowRow:
    root: bytes
    version: int = 0
    head: str = ""
    records: dict[str, str] = field(default_factory=dict)


class DueEntry(NamedTuple):
    owed: Owed
    letter: str | None


class MemoryStore:
    """Nothing happens by itself: the caller sets `clock`, and handles the rows in `due`."""

    def __init__(self, clock: int) -> None:
        self.clock = clock
        self.encryption = Keys([new_key()])
        self.catalog = Catalog()
        self.flows: dict[bytes, FlowRow] = {}
        self.due: dict[tuple[bytes, DueKey], DueEntry] = {}
        self.errors: dict[tuple[bytes, DueKey], str] = {}  # why a row's transition last raised
        self.slots: set[tuple[str, int]] = set()
        self.memos: dict[str, tuple[int, str]] = {}  # when each expires, and its outputs
        self.attention: dict[tuple[str, str], AttentionKind] = {}  # by Flow id and token
        self._paused: frozenset[str] = frozenset()
        self.signals = MemorySignals(self.now, self._owe)
        self.triggers = MemoryTriggers(self.now, self._owe)
        self.queues = MemoryQueues(self._owe)
        self.traffic = MemoryTraffic(lambda: (owed for owed, _ in self.due.values()), self._held, self.slots)
        self._plans: dict[str, Plan] = {}
        self._feeds: dict[FeedAddress, FeedState] = {}
        self._events: dict[Aggregate, list[tuple[int, Event]]] = defaultdict(list)

    def now(self) -> int:
        return self.clock

    # The catalog

    def load_catalog(self, known: Catalog) -> Catalog:
        return self.catalog

    def revise_catalog(self, known: Catalog, revise: Callable[[Catalog], Revision | None]) -> Notice | None:
        if not (revision := revise(self.catalog)):
            return None
        self.set_catalog(revision.catalog)
        return self._append(CATALOG, revision.events, self.clock)

    def set_catalog(self, catalog: Catalog) -> None:
        for id, trigger in self.catalog.triggers.items():
            if catalog.triggers.get(id) != trigger:
                self.triggers.forget_error(id)
        self.catalog = catalog
        self._paused = self._paused.intersection([*catalog.steps, *map(subject_of, catalog.connections)])
        self.traffic.versions |= catalog.connections
        for feed in catalog.feeds.values():
            state = self._feeds.get(feed.address())
            if not state or not state.next_sequence:  # seeds that round to the same float share a version
                since = state.updated_at if state else self.clock
                self._feeds[feed.address()] = FeedState(
                    feed.id, feed.version, loads(feed.seed), since, 0, bool(feed.key)
                )

    def save_plan(self, plan: Plan) -> None:
        self._plans[plan.hash] = plan
        for child in plan.children.values():
            self.save_plan(child)

    def load_plan(self, plan_hash: str) -> Plan:
        return self._plans[plan_hash]

    # Changing Flows

    def new_flow(self, head: Head, root: bytes | None = None) -> StoredFlow:
        return StoredFlow(head, root, inline=False, keys=self.encryption)

    def load_flow(self, key: bytes, whole: bool = False) -> StoredFlow | None:
        if not (row := self.flows.get(key)):
            return None
        head = decode(row.head, Head)
        stored = StoredFlow(head, row.root, inline=False, fetch=self.fetch_records, keys=self.encryption)
        stored.version, stored.head_text = row.version, row.head
        stored.next_sequence = len(self._events[Aggregate("flow", head.id)])
        return stored

    def load_flows(self, keys: Collection[bytes]) -> dict[bytes, StoredFlow]:
        return {key: stored for key in keys if (stored := self.load_flow(key))}

    def fetch_records(self, key: bytes, names: list[str]) -> tuple[int, list[str | None]]:
        row = self.flows[key]
        return row.version, [row.records.get(name) for name in names]

    def reserve(self, key: bytes, now: int, until: int) -> bool:
        return True  # there is no other thread to ask

    def write(self, changes: Sequence[Change]) -> set[bytes]:
        winners = [change for change in changes if self._is_current(change)]
        slots = [(slot.step_id, slot.number) for change in winners for slot in change.effects.slots_taken]
        new_flows = (relative.flow.key for change in winners for relative in change.relatives)
        if len(set(slots) - self.slots) < len(slots) or any(key in self.flows for key in new_flows):
            raise Stale
        if not self.signals.allow(winners):
            raise Stale
        self.slots.update(slots)
        for change in winners:
            self._write(change)
        return {change.flow.key for change in winners}

    @contextmanager
    def lock_feeds(self, keys: Collection[FeedAddress], idle_ms: int) -> Iterator[LockedFeeds]:
        yield _LockedFeeds(self.feeds(keys), self._write_folded)

    def _write_folded(self, changes: Sequence[Change], feeds: Sequence[FoldedFeed]) -> set[bytes]:
        if len(current := {each.flow.key for each in changes if self._is_current(each)}) == len(changes):
            self.write(changes)
            for state, events in feeds:
                self._feeds[state.address] = state
                self._append(state.address.aggregate, events, self.clock)
        return current

    def _is_current(self, change: Change) -> bool:
        if row := self.flows.get(change.flow.key):
            return row.version == change.flow.version
        is_new = not change.flow.version and change.revision == self.catalog.revision
        return is_new and self.queues.allow(change)

    def _write(self, change: Change) -> None:
        for flow, records in (Staged(change.flow, change.records), *change.relatives):
            row = self.flows.setdefault(flow.key, FlowRow(flow.root))
            row.version, row.head = row.version + 1, flow.head_text
            row.records.update(records)
        self._append(Aggregate("flow", change.flow.head.id), change.events, change.now)
        for key in change.settled():
            self.due.pop((change.flow.key, key), None)
        due_rows = list(change.due_rows())
        assert len({row[:2] for row in due_rows}) == len(due_rows), "Postgres can't write one row twice"
        for due_row in due_rows:
            self.due[due_row.flow, due_row.key] = DueEntry(due_row.owed, letters.text_of(due_row, change))
            self.errors.pop(due_row[:2], None)
        self.signals.write(change)
        self.triggers.write(change, self.catalog.triggers.values())
        self.queues.write(change)
        for item, kind in change.effects.attention.items():
            if kind:
                self.attention[item] = kind
            else:
                self.attention.pop(item, None)
        for slot in change.effects.slots_freed:
            self.slots.remove((slot.step_id, slot.number))
        self.memos.update(
            (memo.key, (memo.expires_at, encode(memo.outputs))) for memo in change.effects.memos
        )

    def _owe(self, row: DueRow) -> None:
        owed, before = row.owed, self.due.get((row.flow, row.key))
        if before and (before.owed.rank, before.owed.at) == (Rank.PROMOTED, owed.at):
            owed = owed._replace(rank=Rank.PROMOTED)
        self.due[row.flow, row.key] = DueEntry(owed, encode(row.letter) if row.letter else None)

    def _append(self, aggregate: Aggregate, events: list[Event], now: int) -> Notice:
        log = self._events[aggregate]
        log += [(now, event) for event in events]
        return Notice(aggregate, len(log) - len(events), len(log))

    # What a transition may ask

    def letter(self, flow: bytes, key: DueKey) -> Letter | None:
        entry = self.due.get((flow, key))
        return letters.read(entry.letter, flow, self.encryption) if entry and entry.letter else None

    def feeds(self, keys: Collection[FeedAddress]) -> list[FeedState]:
        return [state for each in sorted(keys) if (state := self._feeds.get(each) or self._new_key(each))]

    def _new_key(self, address: FeedAddress) -> FeedState | None:
        seed = self._feeds.get(address._replace(key=""))
        return replace(seed, key=address.key, next_sequence=0) if seed and seed.keyed else None

    def keyed_values(self, feed: FeedAddress, query: ValueQuery) -> list[FeedState]:
        own = (each for each in self._feeds if each[:2] == feed[:2] and each.key.startswith(query.prefix))
        return self.feeds(sorted(each for each in own if each.key > query.after)[: query.limit + 1])

    def forget_key(self, feed_id: str, key: str) -> None:
        for address in [each for each in self._feeds if (each.id, each.key) == (feed_id, key)]:
            del self._feeds[address], self._events[address.aggregate]

    def first_in_queues(self, keys: Collection[str]) -> dict[str, str]:
        return self.queues.firsts(keys)

    def recall(self, memo_key: str, now: int) -> JsonObject | None:
        expires_at, outputs = self.memos.get(memo_key, (0, ""))
        return loads(outputs) if expires_at > now else None

    def free_slot(self, work: Work, cap: int, unusable: Collection[int]) -> int | None:
        line, row = (
            self._line(Hold.for_slot(work.step.id, cap)),
            (flow_key(work.flow_id), DueKey.work(work.token)),
        )
        own = next((place for place in line if place[2:] == row), (work.rank, work.since, *row))
        ahead = sum(place < own for place in line)
        free = self._free_slots(work.step.id, cap)
        return min(set(free).difference(unusable), default=None) if len(free) > ahead else None

    def next_for_slots(self, hold: Hold) -> list[Hint]:
        return self._held(hold)[: len(self._free_slots(hold.step_id, hold.cap))]

    def _held(self, hold: Hold) -> list[Hint]:
        return [Hint(flow, key, at, True, hold.step_id, rank) for rank, at, flow, key in self._line(hold)]

    def _free_slots(self, step_id: str, cap: int) -> list[int]:
        taken = {number for holder, number in self.slots if holder == step_id}
        return [number for number in range(cap) if number not in taken][: max(cap - len(taken), 0)]

    def _line(self, hold: Hold) -> list[tuple[Rank, int, bytes, DueKey]]:
        held = ((place, owed) for place, (owed, _) in self.due.items() if owed.hold)
        return sorted((owed.rank, owed.at, *place) for place, owed in held if owed.hold == hold)

    # Holds

    def paused(self) -> frozenset[str]:
        return self._paused

    def set_paused(self, subject: str, paused: bool) -> None:
        self._paused = self._paused | {subject} if paused else self._paused - {subject}

    def promote(self, hold: Hold, count: int) -> None:
        line = [place for place in self._line(hold) if place[0] >= Rank.HIGH]
        for _, flow, key in sorted(place[1:] for place in line if place[0] > line[0][0])[:count]:
            owed, letter = self.due[flow, key]
            self.due[flow, key] = DueEntry(owed._replace(rank=Rank.PROMOTED), letter)

    def release(self, hold: Hold, limit: int) -> list[Hint]:
        line = self._line(hold)[:limit]
        for _, _, flow, key in line:
            self._end_hold(flow, key)
        return [Hint(flow, key, at, True, hold.step_id, rank) for rank, at, flow, key in line]

    # Due rows whose transition has failed

    def record_error(self, flow: bytes, key: DueKey, error: str) -> None:
        if (flow, key) in self.due:
            self.errors[flow, key] = error
            self._end_hold(flow, key)

    def due_errors(self, flow: bytes) -> list[str]:
        return [error for place, error in self.errors.items() if place[0] == flow and place in self.due]

    def drop_orphans(self, flow: bytes) -> None:
        if flow not in self.flows:
            for place in [place for place in self.due if place[0] == flow]:
                del self.due[place]

    def _end_hold(self, flow: bytes, key: DueKey) -> None:
        owed, letter = self.due[flow, key]
        self.due[flow, key] = DueEntry(owed._replace(hold=None), letter)

    # Erasing

    def erase(self, erasure: Erasure) -> None:
        root = flow_key(erasure.flow_id)
        if self.flows[root].version != erasure.version or any(self.owed_to_family(root)):
            raise Stale
        for key in [key for key, row in self.flows.items() if row.root == root]:
            flow_id = decode(self.flows.pop(key).head, Head).id
            self._events.pop(Aggregate("flow", flow_id), None)
            self.signals.erase_used_by(flow_id)
        for memo_key in erasure.memo_keys:
            self.memos.pop(memo_key, None)
        for log in erasure.feeds:
            self._events[log] = [(at, erasure.without_values(event)) for at, event in self._events[log]]

    def owed_to_family(self, root: bytes) -> Owing:
        due = [(flow, key) for flow, key in self.due if flow in self.flows and self.flows[flow].root == root]
        return Owing(due, [firing for firing in self.triggers.owed if flow_key(firing.flow_id) == root])

    # Reading

    def status(self, key: bytes) -> FlowStatus | None:
        return decode(self.flows[key].head, Head).listed_status if key in self.flows else None

    def page(self, query: FlowQuery) -> ListedPage:
        roots = [decode(row.head, Head) for key, row in self.flows.items() if key == row.root]
        entries = Counter(flow_id.partition(":")[0] for flow_id, _ in self.attention)
        earlier = enumerate(roots[: int(query.cursor or len(roots))])
        found = [(place, head) for place, head in earlier if self._matches(head, entries[head.id], query)][
            ::-1
        ]
        shown = found[: query.limit]
        listed = [Listed(head, entries[head.id], head.retried_by) for _, head in shown]
        return ListedPage(listed, str(shown[-1][0]) if len(found) > len(shown) else None)

    def _matches(self, head: Head, entries: int, query: FlowQuery) -> bool:
        return (
            head.id.startswith(query.id_prefix)
            and set(query.tags) <= set(head.all_tags)
            and head.listed_status in (query.statuses or FlowStatus)
            and (not query.goals or not set(query.goals).isdisjoint(self._plans[head.plan].all_goals))
            and query.failed_step in (None, *head.failed_steps)
            and (query.since is None or query.since <= head.created_at)
            and (query.until is None or head.created_at < query.until)
            and query.attention in (None, entries > 0)
            and query.retried in (None, head.retried_by is not None)
        )

    def needing_attention(self, root: bytes) -> list[bytes]:
        keys = dict.fromkeys(flow_key(flow_id) for flow_id, _ in self.attention)
        return [key for key in keys if key != root and self.flows[key].root == root]

    def first_release_retries(self, flow_id: str) -> list[str]:
        return []

    def events(self, aggregate: Aggregate, first: int, limit: int | None) -> list[RecordedEvent]:
        shared = {"flow_id": aggregate.id} if aggregate.kind == "flow" else {}
        return [
            RecordedEvent(aggregate, sequence, at, kind.value, shared | loads(encode(data)))
            for sequence, (at, (kind, data)) in enumerate(self._events[aggregate][first:][:limit], first)
        ]

    def next_sequences(self, aggregates: Collection[Aggregate]) -> dict[Aggregate, int]:
        return {aggregate: len(self._events[aggregate]) for aggregate in aggregates}


@dataclass
class _LockedFeeds:
    states: list[FeedState]
    _write: Callable[[Sequence[Change], Sequence[FoldedFeed]], set[bytes]]

    def write(self, changes: Sequence[Change], feeds: Sequence[FoldedFeed]) -> set[bytes]:
        return self._write(changes, feeds)
