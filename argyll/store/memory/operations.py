"""Nodes, metrics and the overview, for the store in memory."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING

from argyll.model.events import CLUSTER, Notice, flow_key
from argyll.model.flows.due import Retrying
from argyll.model.flows.failures import Code
from argyll.model.flows.state import Head
from argyll.model.operations.health import Finding
from argyll.store.interface.operations import (
    FLOWS_NAMED,
    SILENCE_MS,
    Census,
    Failures,
    Gauges,
    Report,
    Retries,
    Series,
    Totals,
    Waiting,
)

if TYPE_CHECKING:
    from argyll.store.memory.store import MemoryStore


class MemoryNodes:
    def __init__(self, store: "MemoryStore") -> None:
        self._store = store
        self._reports: dict[str, Report] = {}
        self._beats: dict[str, int] = {}

    def report(self, node_id: str, now: int, beat_seen: bool) -> bool:
        known = self._reports.get(node_id)
        self._reports[node_id] = Report(now, known.findings if known else {})
        if beat_seen:
            self._beats[node_id] = now
        return known is not None

    def save(self, node_id: str, found: Mapping[str, Finding], gone: Collection[str]) -> Notice | None:
        findings = self._reports[node_id].findings
        for id in findings.keys() & gone:
            del findings[id]
        stored = {id: each.health.status for id, each in findings.items()}
        changes = [
            found[id].event(node_id, id) for id in sorted(found) if found[id].health.status != stored.get(id)
        ]
        findings.update(found)
        return self._store.events.append(CLUSTER, changes, self._store.clock) if changes else None

    def live(self, step_ids: Collection[str]) -> dict[str, Report]:
        return {
            node_id: Report(last_seen, {id: each for id, each in findings.items() if id in step_ids})
            for node_id, (last_seen, findings) in sorted(self._reports.items())
            if last_seen > self._store.clock - SILENCE_MS
        }

    def census(self) -> Census:
        return Census(len(self.live(())), max(self._beats.values(), default=None))

    def check_takes_writes(self) -> None:
        """Memory always does."""

    def remove(self, node_id: str) -> None:
        self._reports.pop(node_id, None)
        self._beats.pop(node_id, None)

    def remove_silent(self, since: int) -> None:
        for node_id in [id for id, report in self._reports.items() if report.last_seen < since]:
            self.remove(node_id)


class MemoryMetrics:
    def __init__(self, store: "MemoryStore") -> None:
        self._store = store
        self._totals: Counter[Series] = Counter()

    def add(self, counts: Mapping[Series, int]) -> None:
        self._totals.update(counts)

    def totals(self) -> Counter[Series]:
        return self._totals.copy()

    def gauges(self) -> Gauges:
        store = self._store
        due = [entry.owed for entry in store.due.rows.values()]
        since = [owed.at for owed in due if not owed.hold] + [
            each.at for each in store.triggers.owed.values()
        ]
        return Gauges(
            store.clock - min([store.clock, *since]),
            len(store.due.raised.keys() & store.due.rows),
            Counter(owed.hold.kind for owed in due if owed.hold),
            Counter(store.finding.attention.values()),
            len(store.signals.open_waits),
            store.signals.count_kept(),
            max(map(len, store.queues.waiting()), default=0),
            sum(head.is_overdue for head in store.roots()),
        )


class MemoryOverview:
    def __init__(self, store: "MemoryStore") -> None:
        self._store = store

    def totals(self, most: int) -> Totals:
        store = self._store
        active = sum(head.deactivated_at is None for head in store.roots())
        attention = len({flow_id.partition(":")[0] for flow_id, _ in store.finding.attention})
        counts = (
            active,
            attention,
            len(store.signals.open_waits),
            sum(head.is_overdue for head in store.roots()),
        )
        return Totals(*(min(count, most) for count in counts))

    def starts(self, since: int, stride: int, most: int) -> dict[tuple[int, str], int]:
        newest = [head for head in self._store.roots() if head.created_at >= since][-most:]
        return Counter((head.created_at // stride * stride, _outcome(head)) for head in newest)

    def failures(self, since: int, most: int) -> list[Failures]:
        ends = (head.end for head in self._store.roots() if not head.retried_by)
        failed = [(end.at, end.failure) for end in ends if end and end.failure and end.at >= since]
        counted = sorted((each for each in failed if each[1].code is not Code.CANCELLED), key=itemgetter(0))
        groups: dict[object, Failures] = {}
        for at, cause in counted[-most:]:
            alike = cause.innermost_step, cause.code, cause.status
            groups[alike] = Failures(groups[alike].size + 1 if alike in groups else 1, at, cause)
        return list(groups.values())

    def retrying(self, most: int) -> list[Retries]:
        due = self._store.due.rows.items()
        rows = ((owed.step_id, owed.retrying, flow) for (flow, _), (owed, _) in due if owed.retrying)
        groups: dict[object, list[tuple[str, Retrying, bytes]]] = defaultdict(list)
        for step_id, last, flow in sorted(islice(rows, most), key=lambda row: row[1].since):
            groups[step_id, last.undo, last.status].append((step_id, last, flow))
        return [
            Retries(items, group[-1][1])
            for group in groups.values()
            for items in self._grouped(((step_id, last.since, flow) for step_id, last, flow in group), most)
        ]

    def rolling_back(self, most: int) -> Waiting | None:
        heads = (head for head in self._store.roots() if head.failure and head.deactivated_at is None)
        rows = (("", head.end.at, flow_key(head.id)) for head in heads if head.end)
        return next(iter(self._grouped(rows, most)), None)

    def held(self, most: int) -> list[Waiting]:
        rows = self._store.due.rows.items()
        return self._grouped(
            ((str(each.owed.hold), each.owed.at, flow) for (flow, _), each in rows if each.owed.hold), most
        )

    def overdue(self, before: int, most: int) -> list[Waiting]:
        due = self._store.due
        rows = (
            (owed.step_id, owed.at, flow)
            for (flow, _), (owed, _) in due.rows.items()
            if owed.step_id and owed.needs_worker and not owed.hold and owed.at < before
        )
        return self._grouped(rows, most)

    def behind_keys(self, most: int) -> list[Waiting]:
        queued = {flow_id for queue in self._store.queues.waiting() for flow_id in queue}
        heads = (head for head in self._store.roots() if head.id in queued)
        return self._grouped((("", head.created_at, flow_key(head.id)) for head in heads), most)

    def _grouped(self, rows: Iterable[tuple[str, int, bytes]], most: int) -> list[Waiting]:
        groups: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for name, at, flow in sorted(islice(rows, most), key=lambda row: row[1]):
            groups[name].append((at, self._store.head(flow).id))
        return [
            Waiting(name, len(group), group[0][0], list(dict.fromkeys(id for _, id in group[:FLOWS_NAMED])))
            for name, group in groups.items()
        ]


def _outcome(head: Head) -> str:
    if head.failure:
        return "cancelled" if head.code is Code.CANCELLED else "failed"
    return head.listed_status
