"""Use cases that change nothing."""

import time

from argyll.core import outcome, views
from argyll.core.state import Flow
from argyll.engine.live import Live
from argyll.engine.plans import Plans
from argyll.model.errors import NotFound, Stale
from argyll.model.events import Aggregate, RecordedEvent, flow_key
from argyll.model.feeds import Feed, FeedState
from argyll.model.flows import FlowStatus
from argyll.model.views import FlowPage, FlowQuery, FlowView, Outcome
from argyll.store import events, feeds, flows, listing
from argyll.store.database import Database
from argyll.store.flows import StoredFlow


def unknown_flow(flow_id: str) -> NotFound:
    return NotFound(f"no flow has the id {flow_id!r}")


class Reading:
    """Whatever takes a Flow's id raises NotFound if there is no such Flow."""

    def __init__(self, database: Database, plans: Plans, live: Live) -> None:
        self._database = database
        self._plans = plans
        self._live = live

    def state(self, flow_id: str) -> tuple[FlowView, int]:
        """The Flow's state, and the sequence of the first event that it does not reflect."""
        stored = self._load(flow_id, whole=True)
        return views.describe(self._open(stored)), stored.next_sequence

    def status(self, flow_id: str) -> FlowStatus:
        """Active until the Flow deactivates."""
        if (status := listing.status(self._database, flow_key(flow_id))) is None:
            raise unknown_flow(flow_id)
        return status

    def outcome(self, flow_id: str, wait_ms: int = 0) -> Outcome:
        """Waits until the Flow has an outcome, time runs out, or the process is stopping."""
        if not wait_ms:
            return self._outcome(flow_id)
        deadline = time.monotonic() + wait_ms / 1000
        with self._live.watch(Aggregate("flow", flow_id), outcomes_only=True) as watch:
            while (found := self._outcome(flow_id)).status is FlowStatus.ACTIVE:
                if self._live.stopping or (left := deadline - time.monotonic()) <= 0:
                    break
                watch.wait(left)
        return found

    def flows(self, query: FlowQuery) -> FlowPage:
        """Root Flows, newest first. Raises Invalid for a cursor that is not ours."""
        return listing.page(self._database, query)

    def events(self, aggregate: Aggregate, first: int = 0, limit: int | None = None) -> list[RecordedEvent]:
        """Empty for an aggregate that does not exist."""
        return events.read(self._database, aggregate, first, limit)

    def next_sequences(self, aggregates: list[Aggregate]) -> dict[Aggregate, int]:
        return events.next_sequences(self._database, aggregates)

    def feed(self, feed: Feed) -> FeedState:
        [state] = feeds.read(self._database, [(feed.id, feed.version)])
        return state

    def feed_version(self, feed_id: str, version: str) -> FeedState | None:
        return next(iter(feeds.read(self._database, [(feed_id, version)])), None)

    def _outcome(self, flow_id: str) -> Outcome:
        while True:
            stored = self._load(flow_id, whole=False)
            head = stored.head
            if head.status is not FlowStatus.COMPLETED:
                return Outcome(head.status, error=head.error)
            try:
                return Outcome(head.status, outcome.result(self._open(stored)))
            except Stale:
                continue

    def _load(self, flow_id: str, whole: bool) -> StoredFlow:
        if (stored := flows.load(self._database, flow_key(flow_id), whole)) is None:
            raise unknown_flow(flow_id)
        return stored

    def _open(self, stored: StoredFlow) -> Flow:
        return Flow(stored.head, self._plans.graph(stored.head.plan), stored)
