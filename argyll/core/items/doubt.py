"""Whether a service may have done, or undone, work that it never confirmed."""

from http import HTTPStatus

from argyll.model.calls.attempts import Action, FailedAttempt
from argyll.model.flows.state import BEING_UNDONE, ActionState, Doubt, Item, ItemStatus


def note(item: Item, attempt: FailedAttempt, by_callback: bool = False) -> None:
    """Records what a failed attempt, or a problem callback, tells of the item's current action."""
    action = item.current
    if _is_final(item, attempt, by_callback):
        end(action)
    elif _leaves_doubt(attempt):
        action.doubt = Doubt.OPEN
    elif attempt.status == HTTPStatus.CONFLICT and action.retries and not action.in_doubt:
        action.doubt = Doubt.ENDED  # the service may be at work on an attempt that seemed not to arrive


def note_script_said_fail(item: Item, attempt: FailedAttempt) -> None:
    """That is the last word, as a problem callback is, and it counts for a follow too."""
    if item.is_following or _is_final(item, attempt, by_callback=True):
        end(item.current)


def end(action: ActionState) -> None:
    if action.in_doubt:
        action.doubt = Doubt.ENDED


def _leaves_doubt(attempt: FailedAttempt) -> bool:
    if attempt.status is None:
        return attempt.in_doubt
    return attempt.status >= 500 and attempt.status != HTTPStatus.SERVICE_UNAVAILABLE


def _is_final(item: Item, attempt: FailedAttempt, by_callback: bool) -> bool:
    """Any other refusal may come from a gateway, which knows nothing of earlier attempts."""
    if item.is_following:  # to refuse a GET says nothing of the work that the first request began
        return False
    if item.action is Action.INVOKE and item.earlier.inputs is not None:
        # Its token was first used with other inputs, and the service may be refusing only that.
        return attempt.status == HTTPStatus.PAYMENT_REQUIRED
    return by_callback or attempt.status in (HTTPStatus.PAYMENT_REQUIRED, HTTPStatus.UNPROCESSABLE_ENTITY)


def may_be_undone(item: Item) -> bool:
    """Its compensation is under way, or failed in a way that leaves doubt."""
    failed_in_doubt = item.status is ItemStatus.COMPENSATE_FAILED and item.undo.in_doubt
    return item.status in BEING_UNDONE or (failed_in_doubt and not item.stands)


def is_standing(item: Item) -> bool:
    """Its work was done, and has not been undone."""
    is_kept = item.stands or item.status in (ItemStatus.SUCCEEDED, ItemStatus.COMPENSATE_FAILED)
    return item.outputs is not None and is_kept and not may_be_undone(item)
