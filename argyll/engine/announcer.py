"""Wakes whoever should know of a commit: workers, waiting requests, the metrics and the traces."""

from collections.abc import Sequence

from argyll.engine.hints import Hints
from argyll.engine.live import Live
from argyll.engine.metrics import Metrics
from argyll.engine.tracing import Tracing
from argyll.model.events import Aggregate, Notice
from argyll.model.flows.state import FlowStatus
from argyll.store.changes import Change


class Announcer:
    def __init__(self, live: Live, hints: Hints, metrics: Metrics, tracing: Tracing) -> None:
        self._live = live
        self._hints = hints
        self._metrics = metrics
        self._tracing = tracing

    def announce(self, notices: Sequence[Notice]) -> None:
        self._live.announce(notices)

    def committed(self, change: Change) -> None:
        head, end = change.flow.head, change.flow.next_sequence
        if change.events:
            has_outcome = head.status is not FlowStatus.ACTIVE
            self.announce([Notice(Aggregate("flow", head.id), end - len(change.events), end, has_outcome)])
            self._metrics.observe(change.events, change.now - head.created_at)
        self._hints.send(change)
        self._tracing.committed(change)
