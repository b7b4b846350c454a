"""Retrying a failed Flow, and what it hands over to the retry."""

from argyll.core.flows import beginning
from argyll.core.state.flow import Flow, carry_over_record
from argyll.core.state.transition import Transition
from argyll.core.steps.carry_over import ran
from argyll.model.digests import digest
from argyll.model.errors import Conflict
from argyll.model.flows import (
    CarryOver,
    EarlierChild,
    FlowStatus,
    Head,
    ItemStatus,
    Kept,
    StepStatus,
)
from argyll.model.messages import HandOver, Retry, TakeOver
from argyll.model.plans import FlowRequest


def start_retry(t: Transition, retry: Retry) -> None:
    if t.world.exists(retry.flow_id):
        raise Conflict(f"flow {retry.flow_id!r} exists already")
    request = _request(t.flow)
    new = beginning.root(retry.flow_id, request, t.world.plan_to_start(request), retry.seed, t.now)
    new.head.retry_of = t.head.id
    for step_id, carry_over in hand_over(t, HandOver(retry.flow_id, afresh=False)).items():
        new.records[carry_over_record(step_id)] = carry_over
    t.effects.new_flows.append(new)


def _request(flow: Flow) -> FlowRequest:
    head = flow.head
    if head.parent:
        raise Conflict(f"flow {head.id!r} is a child: retry its root instead")
    if head.status is not FlowStatus.FAILED:
        raise Conflict(f"flow {head.id!r} is {head.status}, and only a failed flow can be retried")
    if head.deactivated_at is None:
        raise Conflict(f"flow {head.id!r} has not deactivated yet: retry it once its rollback has ended")
    init = {name: flow.init(name) or [] for name in flow.init_names}
    return FlowRequest(flow.graph.plan.goals, init, head.space_id, head.tags)


def needs_hand_over(head: Head) -> HandOver | None:
    """What a new child must first ask of the child that it retries, since a commit changes one Flow."""
    return HandOver(head.id, head.afresh) if head.parent and head.retry_of and not head.begun else None


def take_over(t: Transition, message: TakeOver) -> None:
    for step_id, carry_over in message.carry_over.items():
        t.flow.set_carry_over(step_id, carry_over)


def hand_over(t: Transition, to: HandOver) -> dict[str, CarryOver]:
    """What still stands, the tokens of work that may have been done, and children with more of both."""
    flow, found = t.flow, {}
    states = flow.steps()
    outdated = _onward(flow, [id for id in states if to.afresh or _was_undone(flow, id)])
    ran_again = _onward(flow, [id for id in states if ran(flow, id)])
    for step_id, state in states.items():
        carry_over = CarryOver(tokens=_hand_on_tokens(flow, step_id, to.flow_id))
        if state.status is StepStatus.COMPLETED and step_id not in outdated:
            carry_over.kept = Kept(flow.inputs(step_id), flow.outputs(step_id))
        elif step_id not in ran_again and not to.afresh and (unused := flow.carry_over(step_id)):
            carry_over.kept = unused.kept
        if step_id in flow.graph.plan.children:
            upstream = flow.graph.upstream[step_id]
            is_outdated = to.afresh or not outdated.isdisjoint(upstream)
            carry_over.children = _list_children(
                flow, step_id, is_outdated, not ran_again.isdisjoint(upstream)
            )
        if carry_over != CarryOver():
            found[step_id] = carry_over
    return found


def _hand_on_tokens(flow: Flow, step_id: str, retry_id: str) -> dict[str, list[str]]:
    """Each token, even one that this Flow never used, goes to one retry, which may ask again."""
    tokens: dict[str, list[str]] = {}
    if (unused := flow.carry_over(step_id)) and unused.handed_to in (None, retry_id):
        tokens, unused.handed_to = {inputs: list(each) for inputs, each in unused.tokens.items()}, retry_id
    if flow.step(step_id).status is StepStatus.FAILED:
        for item in flow.items(step_id):
            succeeded_late = item.status is ItemStatus.FAILED and item.outputs is not None
            if not item.handed_to and (item.unanswered or succeeded_late):
                item.handed_to = retry_id
            if item.handed_to == retry_id:
                tokens.setdefault(digest(flow.item_inputs(item)), []).append(item.token)
    return tokens


def _list_children(
    flow: Flow, step_id: str, outdated: bool, upstream_ran: bool
) -> dict[str, list[EarlierChild]]:
    """The children that the retry's own take over from. If this Flow started none, earlier ones serve."""
    found: dict[str, list[EarlierChild]] = {}

    def add(elements: str, earlier_child: EarlierChild, stands: bool) -> None:
        found.setdefault(elements, []).append(
            earlier_child if stands else EarlierChild(earlier_child.flow_id)
        )

    for item in flow.items(step_id):
        own = item.child and EarlierChild(flow.child_id(item), digest(flow.item_inputs(item)))
        if earlier_child := own or item.earlier_child:
            add(digest(item.elements), earlier_child, not outdated)
    for elements, unused in (flow.carry_over(step_id) or CarryOver()).children.items():
        for earlier_child in unused:
            add(elements, earlier_child, not (outdated or upstream_ran))
    return found


def _was_undone(flow: Flow, step_id: str) -> bool:
    """A child whose rollback failed in part has still been undone in part."""
    state = flow.step(step_id)
    undone = state.undone > 0 or (state.must_undo and step_id in flow.graph.plan.children)
    return undone and state.status is StepStatus.COMPLETED


def _onward(flow: Flow, unvisited: list[str]) -> set[str]:
    """These Steps, and all that is downstream of them."""
    found = set()
    while unvisited:
        if (step_id := unvisited.pop()) not in found:
            found.add(step_id)
            unvisited += [consumer for consumer, _ in flow.graph.consumers[step_id]]
    return found
