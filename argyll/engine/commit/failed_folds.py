"""Listing failed folds in the commit that makes them, though they run after the transition is decided."""

from copy import copy

from argyll.core.items import unfolded
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition, World
from argyll.model.events import Event, EventType
from argyll.model.flows.effects import Contribution, Effects
from argyll.store.changes import Change


class FailedFolds:
    """For one change. It is folded again if another in its batch loses, so each time starts afresh."""

    def __init__(self, flow: Flow, world: World, effects: Effects) -> None:
        self._flow = flow
        self._world = world
        self._record = flow.unfolded()  # read now, since no query should wait while Feeds are locked
        self._decided = copy(effects)
        self._has_listed = False

    def list_in(self, change: Change, failures: list[tuple[Contribution, Event]]) -> None:
        if not (failures or self._has_listed):
            return
        flow, effects, decided, self._has_listed = self._flow, change.effects, self._decided, True
        flow.set_unfolded(self._record)
        unfolded.list_failed(t := Transition(flow, self._world), decided.events, failures)

        events = sorted(t.effects.events, key=lambda event: event.type is EventType.FLOW_DEACTIVATED)
        change.events = effects.events = events
        effects.posts = decided.posts + t.effects.posts
        effects.attention = decided.attention | t.effects.attention
        change.records |= change.flow.stage(flow.take_touched()) or {}
