"""The plans that this process has stored or read lately."""

from functools import lru_cache

from argyll.core.graph import Graph
from argyll.model.plans import Plan
from argyll.store import plans
from argyll.store.database import Database

_KEPT = 256


class Plans:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._stored: set[str] = set()
        self.graph = lru_cache(_KEPT)(self._load)

    def store(self, plan: Plan) -> None:
        if plan.hash not in self._stored:
            plans.store(self._database, plan)
            if len(self._stored) > 16 * _KEPT:
                self._stored.clear()
            self._stored.add(plan.hash)

    def doubt(self, plan: Plan) -> None:
        """A start that was not written may have lacked its plan, as after a restore from backup."""
        self._stored.discard(plan.hash)

    def _load(self, plan_hash: str) -> Graph:
        return Graph(plans.load(self._database, plan_hash))
