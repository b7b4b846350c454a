"""The health of Steps as the live nodes see it, and of what the engine depends on."""

import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from argyll.core.kinds import kind_of
from argyll.engine.catalog import CatalogService
from argyll.model.answers import Node, filled
from argyll.model.definitions.catalog import Catalog, Kind
from argyll.model.definitions.steps import Step
from argyll.model.errors import Invalid, NotFound, Unavailable
from argyll.model.flows.holds import Hold
from argyll.model.operations.health import (
    HEALTHY,
    UNKNOWN,
    Details,
    Finding,
    HealthStatus,
    StepHealth,
    worst,
)
from argyll.store.interface import Store

_REDIS_SECONDS = 0.5
_PINGER = ThreadPoolExecutor(1, "ping")  # for all namespaces


class _Basis(NamedTuple):
    """The Steps whose probes tell this Step's health."""

    step: Step
    parts: list[Step]
    problem: str | None = None  # why a flow Step cannot be planned
    listed: Collection[str] = ()  # the Steps that a live runner lists

    def health(self, findings: Mapping[str, Finding]) -> StepHealth:
        if self.problem:
            return StepHealth(HealthStatus.UNKNOWN, self.problem)
        return worst((self._of_part(part, findings.get(part.id)) for part in self.parts), HEALTHY)

    def _of_part(self, part: Step, finding: Finding | None) -> StepHealth:
        if part.runner:
            return HEALTHY if part.id in self.listed else UNKNOWN
        probe = kind_of(part).probe(part)
        if not (probe and finding) or finding.hold != Hold.for_health(part.id, probe.url):
            return UNKNOWN
        if part is self.step or finding.error is None:
            return finding.health
        return StepHealth(HealthStatus.UNHEALTHY, f"step {part.id!r}: {finding.error}")


class Health:
    def __init__(self, store: Store, catalog: CatalogService, ping_redis: Callable[[], bool]) -> None:
        self._store = store
        self._catalog = catalog
        self._ping_redis = ping_redis
        self._ping: Future[bool] | None = None
        self._lock = threading.Lock()

    def cluster(self) -> dict[str, Any]:
        """The live nodes, by id, each an answers.Node."""
        catalog = self._catalog.current()
        listed = self._listed()
        bases = {id: self._basis(catalog, catalog.steps[id], listed) for id in sorted(catalog.steps)}
        return {
            node_id: filled(Node, last_seen=at, health={id: each.health(found) for id, each in bases.items()})
            for node_id, (at, found) in self._store.nodes.live(bases).items()
        }

    def by_node(self) -> dict[str, dict[str, StepHealth]]:
        return {node_id: node.health for node_id, node in self.cluster().items()}

    def of_step(self, step_id: str) -> StepHealth:
        """The worst that any live node sees."""
        catalog = self._catalog.current()
        basis = self._basis(catalog, catalog.steps[catalog.get(Kind.STEP, step_id).id], self._listed())
        reports = self._store.nodes.live({part.id for part in basis.parts}).values()
        return worst((basis.health(report.findings) for report in reports), basis.health({}))

    def details(self) -> Details:
        """Never raises: an outage is what it is there to tell of."""
        ping = self._start_ping()
        takes_writes, workers, last_beat = False, None, None
        with suppress(Unavailable):
            workers, last_beat = self._store.nodes.census()
            self._store.nodes.check_takes_writes()
            takes_writes = True
        return Details(postgres=takes_writes, redis=_in_time(ping), workers=workers, last_beat=last_beat)

    def _listed(self) -> set[str]:
        return {step_id for runner in self._store.runners.live() for step_id in runner.steps or ()}

    def _basis(self, catalog: Catalog, step: Step, listed: Collection[str]) -> _Basis:
        try:
            parts = kind_of(step).health_rests_on(step, partial(self._catalog.plan, catalog))
            return _Basis(step, parts, listed=listed)
        except (Invalid, NotFound) as error:
            return _Basis(step, [], str(error))

    def _start_ping(self) -> Future[bool]:
        """Requests share the ping that is under way, so a frozen Redis ties up one thread."""
        with self._lock:
            if self._ping is None or self._ping.done():
                self._ping = _PINGER.submit(self._ping_redis)
            return self._ping


def _in_time(ping: Future[bool]) -> bool:
    try:
        return ping.result(_REDIS_SECONDS)
    except TimeoutError:
        return False
