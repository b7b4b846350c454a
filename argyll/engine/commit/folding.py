"""Folds a batch of transitions' contributions into Feeds that are locked for it."""

import time

from argyll.core.items import folds
from argyll.model.definitions.feeds import FeedAddress, FeedState
from argyll.model.definitions.scripts import Evaluate
from argyll.model.events import Event, EventType
from argyll.model.limits import Limits
from argyll.store.changes import Change, FoldedFeed

_SECONDS = 0.5


class Folding:
    def __init__(self, states: list[FeedState], evaluate: Evaluate, limits: Limits) -> None:
        self._states = {state.address: state for state in states}
        self._events: dict[FeedAddress, list[Event]] = {}
        self._evaluate = evaluate
        self._limits = limits
        self._began = time.monotonic()

    @property
    def has_time(self) -> bool:
        """Whether to take on another transition, or commit those that have been folded."""
        return time.monotonic() - self._began < _SECONDS

    @property
    def feeds(self) -> list[FoldedFeed]:
        return [FoldedFeed(self._states[key], events) for key, events in self._events.items()]

    def fold(self, change: Change) -> None:
        """A fold that fails is also recorded among the change's own events."""
        failures = []
        for contribution in change.effects.contributions:
            key = contribution.address
            self._states[key], event = folds.fold(
                self._states[key], change.flow.head.id, contribution, self._evaluate, self._limits, change.now
            )
            if event:
                self._events.setdefault(key, []).append(event)
                if event.type is EventType.FEED_FOLD_FAILED:
                    failures.append(event)
        events = change.effects.events + failures
        change.events = sorted(events, key=lambda event: event.type is EventType.FLOW_DEACTIVATED)
