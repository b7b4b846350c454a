"""What the memory store keeps about each Connection."""

from collections import Counter

from argyll.model.definitions.connections import Connection, Workload, subject_of
from argyll.model.waiting.rates import Counted
from argyll.store.interface.due import Traffic
from argyll.store.memory.due import MemoryDue


class MemoryTraffic:
    def __init__(self, due: MemoryDue) -> None:
        self.versions: dict[str, Connection] = {}
        self._due = due
        self._counted: dict[str, Counted] = {}
        self._held_until: Counter[str] = Counter()

    def last_version(self, connection_id: str) -> Connection:
        return self.versions[connection_id]

    def read(self, connection_id: str) -> Traffic:
        slots = self._due.slots_taken(subject_of(connection_id))
        return Traffic(self._counted.get(connection_id, ()), self._held_until[connection_id], slots)

    def recount(self, connection_id: str, before: Counted, after: Counted) -> bool:
        if is_current := self._counted.get(connection_id, ()) == before:
            self._counted[connection_id] = after
        return is_current

    def hold_back(self, connection_id: str, until: int) -> None:
        self._held_until[connection_id] = max(self._held_until[connection_id], until)

    def workloads(self) -> dict[str, Workload]:
        under_way = Counter(owed.connection for owed, _ in self._due.rows.values() if not owed.needs_worker)
        waiting = Counter(owed.connection for owed, _ in self._due.rows.values() if owed.hold)
        return {id: Workload(under_way[id], waiting[id]) for id in under_way | waiting if id}
