"""Folds a batch of transitions' contributions into Feeds that are locked for it."""

import time

from argyll.core import folds
from argyll.model.events import Event, Notice
from argyll.model.feeds import FeedState
from argyll.model.limits import Limits
from argyll.model.scripts import Evaluate
from argyll.store import writes
from argyll.store.writes import Rows, Write

_SECONDS = 0.5


class Folding:
    def __init__(self, states: list[FeedState], evaluate: Evaluate, limits: Limits) -> None:
        self._states = {(state.id, state.version): state for state in states}
        self._events: dict[tuple[str, str], list[Event]] = {}
        self._evaluate = evaluate
        self._limits = limits
        self._began = time.monotonic()

    @property
    def has_time(self) -> bool:
        """Whether to take on another transition, or commit those that have been folded."""
        return time.monotonic() - self._began < _SECONDS

    def fold(self, write: Write) -> list[Event]:
        """Returns the transition's own events, with any failed folds among them."""
        failures = []
        for contribution in write.effects.contributions:
            version = (contribution.feed.id, contribution.feed.version)
            self._states[version], event = folds.fold(
                self._states[version],
                write.flow.head.id,
                contribution,
                self._evaluate,
                self._limits,
                write.now,
            )
            if event:
                self._events.setdefault(version, []).append(event)
                if event.type == folds.FOLD_FAILED:
                    failures.append(event)
        return sorted(write.effects.events + failures, key=lambda event: event.type == "flow_deactivated")

    def add_rows(self, rows: Rows, last: Write) -> list[Notice]:
        notices = []
        for version, events in self._events.items():
            state = self._states[version]
            aggregate = writes.add_feed(rows, writes.hex_of(last.flow.key), state, events, last.now)
            notices.append(Notice(aggregate, state.next_sequence - len(events), state.next_sequence))
        return notices
