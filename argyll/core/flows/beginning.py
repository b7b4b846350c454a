"""A Flow's first transition, and its turn under exclusive keys."""

from argyll.core.flows import exclusive
from argyll.core.state import labels
from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import feed_inputs, inputs
from argyll.model.audit import NOBODY
from argyll.model.events import EventType
from argyll.model.flows.state import KeyState


def begin(t: Transition) -> None:
    flow = t.flow
    asked_by, t.head.asked_by, t.head.begun = t.head.asked_by, NOBODY, True
    if t.head.keys is not KeyState.QUEUED:
        _open_steps(t)
    init = {name: flow.init(name) for name in flow.init_names}
    t.emit(EventType.FLOW_STARTED, init=init, feeds=flow.feeds(), tags=t.head.start.tags, **asked_by.data)
    if not (t.head.parent or t.head.is_made_by_flow):
        labels.add_first(t, t.head, t.graph.plan)
    for name in sorted(t.graph.indexed.intersection(init)):
        for value in init[name] or ():
            labels.index(t, {name: value})


def take_turn(t: Transition) -> None:
    """A queued Flow reads its Feeds only once it holds its keys, and so sees what the last holder left."""
    if exclusive.take_if_first(t):
        _open_steps(t)
        t.emit(EventType.KEYS_TAKEN, feeds=t.flow.feeds())


def _open_steps(t: Transition) -> None:
    feed_inputs.read_plain_feeds(t)
    for step_id, step in t.graph.steps.items():
        inputs.look_at(
            t, step_id, [name for name, each in step.collected.items() if not t.graph.providers(each)]
        )
    t.add(Rule.JUDGE, "")  # every goal may have been left out as done
