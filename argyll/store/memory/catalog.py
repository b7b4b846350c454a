"""The catalog, the plans and the schedules' ticks, for the store in memory."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.plans import Plan
from argyll.model.definitions.schedules import Missed, Schedule
from argyll.model.events import CATALOG, Notice
from argyll.store.interface.definitions import Revision, Ticks
from argyll.store.interface.operations import TICKS_MISSED

if TYPE_CHECKING:
    from argyll.store.memory.store import MemoryStore


class MemoryCatalog:
    def __init__(self, store: "MemoryStore") -> None:
        self._store = store
        self.latest = Catalog()
        self.plans: dict[str, Plan] = {}

    def load(self, known: Catalog) -> Catalog:
        return self.latest

    def revise(self, known: Catalog, revise: Callable[[Catalog], Revision | None]) -> Notice | None:
        if not (revision := revise(self.latest)):
            return None
        self.set(revision.catalog)
        self._store.audit.add(revision.deeds)
        return self._store.events.append(CATALOG, revision.events, self._store.clock)

    def set(self, catalog: Catalog) -> None:
        store = self._store
        for id in self.latest.triggers | catalog.triggers:
            if catalog.triggers.get(id) != self.latest.triggers.get(id):
                store.triggers.revise(id, catalog.triggers.get(id))
        store.schedules.follow(self.latest, catalog)
        self.latest = catalog
        store.due.follow(catalog)
        store.traffic.versions |= catalog.connections
        for feed in catalog.feeds.values():
            store.feeds.seed(feed, store.clock)

    def save_plan(self, plan: Plan) -> None:
        self.plans.update((each.hash, each) for each in plan.family())

    def load_plan(self, plan_hash: str) -> Plan:
        return self.plans[plan_hash]


class MemorySchedules:
    def __init__(self, store: "MemoryStore") -> None:
        self._store = store
        self._ticks: dict[str, Ticks] = {}
        self._next: dict[str, int | None] = {}

    def follow(self, old: Catalog, new: Catalog) -> None:
        for id in old.schedules.keys() - new.schedules.keys():
            del self._ticks[id], self._next[id]
        for id, schedule in new.schedules.items():
            if schedule != old.schedules.get(id):
                known = self._ticks.get(id, Ticks(id, 0, 0))
                last_tick, missed = schedule.take_over(old.schedules.get(id), known.last_tick, new.updated_at)
                self._ticks[id] = known._replace(revision=new.revision, last_tick=last_tick, error=None)
                self._next[id] = schedule.next_run(last_tick)
                if missed:
                    self._add_missed(id, missed)

    def next_tick(self, after: int) -> int | None:
        """Ticks that stay due behind an active Flow are left out."""
        return min((tick for tick in self._next.values() if tick is not None and tick > after), default=None)

    def due(self, now: int) -> list[Ticks]:
        due = sorted((tick, id) for id, tick in self._next.items() if tick is not None and tick <= now)
        return [self._ticks[id] for _, id in due]

    def find(self, ids: Collection[str]) -> list[Ticks]:
        return [self._ticks[id] for id in ids if id in self._ticks]

    def record_start(self, schedule: Schedule, revision: int, tick: int) -> None:
        if (old := self._ticks.get(schedule.id)) and old.revision == revision and old.last_tick <= tick:
            skipped = None if old.last_skipped == tick else old.last_skipped
            self._ticks[old.id] = Ticks(
                old.id, revision, tick, schedule.flow_id(tick), skipped, None, old.missed
            )
            self._next[old.id] = schedule.next_tick(tick)

    def record_miss(self, schedule: Schedule, revision: int, tick: int, error: str | None = None) -> None:
        if (old := self._ticks.get(schedule.id)) and old.revision == revision and old.last_tick < tick:
            skipped = tick if error is None else old.last_skipped
            self._ticks[old.id] = Ticks(old.id, revision, tick, old.last_flow, skipped, error, old.missed)
            self._next[old.id] = schedule.next_tick(tick)

    def add_missed(self, schedule: Schedule, revision: int, missed: Missed, error: str | None = None) -> bool:
        old = self._ticks.get(schedule.id)
        if not (old and old.revision == revision and old.last_tick < missed.since):
            return False
        self._ticks[old.id] = old._replace(last_tick=missed.until - 1, error=error)
        self._next[old.id] = schedule.next_tick(missed.until - 1)
        self._add_missed(old.id, missed)
        return True

    def clear_missed(self, id: str, since: int, until: int) -> None:
        if (
            (old := self._ticks.get(id))
            and old.missed
            and since <= old.missed.since < old.missed.until <= until
        ):
            self._ticks[id] = old._replace(missed=None)
            self._store.audit.record_change()

    def _add_missed(self, id: str, missed: Missed) -> None:
        self._ticks[id] = self._ticks[id]._replace(missed=missed.with_those(self._ticks[id].missed))
        self._store.metrics.add({TICKS_MISSED: missed.ticks})
