"""Whether a service may have done, or undone, work that it never confirmed."""

import re
from http import HTTPStatus

from argyll.model.calls.attempts import Action, Failure
from argyll.model.flows.state import BEING_UNDONE, Item, ItemStatus

# The first release recorded no doubt, so for its attempts the last error is all there is to go by.
_LEFT_DOUBT = re.compile(r"HTTP 5(?!03)\d\d|no (response|callback) within|the call (to|failed)")
_WAS_UNUSABLE = re.compile(r"the response is ")
_WAS_IN_PROGRESS = re.compile(r"HTTP 409\b")
_WAS_FINAL = re.compile(r"HTTP 4(02|22)\b")


def note(item: Item, failure: Failure, by_callback: bool = False) -> None:
    """Records what a failed attempt, or a problem callback, tells of the item's current action."""
    before = of_undo(item) if item.action is Action.COMPENSATE else of_work(item)
    doubt = not _is_final(item, failure, by_callback) and (before or _leaves_doubt(failure))
    if item.action is Action.COMPENSATE:
        item.undo_doubt = doubt
    elif doubt or before or _could_be_misread(item, failure, by_callback):
        item.doubt = doubt


def end_by_script(item: Item, failure: Failure) -> None:
    """A script's `fail` is the last word, as a problem callback is."""
    is_final = item.is_following or _is_final(item, failure, by_callback=True)
    item.doubt = not is_final and of_work(item)


def _leaves_doubt(failure: Failure) -> bool:
    if failure.status is None:
        return failure.in_doubt
    return failure.status >= 500 and failure.status != HTTPStatus.SERVICE_UNAVAILABLE


def _is_final(item: Item, failure: Failure, by_callback: bool) -> bool:
    """Any other refusal may come from a gateway, which knows nothing of earlier attempts."""
    if item.is_following:  # to refuse a GET says nothing of the work that the first request began
        return False
    if item.action is Action.INVOKE and item.earlier_inputs is not None:
        # Its token was first used with other inputs, and the service may be refusing only that.
        return failure.status == HTTPStatus.PAYMENT_REQUIRED
    return by_callback or failure.status in (HTTPStatus.PAYMENT_REQUIRED, HTTPStatus.UNPROCESSABLE_ENTITY)


def _could_be_misread(item: Item, failure: Failure, by_callback: bool) -> bool:
    """As an error of the first release that left doubt. Otherwise nothing is stored, to keep its format."""
    if failure.status is None:
        return not by_callback or any(each.match(failure.error) for each in (_WAS_UNUSABLE, _WAS_IN_PROGRESS))
    return failure.status == HTTPStatus.CONFLICT and item.retries > 0


def of_work(item: Item) -> bool:
    if item.doubt is not None:
        return item.doubt
    error = item.error or ""
    if item.has_failed and not item.unanswered:  # the first release retried neither of these
        return bool(_WAS_UNUSABLE.match(error) or (item.retries and _WAS_IN_PROGRESS.match(error)))
    return (item.has_failed or item.retries > 0) and bool(_LEFT_DOUBT.match(error))


def of_undo(item: Item) -> bool:
    if item.undo_doubt is not None:
        return item.undo_doubt
    error = item.error or ""
    if item.status is ItemStatus.COMPENSATE_FAILED and item.retries:  # nothing tells of the earlier attempts
        return not _WAS_FINAL.match(error)
    return bool(_LEFT_DOUBT.match(error) or _WAS_UNUSABLE.match(error))


def may_be_undone(item: Item) -> bool:
    """Its compensation is under way, or failed in a way that leaves doubt."""
    failed_in_doubt = item.status is ItemStatus.COMPENSATE_FAILED and of_undo(item)
    return item.status in BEING_UNDONE or (failed_in_doubt and not item.stands)


def is_standing(item: Item) -> bool:
    """Its work was done, and has not been undone."""
    is_kept = item.stands or item.status in (ItemStatus.SUCCEEDED, ItemStatus.COMPENSATE_FAILED)
    return item.outputs is not None and is_kept and not may_be_undone(item)
