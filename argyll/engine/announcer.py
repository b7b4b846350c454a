"""Wakes whoever should know of a commit: workers, waiting requests, the metrics and the traces."""

from collections.abc import Sequence
from contextlib import suppress

from argyll.engine.gates import SlotGate
from argyll.engine.hints import Hints
from argyll.engine.live import Live
from argyll.engine.metrics import Metrics
from argyll.engine.tracing import Tracing
from argyll.model.events import Aggregate, Notice
from argyll.model.flows.due import Hint
from argyll.model.flows.state import FlowStatus
from argyll.store.changes import Change
from argyll.store.postgres import due


class Announcer:
    def __init__(self, live: Live, hints: Hints, metrics: Metrics, tracing: Tracing, slots: SlotGate) -> None:
        self._live = live
        self._hints = hints
        self._metrics = metrics
        self._tracing = tracing
        self._slots = slots

    def announce(self, notices: Sequence[Notice]) -> None:
        self._live.announce(notices)

    def committed(self, change: Change) -> None:
        head, end = change.flow.head, change.flow.next_sequence
        if change.events:
            has_outcome = head.status is not FlowStatus.ACTIVE
            self.announce([Notice(Aggregate("flow", head.id), end - len(change.events), end, has_outcome)])
            self._metrics.observe(change.events, change.now - head.created_at)
        hints = [
            Hint(flow, key, owed.at, owed.needs_worker, change.step_of(key), owed.rank)
            for flow, key, owed, _ in change.due_rows()
            if due.is_near(owed, change.now)
        ]
        hints += change.woken
        with suppress(Exception):  # the change is committed all the same, and the sweep offers slots too
            hints += self._slots.after(change.effects)
        self._hints.send(hints, change.now)
        self._tracing.committed(change)
