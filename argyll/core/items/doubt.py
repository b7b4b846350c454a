"""Whether a service may have done, or undone, work that it never confirmed."""

import re

from argyll.model.calls import Action, Failure
from argyll.model.flows import Item, ItemStatus

_PAYMENT_REQUIRED, _UNPROCESSABLE, _UNAVAILABLE = 402, 422, 503

# The first release recorded no doubt, so for its attempts the last error is all there is to go by.
_LEFT_DOUBT = re.compile(r"HTTP 5(?!03)\d\d|no (response|callback) within|the call (to|failed)")
_WAS_FINAL = re.compile(r"HTTP 4(02|22)\b")


def note(item: Item, failure: Failure, by_callback: bool = False) -> None:
    """Records what a failed attempt, or a problem callback, tells of the item's current action."""
    before = of_undo(item) if item.action is Action.COMPENSATE else of_work(item)
    if _is_final(item, failure, by_callback):
        doubt = False if before else None
    elif failure.status is None:
        doubt = before or failure.in_doubt
    else:
        doubt = before or (failure.status >= 500 and failure.status != _UNAVAILABLE) or None
    if item.action is Action.COMPENSATE:
        item.undo_doubt = bool(doubt)
    elif doubt is not None:
        item.doubt = doubt


def _is_final(item: Item, failure: Failure, by_callback: bool) -> bool:
    """Any other refusal may come from a gateway, which knows nothing of earlier attempts."""
    if item.action is Action.INVOKE and item.earlier_inputs is not None:
        # Its token was first used with other inputs, and the service may be refusing only that.
        return failure.status == _PAYMENT_REQUIRED
    return by_callback or failure.status in (_PAYMENT_REQUIRED, _UNPROCESSABLE)


def of_work(item: Item) -> bool:
    if item.doubt is not None:
        return item.doubt
    was_retryable = item.unanswered if item.has_failed else item.retries > 0
    return was_retryable and bool(_LEFT_DOUBT.match(item.error or ""))


def of_undo(item: Item) -> bool:
    if item.undo_doubt is not None:
        return item.undo_doubt
    if item.status is ItemStatus.COMPENSATE_FAILED and item.retries:  # nothing tells of the earlier attempts
        return not _WAS_FINAL.match(item.error or "")
    return bool(_LEFT_DOUBT.match(item.error or ""))
