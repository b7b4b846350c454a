"""Whether a service may have done, or undone, work that it never confirmed.

| An attempt got | Leaves doubt | Ends an earlier attempt's doubt |
| --- | --- | --- |
| No answer once it may have been sent, or a 2xx that can't be used | Yes | No |
| 302 or 303, which many endpoints give after the work | Yes | No |
| A 503 that is a problem, or has Retry-After | No | No |
| Any other 5xx. A router's own timeout is a plain 503 | Yes | No |
| 402 | No | Yes |
| A 422 that is a problem, a problem callback, a script's `fail` on a 2xx | No | Unless its inputs changed |
| Any other status, which may come from a gateway that knows nothing of earlier attempts | No | No |
"""

from http import HTTPStatus

from argyll.model.calls.attempts import Action, FailedAttempt
from argyll.model.flows.state import BEING_UNDONE, ActionState, Doubt, Item, ItemStatus


def note(item: Item, attempt: FailedAttempt, is_last_word: bool = False) -> None:
    """Records what a failed attempt tells of the item's current action.

    The last word is a problem callback, or a script's `fail` on a 2xx.
    """
    action = item.current
    if _ends_doubt(item, attempt, is_last_word):
        end(action)
    elif _leaves_doubt(attempt) and not is_last_word:
        action.doubt = Doubt.OPEN
    elif attempt.status == HTTPStatus.CONFLICT and action.retries and not action.in_doubt:
        action.doubt = Doubt.ENDED  # the service may be at work on an attempt that seemed not to arrive


def end(action: ActionState) -> None:
    if action.in_doubt:
        action.doubt = Doubt.ENDED


def _leaves_doubt(attempt: FailedAttempt) -> bool:
    match attempt.status:
        case None:
            return attempt.in_doubt
        case HTTPStatus.SERVICE_UNAVAILABLE:
            return not attempt.is_problem and attempt.retry_after is None
        case status:
            return status >= 500 or status in (HTTPStatus.FOUND, HTTPStatus.SEE_OTHER)


def _ends_doubt(item: Item, attempt: FailedAttempt, is_last_word: bool) -> bool:
    if item.is_following:  # to refuse a follow says nothing of the work that the first request began
        return is_last_word
    if item.action is Action.COMPENSATE and item.undo.fresh_key:
        return False  # it may be refused just because an earlier key did undo the work
    if attempt.status == HTTPStatus.PAYMENT_REQUIRED:
        return True
    if item.action is Action.INVOKE and item.earlier.inputs is not None:
        return False  # its token was first used with other inputs, and the service may be refusing only that
    return is_last_word or (attempt.status == HTTPStatus.UNPROCESSABLE_ENTITY and attempt.is_problem)


def may_be_undone(item: Item) -> bool:
    """Its compensation is under way, or failed in a way that leaves doubt, or a person may have undone it."""
    failed_in_doubt = item.status is ItemStatus.COMPENSATE_FAILED and item.undo.in_doubt
    by_hand = item.status is ItemStatus.FAILED and item.said_undone
    return item.status in BEING_UNDONE or ((failed_in_doubt or by_hand) and not item.stands)


def is_standing(item: Item) -> bool:
    """Its work was done, and has not been undone."""
    is_kept = item.stands or item.status in (ItemStatus.SUCCEEDED, ItemStatus.COMPENSATE_FAILED)
    return item.outputs is not None and is_kept and not may_be_undone(item)
