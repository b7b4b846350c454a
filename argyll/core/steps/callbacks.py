"""Results that services post to a webhook URL."""

from hmac import compare_digest

from argyll.core.items import meta
from argyll.core.kinds import kind_of
from argyll.core.state.transition import Transition
from argyll.core.steps import attempts
from argyll.model.calls.attempts import Action, Success
from argyll.model.errors import Forbidden, Invalid
from argyll.model.flows.messages import Callback
from argyll.model.flows.state import Item


def receive(t: Transition, callback: Callback) -> None:
    """A callback for settled work is no error, and changes nothing."""
    item = _addressee(t, callback)
    if isinstance(callback.result, Success):
        attempts.succeeded(t, item, callback.action, callback.result.response, callback.late)
    elif callback.retry:
        attempts.crashed(t, item, callback)
    else:
        attempts.refused(t, item, callback.action, callback.result, callback.late)


def _addressee(t: Transition, callback: Callback) -> Item:
    if not (step := t.graph.steps.get(callback.step_id)):
        raise Invalid(f"flow {t.head.id!r} has no step {callback.step_id!r}")
    item = t.flow.find_item(callback.token)
    if not item or item.step != step.id:
        raise Invalid(f"step {step.id!r} has no work item with the token {callback.token!r}")
    if t.world.policy.sign_callbacks:
        given = callback.signature or ""
        if not (given.isascii() and compare_digest(given, meta.signature(t.flow, item.token))):
            raise Forbidden(
                "the signature is missing or wrong: post to the webhook URL exactly as it was given"
            )
    # A person may have had the item undone with a later definition, and either may be the one to call back.
    if not any(
        kind_of(each).takes_callback(each, callback.action) for each in (step, t.flow.definition(item))
    ):
        raise Invalid(f"step {step.id!r} has no async {callback.action} action, so it takes no such callback")
    if not (item.sent if callback.action is Action.INVOKE else item.undo_sent):
        raise Invalid(f"the work item's {callback.action} call has not been sent")
    return item
