"""Use cases that change nothing."""

import time
from collections.abc import Iterator
from contextlib import suppress

from argyll.core.flows import outcome, views
from argyll.engine.live import Watch
from argyll.engine.plans import Plans
from argyll.model.errors import NotFound, Stale
from argyll.model.events import Aggregate, RecordedEvent, flow_key
from argyll.model.feeds import Feed, FeedKey, FeedState
from argyll.model.flows import FlowStatus
from argyll.model.views import FlowPage, FlowQuery, FlowView, Outcome
from argyll.store.flows import StoredFlow
from argyll.store.interface import Store


def unknown_flow(flow_id: str) -> NotFound:
    return NotFound(f"no flow has the id {flow_id!r}")


class Reading:
    """Whatever takes a Flow's id raises NotFound if there is no such Flow."""

    def __init__(self, store: Store, plans: Plans) -> None:
        self._store = store
        self._plans = plans

    def state(self, flow_id: str) -> tuple[FlowView, int]:
        """The Flow's state, and the sequence of the first event that it does not reflect."""
        stored = self._load(flow_id, whole=True)
        return views.describe(self._plans.open(stored)), stored.next_sequence

    def status(self, flow_id: str) -> FlowStatus:
        """Active until the Flow deactivates."""
        if (status := self._store.status(flow_key(flow_id))) is None:
            raise unknown_flow(flow_id)
        return status

    def outcome(self, flow_id: str) -> Outcome:
        while True:
            stored = self._load(flow_id, whole=False)
            head = stored.head
            if head.status is not FlowStatus.COMPLETED:
                return Outcome(head.status, error=head.error)
            with suppress(Stale):
                return Outcome(head.status, outcome.result(self._plans.open(stored)))

    def await_outcome(self, flow_id: str, watch: Watch, wait_ms: int) -> Outcome:
        """Waits until the Flow has an outcome, time runs out, or the watch on it is ended."""
        deadline = time.monotonic() + wait_ms / 1000
        while (found := self.outcome(flow_id)).status is FlowStatus.ACTIVE:
            if watch.has_ended or (left := deadline - time.monotonic()) <= 0:
                break
            watch.wait(left)
        return found

    def flows(self, query: FlowQuery) -> FlowPage:
        """Root Flows, newest first. Raises Invalid for a cursor that is not ours."""
        return self._store.page(query)

    def events(self, aggregate: Aggregate, first: int = 0, limit: int | None = None) -> list[RecordedEvent]:
        """Empty for an aggregate that does not exist."""
        return list(self.each_event(aggregate, first, limit))

    def each_event(self, aggregate: Aggregate, first: int, limit: int | None) -> Iterator[RecordedEvent]:
        """The same, read only as they are asked for."""
        return iter(self._store.events(aggregate, first, limit))

    def next_sequences(self, aggregates: list[Aggregate]) -> dict[Aggregate, int]:
        return self._store.next_sequences(aggregates)

    def feed(self, feed: Feed) -> FeedState:
        [state] = self._store.feeds([feed.key])
        return state

    def feed_version(self, key: FeedKey) -> FeedState | None:
        return next(iter(self._store.feeds([key])), None)

    def _load(self, flow_id: str, whole: bool) -> StoredFlow:
        if (stored := self._store.load_flow(flow_key(flow_id), whole)) is None:
            raise unknown_flow(flow_id)
        return stored
