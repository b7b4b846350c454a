"""A retry's use of what the failed Flow handed over, and what becomes of a success that comes after that."""

from argyll.core.items import settling
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import ending
from argyll.model.digests import digest
from argyll.model.events import EventType
from argyll.model.flows import (
    UNSETTLED,
    CarryOver,
    EarlierChild,
    Item,
    ItemStatus,
)
from argyll.model.messages import Decline, Offer


def ran(flow: Flow, step_id: str) -> bool:
    state = flow.step(step_id)
    return bool(state.started_at) and not state.carried


def _upstream_ran(flow: Flow, step_id: str) -> bool:
    return any(ran(flow, provider) for provider in flow.graph.upstream[step_id])


def carry(t: Transition, step_id: str) -> None:
    """Completes a ready Step with its earlier outputs, with no call and no fold, or else has it start."""
    if not t.flow.is_awake(step_id):
        return
    carry_over = t.flow.carry_over(step_id)
    if not (carry_over and carry_over.kept) or _upstream_ran(t.flow, step_id):
        t.add(Rule.START, step_id)
        return
    state, declared = t.flow.step(step_id), {attribute.name for attribute in t.graph.steps[step_id].outputs}
    state.carried, state.started_at = True, t.now
    t.flow.set_inputs(step_id, carry_over.kept.inputs)
    t.emit(EventType.STEP_STARTED, step_id=step_id, inputs=carry_over.kept.inputs)
    ending.complete(
        t, step_id, {name: value for name, value in carry_over.kept.outputs.items() if name in declared}
    )
    carry_over.kept = None


def keep_token(t: Transition, item: Item) -> None:
    """Gives a new item the token that it had in the failed Flow, or the child to take over from."""
    if not (carry_over := t.flow.carry_over(item.step)) or not (carry_over.tokens or carry_over.children):
        return
    inputs = digest(t.flow.item_inputs(item))
    if tokens := carry_over.tokens.get(inputs):
        item.token, item.unanswered = tokens.pop(0), True
    # Even if the item's other inputs have changed, those of some work inside its child may not have.
    if earlier_children := carry_over.children.get(digest(item.elements)):
        earlier_child = earlier_children.pop(0)
        stands = earlier_child.stands_for == inputs and not _upstream_ran(t.flow, item.step)
        item.earlier_child = earlier_child if stands else EarlierChild(earlier_child.flow_id)


def consider(t: Transition, offer: Offer) -> None:
    """Whichever Flow has the last word on a token must see that its work stands or is undone."""
    item, carry_over = t.flow.find_item(offer.token), t.flow.carry_over(offer.step_id) or CarryOver()
    if item and item.status in UNSETTLED:
        item.early_success = offer.outputs
    elif item:
        if item.status is ItemStatus.FAILED and item.outputs is None:
            settling.succeed_late(t, item, offer.outputs)
    elif carry_over.handed_to:
        t.post(carry_over.handed_to, f"offer/{offer.token}", offer)
    else:
        carry_over.tokens = {
            inputs: [token for token in tokens if token != offer.token]
            for inputs, tokens in carry_over.tokens.items()
        }
        _decline(t, offer.token)


def take_back(t: Transition, token: str) -> None:
    if not (item := t.flow.find_item(token)):  # this Flow only passed the token on
        _decline(t, token)
    elif item.handed_to:
        item.handed_to = None
        settling.undo_late_success(t, item)


def _decline(t: Transition, token: str) -> None:
    assert t.head.retry_of
    t.post(t.head.retry_of, f"decline/{token}", Decline(token))
