"""How a Flow comes to be."""

from argyll.core.state.flow import init_records
from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import inputs
from argyll.model.effects import NewFlow
from argyll.model.events import EventType
from argyll.model.flows import Head
from argyll.model.plans import FlowRequest, Plan
from argyll.model.values import has_float


def root(flow_id: str, request: FlowRequest, plan: Plan, seed: str, now: int) -> NewFlow:
    head = Head(
        flow_id, plan.hash, seed, now, now, request.fingerprint, space_id=request.space_id, tags=request.tags
    )
    head.exact = has_float(request.init)
    return NewFlow(head, init_records(request.init))


def is_repeat(request: FlowRequest, head: Head) -> bool:
    """Whether the Flow was started by this same request."""
    return head.fingerprint == request.fingerprint or (
        not head.exact and head.fingerprint == request.rounded_fingerprint
    )


def begin(t: Transition) -> None:
    flow = t.flow
    t.head.begun = True
    if t.graph.feeds_read:
        flow.set_feeds(t.world.feed_values(t.graph.feeds_read))
    init = {name: flow.init(name) for name in flow.init_names}
    t.emit(EventType.FLOW_STARTED, init=init, feeds=flow.feeds(), tags=t.head.tags)
    for step_id, step in t.graph.steps.items():
        inputs.look_at(t, step_id, [name for name in step.collected if not t.graph.providers(name)])
    t.add(Rule.JUDGE, "")  # every goal may have been left out as done
