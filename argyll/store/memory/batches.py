"""Batches, for the store in memory."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING

from msgspec.structs import replace

from argyll.model.events import flow_key
from argyll.model.flows.batches import Batch, BatchFlow, Outcomes, Progress
from argyll.model.flows.state import FlowStatus, Head
from argyll.model.values.json import JsonObject

if TYPE_CHECKING:
    from argyll.store.memory.store import MemoryStore


@dataclass
class _Row:
    position: int
    batch: Batch
    options: JsonObject
    flows: list[BatchFlow]


class MemoryBatches:
    def __init__(self, store: "MemoryStore") -> None:
        self._store = store
        self._rows: dict[str, _Row] = {}
        self._positions = count(1)

    def add(self, batch: Batch, options: JsonObject, flows: Sequence[BatchFlow]) -> bool:
        if batch.id in self._rows:
            return False
        self._rows[batch.id] = _Row(next(self._positions), batch, options, list(flows))
        self._store.audit.record_change()
        return True

    def find(self, id: str) -> Batch | None:
        return self._rows[id].batch if id in self._rows else None

    def options(self, id: str) -> JsonObject | None:
        return row.options if (row := self._rows.get(id)) and row.batch.ended_at is None else None

    def save(self, batch: Batch, flow: BatchFlow | None = None) -> bool:
        if not (row := self._rows.get(batch.id)) or row.batch.version != batch.version - 1:
            return False
        row.batch = replace(batch, filter=row.batch.filter)
        if flow:
            row.flows[flow.place] = flow
        self._store.audit.record_change()
        return True

    def listed(self, limit: int, before: int | None) -> list[tuple[int, Batch]]:
        rows = reversed(self._rows.values())
        return [(row.position, row.batch) for row in rows if before is None or row.position < before][:limit]

    def flows(self, id: str, first: int, limit: int) -> list[BatchFlow]:
        return self._flows(id)[first : first + limit]

    def refusals(self, id: str, limit: int) -> list[BatchFlow]:
        return [each for each in self._flows(id) if each.status is Progress.REFUSED][:limit]

    def outcomes(self, id: str) -> Outcomes:
        return Outcomes(**Counter(filter(None, map(self._outcome, self._flows(id)))))

    def due(self) -> dict[str, int]:
        return {id: at for id, row in self._rows.items() if (at := row.batch.due_at) is not None}

    def is_audited(self, deed_id: str) -> bool:
        return self._store.audit.has(deed_id)

    def delete_ended(self, before: int) -> bool:
        for id, row in self._rows.items():
            if row.batch.ended_at is not None and row.batch.ended_at < before:
                del self._rows[id]
                return True
        return False

    def has_acted_on(self, id: str, head: Head) -> bool:
        wanted = head.id, head.created_at, Progress.DONE
        return any((each.flow_id, each.created_at, each.status) == wanted for each in self._flows(id))

    def erase_about(self, flow_id: str) -> None:
        for row in self._rows.values():
            for each in row.flows:
                if each.flow_id == flow_id:
                    row.batch, row.flows[each.place] = (
                        replace(row.batch, filter=None),
                        replace(each, error=None),
                    )

    def _flows(self, id: str) -> list[BatchFlow]:
        return self._rows[id].flows if id in self._rows else []

    def _outcome(self, flow: BatchFlow) -> str | None:
        store, key = self._store, flow_key(flow.retry_id or flow.flow_id)
        status = store.status(key)
        if flow.retry_id:
            return status and status.value
        if flow.other_entries is None or not status or store.head(key).created_at != flow.created_at:
            return None
        heads = [
            store.head(flow_key(flow_id))
            for flow_id, token in store.finding.attention
            if flow_id.partition(":")[0] == flow.flow_id and token not in flow.other_entries
        ]
        if status is FlowStatus.ACTIVE or any(head.busy_steps for head in heads):
            return "active"
        return "failed" if heads else "completed"
