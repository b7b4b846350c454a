"""What the memory store keeps about each Connection."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable

from argyll.model.definitions.connections import Connection, Workload, subject_of
from argyll.model.flows.due import Hint, Owed
from argyll.model.flows.holds import Hold
from argyll.model.waiting.rates import Counted
from argyll.store.interface.due import Traffic


class MemoryTraffic:
    def __init__(
        self,
        owed: Callable[[], Iterable[Owed]],
        line: Callable[[Hold], list[Hint]],
        slots: Collection[tuple[str, int]],
    ) -> None:
        self.versions: dict[str, Connection] = {}
        self._owed = owed
        self._line = line
        self._slots = slots
        self._counted: dict[str, Counted] = {}
        self._held_until: Counter[str] = Counter()

    def last_version(self, connection_id: str) -> Connection:
        return self.versions[connection_id]

    def read(self, connection_id: str) -> Traffic:
        line = Hold.for_connection(connection_id)
        return Traffic(
            self._counted.get(connection_id, ()),
            self._held_until[connection_id],
            frozenset(number for subject, number in self._slots if subject == subject_of(connection_id)),
            any(owed.hold == line for owed in self._owed() if owed.hold),
        )

    def first_in_line(self, connection_id: str, limit: int) -> list[Hint]:
        return self._line(Hold.for_connection(connection_id))[:limit]

    def recount(self, connection_id: str, before: Counted, after: Counted) -> bool:
        if is_current := self._counted.get(connection_id, ()) == before:
            self._counted[connection_id] = after
        return is_current

    def hold_back(self, connection_id: str, until: int) -> None:
        self._held_until[connection_id] = max(self._held_until[connection_id], until)

    def workloads(self) -> dict[str, Workload]:
        under_way = Counter(owed.connection for owed in self._owed() if not owed.needs_worker)
        waiting = Counter(owed.connection for owed in self._owed() if owed.hold)
        return {id: Workload(under_way[id], waiting[id]) for id in under_way | waiting if id}
