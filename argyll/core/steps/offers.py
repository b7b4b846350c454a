"""A success that comes after its token was handed to a retry. Whoever has the token sees to its work."""

from argyll.core.items import rollback, settling
from argyll.core.state.transition import Transition
from argyll.model.flows.messages import Decline, Offer
from argyll.model.flows.state import UNSETTLED, CarryOver, ItemStatus, StepStatus


def consider(t: Transition, offer: Offer) -> None:
    item, carry_over = t.flow.find_item(offer.token), t.flow.carry_over(offer.step_id) or CarryOver()
    if item is None and carry_over.handed_to:
        t.post(carry_over.handed_to, f"offer/{offer.token}", offer)
    elif item is None:
        carry_over.tokens = {
            inputs: [token for token in tokens if token != offer.token]
            for inputs, tokens in carry_over.tokens.items()
        }
        _decline(t, offer.token)
    elif item.outputs is None:
        may_yet_be_used = (
            t.flow.step(item.step).status is StepStatus.PENDING and item.status is ItemStatus.FAILED
        )
        if item.status in UNSETTLED or may_yet_be_used:
            item.early_success = offer.outputs
        else:
            settling.succeed_late(t, item, offer.outputs)


def take_back(t: Transition, token: str) -> None:
    if not (item := t.flow.find_item(token)):  # this Flow only passed the token on
        _decline(t, token)
    elif item.handed_to:
        item.handed_to = None
        rollback.undo_late_success(t, item)


def _decline(t: Transition, token: str) -> None:
    assert t.head.retry_of
    t.post(t.head.retry_of, f"decline/{token}", Decline(token))
