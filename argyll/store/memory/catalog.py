"""The catalog and the plans, for the store in memory."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.plans import Plan
from argyll.model.events import CATALOG, Notice
from argyll.store.interface.definitions import Revision

if TYPE_CHECKING:
    from argyll.store.memory.store import MemoryStore


class MemoryCatalog:
    def __init__(self, store: "MemoryStore") -> None:
        self._store = store
        self.latest = Catalog()
        self._plans: dict[str, Plan] = {}

    def load(self, known: Catalog) -> Catalog:
        return self.latest

    def revise(self, known: Catalog, revise: Callable[[Catalog], Revision | None]) -> Notice | None:
        if not (revision := revise(self.latest)):
            return None
        self.set(revision.catalog)
        return self._store.events.append(CATALOG, revision.events, self._store.clock)

    def set(self, catalog: Catalog) -> None:
        store = self._store
        for id, trigger in self.latest.triggers.items():
            if catalog.triggers.get(id) != trigger:
                store.triggers.forget_error(id)
        self.latest = catalog
        store.due.follow(catalog)
        store.traffic.versions |= catalog.connections
        for feed in catalog.feeds.values():
            store.feeds.seed(feed, store.clock)

    def save_plan(self, plan: Plan) -> None:
        self._plans[plan.hash] = plan
        for child in plan.children.values():
            self.save_plan(child)

    def load_plan(self, plan_hash: str) -> Plan:
        return self._plans[plan_hash]
