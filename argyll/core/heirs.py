"""Retrying a failed Flow: what its heir takes over, and what becomes of a success that comes after that."""

from argyll.core import items, steps
from argyll.core.state import Flow, legacy_record
from argyll.core.transition import Task, Transition
from argyll.model.digests import digest
from argyll.model.effects import NewFlow
from argyll.model.errors import Conflict
from argyll.model.flows import (
    UNSETTLED,
    FlowStatus,
    Forebear,
    Head,
    Item,
    ItemStatus,
    Kept,
    Legacy,
    StepStatus,
)
from argyll.model.messages import Decline, Offer
from argyll.model.plans import FlowRequest


def request_to_retry(flow: Flow) -> FlowRequest:
    head = flow.head
    if head.parent:
        raise Conflict(f"flow {head.id!r} is a child: retry its root instead")
    if head.status is not FlowStatus.FAILED:
        raise Conflict(f"flow {head.id!r} is {head.status}, and only a failed flow can be retried")
    if head.deactivated_at is None:
        raise Conflict(f"flow {head.id!r} has not deactivated yet: retry it once its rollback has ended")
    init = {name: flow.init(name) or [] for name in flow.init_names}
    return FlowRequest(flow.graph.plan.goals, init, head.space_id, head.tags)


def bequeath(t: Transition, heir: NewFlow) -> None:
    heir.head.retry_of = t.head.id
    for step_id, legacy in _make_will(t.flow, heir.head).items():
        heir.records[legacy_record(step_id)] = legacy
    t.effects.new_flows.append(heir)


def claim_legacies(t: Transition) -> None:
    """A child asks its forebear as it begins, since the commit that started it changed only its parent."""
    will: dict[str, Legacy] = {}

    def ask(forebear: Transition) -> None:
        nonlocal will
        will = _make_will(forebear.flow, t.head)

    if t.head.retry_of:
        t.world.amend(t.head.retry_of, ask)
    for step_id, legacy in will.items():
        t.flow.set_legacy(step_id, legacy)


def _make_will(flow: Flow, heir: Head) -> dict[str, Legacy]:
    """What still stands, the tokens of work that may have been done, and children with more of both."""
    states, will = flow.steps(), {}
    spoilt = _onward(flow, [id for id in states if heir.afresh or _was_undone(flow, id)])
    run_again = _onward(flow, [id for id in states if _ran(flow, id)])
    for step_id, state in states.items():
        legacy = Legacy(tokens=_hand_on_tokens(flow, step_id, heir.id))
        if state.status is StepStatus.COMPLETED and step_id not in spoilt:
            legacy.kept = Kept(flow.inputs(step_id), flow.outputs(step_id))
        elif step_id not in run_again and not heir.afresh and (unused := flow.legacy(step_id)):
            legacy.kept = unused.kept
        if step_id in flow.graph.plan.children:
            upstream = flow.graph.upstream[step_id]
            outdated = heir.afresh or not spoilt.isdisjoint(upstream)
            legacy.children = _list_children(flow, step_id, outdated, not run_again.isdisjoint(upstream))
        if legacy != Legacy():
            will[step_id] = legacy
    return will


def _hand_on_tokens(flow: Flow, step_id: str, heir_id: str) -> dict[str, list[str]]:
    """Each token, even one that this Flow was handed and never used, goes to one heir, who may ask again."""
    tokens: dict[str, list[str]] = {}
    if (unused := flow.legacy(step_id)) and unused.heir in (None, heir_id):
        tokens, unused.heir = {inputs: list(each) for inputs, each in unused.tokens.items()}, heir_id
    if flow.step(step_id).status is StepStatus.FAILED:
        for item in flow.items(step_id):
            succeeded_late = item.status is ItemStatus.FAILED and item.outputs is not None
            if not item.heir and (item.unanswered or succeeded_late):
                item.heir = heir_id
            if item.heir == heir_id:
                tokens.setdefault(digest(flow.item_inputs(item)), []).append(item.token)
    return tokens


