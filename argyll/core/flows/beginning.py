"""How a Flow comes to be."""

from msgspec.structs import replace

from argyll.core.flows import exclusive
from argyll.core.state import labels
from argyll.core.state.flow import EXCLUSIVE, FINGERPRINT, Flow, init_records
from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import feed_inputs, inputs
from argyll.model.definitions.plans import FlowRequest, Plan
from argyll.model.events import EventType
from argyll.model.flows.effects import NewFlow
from argyll.model.flows.state import Head, KeyState, Start
from argyll.model.waiting.exclusive import KeyChange, KeyMove, OnConflict
from argyll.model.waiting.priority import Priority


def root(flow_id: str, request: FlowRequest, plan: Plan, seed: str, now: int) -> NewFlow:
    start = Start(request.fingerprint, request.space_id, request.tags, request.chain)
    records = init_records(request.init)
    if plan.is_sensitive:
        start, records[FINGERPRINT] = replace(start, fingerprint=""), start.fingerprint
    head = Head(flow_id, plan.hash, seed, now, now, start, priority=request.priority or Priority.NORMAL)
    if not request.exclusive:
        return NewFlow(head, records)
    head.keys, records[EXCLUSIVE] = KeyState.QUEUED, list(request.exclusive)
    move = KeyMove.JOIN_IF_FREE if request.on_conflict is OnConflict.REJECT else KeyMove.JOIN
    return NewFlow(head, records, KeyChange(move, request.exclusive))


def is_repeat(request: FlowRequest, flow: Flow) -> bool:
    """Whether the Flow was started by this same request."""
    return flow.fingerprint() in (request.fingerprint, request.rounded_fingerprint)


def begin(t: Transition) -> None:
    flow = t.flow
    t.head.begun = True
    if t.head.keys is not KeyState.QUEUED:
        _open_steps(t)
    init = {name: flow.init(name) for name in flow.init_names}
    t.emit(EventType.FLOW_STARTED, init=init, feeds=flow.feeds(), tags=t.head.start.tags)
    if not (t.head.parent or t.head.retry_of):  # a retry got its labels in the commit that made it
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
