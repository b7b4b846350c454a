"""A worker's polls of the health URLs, and its sign of life."""

import heapq
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from argyll.calls import Caller, EventLoop
from argyll.core.kinds import kind_of
from argyll.engine.catalog import CatalogService
from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.connections import Connection
from argyll.model.errors import Unavailable
from argyll.model.events import Notice
from argyll.model.flows.holds import Hold
from argyll.model.operations.health import Finding, Probe
from argyll.settings import Settings
from argyll.store.interface import Store

_EARLY_SECONDS = 0.25  # a tick that comes a little early must not put a probe off until the next


class _Target(NamedTuple):
    probe: Probe
    connection: Connection | None  # so that a change to it has its Steps probed at once


@dataclass(order=True)
class _Poll:
    """One probe after another, for all the Steps that share a target."""

    due: float
    target: _Target = field(compare=False)
    holds: dict[str, Hold] = field(default_factory=dict, compare=False)  # by Step; none once it is retired


class Polls:
    def __init__(
        self,
        store: Store,
        catalog: CatalogService,
        loop: EventLoop,
        caller: Caller,
        announce: Callable[[Sequence[Notice]], None],
        settings: Settings,
        node_id: str,
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._loop = loop
        self._caller = caller
        self._announce = announce
        self._interval = settings.health_interval / 1000
        self._node_id = node_id
        self._ticking = threading.Lock()
        self._closed = False
        self._followed = Catalog()

        self._lock = threading.Lock()  # over all that follows; never held while waiting for anything
        self._polls: dict[_Target, _Poll] = {}
        self._waiting: list[_Poll] = []  # a heap of those with no probe under way
        self._findings: dict[str, Finding] = {}
        self._unsaved: set[str] = set()
        self._failing: frozenset[Hold] | None = None

    @property
    def failing(self) -> frozenset[Hold]:
        """The hold of each Step that this node sees as unhealthy. Postgres learns of it later."""
        with self._lock:
            if self._failing is None:
                self._failing = frozenset(
                    hold for hold, error in self._findings.values() if error is not None
                )
            return self._failing

    def tick(self, beat_seen: bool) -> bool:
        """Gives the node's sign of life, and goes on. Returns whether the node was on record."""
        with self._ticking:
            if self._closed:
                return True
            catalog = self._catalog.current()
            was_on_record = self._store.nodes.report(self._node_id, self._store.now(), beat_seen)
        self.go_on(catalog, was_on_record)
        return was_on_record

    def go_on(self, catalog: Catalog, was_on_record: bool) -> None:
        """Stores what the probes have found, and starts those that are due. It waits for none."""
        with self._ticking:
            if self._closed:
                return
            if catalog is not self._followed:
                self._follow(catalog)
            if not was_on_record:
                with self._lock:  # a node that was given up for dead has lost its findings too
                    self._unsaved.update(self._findings)
            if self._unsaved:
                self._save()
            self._start_probes()

    def stop(self) -> None:
        with self._ticking:
            self._closed = True

    def close(self) -> None:
        self.stop()
        with suppress(Unavailable):  # then it drops out by its silence
            self._store.nodes.remove(self._node_id)

    def _follow(self, catalog: Catalog) -> None:
        wanted: dict[_Target, dict[str, Hold]] = defaultdict(dict)
        for step in catalog.steps.values():
            if probe := kind_of(step).probe(step):
                target = _Target(probe, catalog.connections.get(step.connection or ""))
                wanted[target][step.id] = Hold.for_health(step.id, probe.url)
        holds = {hold for each in wanted.values() for hold in each.values()}
        with self._lock:
            for target in self._polls.keys() - wanted.keys():
                self._polls.pop(target).holds = {}
            for target, steps in wanted.items():
                self._share(target, steps)
            self._waiting = sorted(poll for poll in self._waiting if poll.holds)
            for step_id in [id for id, finding in self._findings.items() if finding.hold not in holds]:
                del self._findings[step_id]
                self._changed(step_id)
        self._followed = catalog

    def _share(self, target: _Target, holds: dict[str, Hold]) -> None:
        if target not in self._polls:
            self._polls[target] = _Poll(0, target)
            self._waiting.append(self._polls[target])
        poll = self._polls[target]
        if holds.keys() - poll.holds.keys():
            poll.due = 0
        poll.holds = holds

    def _start_probes(self) -> None:
        now = time.monotonic()
        due = []
        with self._lock:
            while self._waiting and self._waiting[0].due <= now + _EARLY_SECONDS:
                due.append(heapq.heappop(self._waiting))
                due[-1].due = now + self._interval
        self._loop.start([self._probe(poll) for poll in due])

    async def _probe(self, poll: _Poll) -> None:
        error = await self._caller.probe(*poll.target.probe, connection=poll.target.connection)
        with self._lock:
            if poll.holds:
                heapq.heappush(self._waiting, poll)
            for step_id, hold in poll.holds.items():
                if self._findings.get(step_id) != (hold, error):
                    self._findings[step_id] = Finding(hold, error)
                    self._changed(step_id)

    def _changed(self, step_id: str) -> None:
        self._unsaved.add(step_id)
        self._failing = None

    def _save(self) -> None:
        with self._lock:
            step_ids, self._unsaved = self._unsaved, set()
            found = {id: self._findings[id] for id in step_ids if id in self._findings}
        try:
            if notice := self._store.nodes.save(self._node_id, found, step_ids - found.keys()):
                self._announce([notice])
        except Exception:
            with self._lock:
                self._unsaved |= step_ids
            raise