def _list_children(flow: Flow, step_id: str, outdated: bool, upstream_ran: bool) -> dict[str, list[Forebear]]:
    """The Step's own children, and then those of earlier Flows that it never came to take over from."""
    found: dict[str, list[Forebear]] = {}

    def add(elements: str, forebear: Forebear, stands: bool) -> None:
        found.setdefault(elements, []).append(forebear if stands else Forebear(forebear.flow_id))

    for item in flow.items(step_id):
        own = item.child and Forebear(flow.child_id(item), digest(flow.item_inputs(item)))
        if forebear := own or item.forebear:
            add(digest(item.elements), forebear, not outdated)
    for elements, unused in (flow.legacy(step_id) or Legacy()).children.items():
        for forebear in unused:
            add(elements, forebear, not (outdated or upstream_ran))
    return found


def _ran(flow: Flow, step_id: str) -> bool:
    state = flow.step(step_id)
    return bool(state.started_at) and not state.carried


def _upstream_ran(flow: Flow, step_id: str) -> bool:
    return any(_ran(flow, provider) for provider in flow.graph.upstream[step_id])


def _was_undone(flow: Flow, step_id: str) -> bool:
    """A child whose rollback failed in part has still been undone in part."""
    state = flow.step(step_id)
    undone = state.undone > 0 or (state.doomed and step_id in flow.graph.plan.children)
    return undone and state.status is StepStatus.COMPLETED


def _onward(flow: Flow, unvisited: list[str]) -> set[str]:
    """These Steps, and all that is downstream of them."""
    found = set()
    while unvisited:
        if (step_id := unvisited.pop()) not in found:
            found.add(step_id)
            unvisited += [consumer for consumer, _ in flow.graph.consumers[step_id]]
    return found


def carry_over(t: Transition, step_id: str) -> None:
    """Completes a ready Step with its earlier outputs, with no call and no fold, or else has it start."""
    if not t.flow.is_awake(step_id):
        return
    legacy = t.flow.legacy(step_id)
    if not (legacy and legacy.kept) or _upstream_ran(t.flow, step_id):
        t.add(Task.START, step_id)
        return
    state, declared = t.flow.step(step_id), {attribute.name for attribute in t.graph.steps[step_id].outputs}
    state.carried, state.started_at = True, t.now
    t.flow.set_inputs(step_id, legacy.kept.inputs)
    t.emit("step_started", step_id=step_id, inputs=legacy.kept.inputs)
    steps.complete(
        t, step_id, {name: value for name, value in legacy.kept.outputs.items() if name in declared}
    )
    legacy.kept = None


def inherit(t: Transition, item: Item) -> None:
    """Gives a new item the token of its like in the failed Flow, or the child that holds its tokens."""
    if not (legacy := t.flow.legacy(item.step)) or not (legacy.tokens or legacy.children):
        return
    inputs = digest(t.flow.item_inputs(item))
    if tokens := legacy.tokens.get(inputs):
        item.token, item.unanswered = tokens.pop(0), True
    # Even if the item's other inputs have changed, those of some work inside its child may not have.
    if forebears := legacy.children.get(digest(item.elements)):
        forebear = forebears.pop(0)
        stands = forebear.stands_for == inputs and not _upstream_ran(t.flow, item.step)
        item.forebear = forebear if stands else Forebear(forebear.flow_id)


def consider(t: Transition, offer: Offer) -> None:
    """Whichever Flow has the last word on a token must see that its work stands or is undone."""
    item, legacy = t.flow.find_item(offer.token), t.flow.legacy(offer.step_id) or Legacy()
    if item and item.status in UNSETTLED:
        item.early_success = offer.outputs
    elif item:
        if item.status is ItemStatus.FAILED and item.outputs is None:
            items.succeed_late(t, item, offer.outputs)
    elif legacy.heir:
        t.post(legacy.heir, f"offer/{offer.token}", offer)
    else:
        legacy.tokens = {
            inputs: [token for token in tokens if token != offer.token]
            for inputs, tokens in legacy.tokens.items()
        }
        _decline(t, offer.token)


def take_back(t: Transition, token: str) -> None:
    if not (item := t.flow.find_item(token)):  # this Flow only passed the token on
        _decline(t, token)
    elif item.heir:
        item.heir = None
        items.undo_late_success(t, item)


def _decline(t: Transition, token: str) -> None:
    assert t.head.retry_of
    t.post(t.head.retry_of, f"decline/{token}", Decline(token))
