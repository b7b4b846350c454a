"""The plans that this process has stored or read lately."""

from functools import lru_cache

from argyll.core.catalog.sensitivity import check_retry_keeps_them
from argyll.core.planning.planner import with_sensitive_names
from argyll.core.replan.revising import Reviser
from argyll.core.state.flow import Flow
from argyll.core.state.graph import Graph
from argyll.engine.catalog import CatalogService
from argyll.loops import off_loop
from argyll.model.audit import NO_ACT, acting
from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.plans import FlowRequest, Plan
from argyll.model.definitions.sensitive import NOTHING, Sensitive
from argyll.model.definitions.steps import Step
from argyll.store.forms.flows import StoredFlow
from argyll.store.interface import Store

_KEPT = 256


class Plans:
    def __init__(self, store: Store, catalog: CatalogService) -> None:
        self._store = store
        self._catalog = catalog
        self._stored: set[str] = set()
        self._graph = lru_cache(_KEPT)(self._load)
        self.goals = lru_cache(16 * _KEPT)(self._load_goals)  # apart, so that a list evicts no running plan

    def to_start(
        self, request: FlowRequest, catalog: Catalog | None = None, known: Sensitive = NOTHING
    ) -> Plan:
        """Makes and stores a new Flow's plan, by default from the current catalog.

        `known` is what was sensitive in the Flow that it retries.
        """
        catalog = catalog or self._catalog.current()
        plan = self._catalog.plan_to_start(catalog, request)
        if known:
            check_retry_keeps_them(plan := with_sensitive_names(plan, catalog, known))
        if plan.hash not in self._stored:
            self.save(plan)
            if len(self._stored) > 16 * _KEPT:
                self._stored.clear()
            self._stored.add(plan.hash)
        return plan

    def save(self, plan: Plan) -> None:
        with acting(NO_ACT):  # a stored plan is no change that anyone can see
            self._store.catalog.save_plan(plan)

    def reviser(self) -> Reviser:
        return self._catalog.reviser()

    def current(self, step: Step) -> Step:
        """The catalog's definition. The store is asked only if a cap is known, which few Steps have."""
        cached = self._catalog.cached().steps.get(step.id, step)
        if not (step.work.max_concurrency or cached.work.max_concurrency):
            return cached
        return self._catalog.current().steps.get(step.id, step)

    def forget(self, plan: Plan) -> None:
        """A start that was not written may have lacked its plan, as after a restore from backup."""
        self._stored.discard(plan.hash)

    def open(self, stored: StoredFlow, new_records: dict[str, object] | None = None) -> Flow:
        """The Flow together with its plan, as the rules read it."""
        graph = self._graph(stored.head.plan)
        stored.plan = graph.plan
        return Flow(stored.head, graph, stored, new_records)

    def _load_goals(self, plan_hash: str) -> tuple[str, ...]:
        return self._store.catalog.load_plan(plan_hash).all_goals

    def _load(self, plan_hash: str) -> Graph:
        return off_loop(lambda: Graph(self._store.catalog.load_plan(plan_hash)))
