"""What the end of an attempt means for its Work Item, be it an invocation or a compensation."""

from argyll.core.items import attention, backoff, doubt, following, outputs, parallelism, rollback, settling
from argyll.core.kinds import kind_of
from argyll.core.state.transition import Transition
from argyll.core.steps import dispatch
from argyll.model.calls.attempts import Accepted, Action, Failure, Success
from argyll.model.events import EventType
from argyll.model.flows.messages import Callback, Ended, Renew
from argyll.model.flows.state import BEING_UNDONE, UNDER_WAY, UNSETTLED, Item, ItemStatus, UndoOf
from argyll.model.values.instants import rfc3339
from argyll.model.values.json import JsonObject

_NOT_THERE = (404, 410)


def fell_due(t: Transition, item: Item) -> None:
    kind = kind_of(t.flow.definition(item))
    if t.claim and item.claim == t.claim:  # the claimant never heard that its claim was committed
        _remind_claimant(t, item)
    elif item.due_at is None or item.due_at > t.now:
        return
    elif item.status not in UNDER_WAY:
        if t.may_claim:
            dispatch.claim(t, item)
    elif isinstance(result := kind.overdue(t, item), Success):
        settling.succeed(t, item, result.response)
    else:
        failed(t, item, result)


def renew(t: Transition, renewal: Renew) -> None:
    if (item := t.flow.item(renewal.token)).claim == renewal.claim:
        _count_deadline_from(t, item, renewal.sent_at)
        _remind_claimant(t, item)


def _count_deadline_from(t: Transition, item: Item, sent_at: int) -> None:
    parallelism.set_due(t, item, sent_at + kind_of(t.flow.definition(item)).lease(t, item))


def _remind_claimant(t: Transition, item: Item) -> None:
    kind = kind_of(t.flow.definition(item))
    if all(attempt.call.token != item.token for attempt in t.effects.attempts) and kind.prepare(t, item):
        t.effects.attempts.append(kind.attempt(t, item))


def ended(t: Transition, report: Ended) -> None:
    """Of an attempt that has been superseded, only a success counts."""
    item = t.flow.item(report.token)
    match report.result:
        case Success(response):
            succeeded(t, item, report.action, response, report.late)
        case _ if item.claim != report.claim:
            pass
        case Failure(stale_token=True):
            _give_back(t, item, token_refused_at=report.sent_at)
        case Failure() as failure:
            failed(t, item, failure)
        case Accepted():
            _count_deadline_from(t, item, report.sent_at)
        case None:
            _give_back(t, item, item.token_refused_at)


def succeeded(t: Transition, item: Item, action: Action, response: JsonObject, late: bool) -> None:
    if action is Action.COMPENSATE:
        if _is_current_undo(item, late):
            _undone(t, item)
    elif item.status in UNSETTLED:
        settling.succeed(t, item, response)
    elif settling.may_succeed_late(item):
        produced, _ = outputs.from_response(t, t.graph.steps[item.step], response)
        settling.succeed_late(t, item, produced)


def refused(t: Transition, item: Item, action: Action, problem: Failure, late: bool) -> None:
    """A problem callback, which is the service's last word."""
    if action is Action.COMPENSATE:
        if not _is_current_undo(item, late):
            return
        if item.status in BEING_UNDONE:
            doubt.note(item, problem, by_callback=True)
            _give_up(t, item, problem)
        elif item.undo_doubt:
            item.undo_doubt = False
    elif item.status in UNSETTLED:
        doubt.note(item, problem, by_callback=True)
        _give_up(t, item, problem)
    elif item.status is ItemStatus.FAILED and item.doubt and not item.handed_to:
        doubt.note(item, problem, by_callback=True)
        if item.attention and not item.doubt:
            attention.end(t, item)
            t.emit_for(item, EventType.ATTENTION_RESOLVED, action="refused", note=problem.error)


def crashed(t: Transition, item: Item, callback: Callback) -> None:
    """A problem callback that asks for a retry ends its own attempt, as a 500 would, and no later one."""
    assert isinstance(callback.result, Failure)
    is_own_action = item.action is callback.action and (
        item.action is Action.INVOKE or _is_current_undo(item, callback.late)
    )
    if item.status in UNDER_WAY and is_own_action and callback.attempt in (None, item.retries + 1):
        failed(t, item, Failure(callback.result.error, status=500))


def _is_current_undo(item: Item, late: bool) -> bool:
    return not item.handed_to and late == (item.undo_of is UndoOf.LATE_SUCCESS)


def _undone(t: Transition, item: Item) -> None:
    was_given_up = item.status is ItemStatus.COMPENSATE_FAILED and doubt.of_undo(item)
    if item.status in BEING_UNDONE:
        rollback.finish(t, item, error=None)
    elif was_given_up and not item.succeeded_after_doubt:
        rollback.mark_undone(t, item)
        t.emit_for(item, EventType.COMP_SUCCEEDED)


def _give_up(t: Transition, item: Item, failure: Failure) -> None:
    if item.action is Action.INVOKE:
        settling.fail(t, item, failure.error)
    else:
        rollback.finish(t, item, None if _had_nothing_to_undo(item, failure) else failure.error)


def _had_nothing_to_undo(item: Item, failure: Failure) -> bool:
    return item.action is Action.COMPENSATE and item.undo_of is UndoOf.DOUBT and failure.status in _NOT_THERE


def failed(t: Transition, item: Item, failure: Failure, is_retryable: bool = False) -> None:
    """`is_retryable` is a script's word, which holds whatever the status."""
    action = item.action
    work = backoff.settings_for(t.flow.definition(item).work, action)
    doubt.note(item, failure)
    in_doubt = bool(item.doubt if action is Action.INVOKE else item.undo_doubt)
    is_retryable = (
        is_retryable
        or backoff.is_retryable(work, failure, in_doubt)
        or backoff.is_throttled(t.flow.definition(item), failure.status)
    )
    if _had_nothing_to_undo(item, failure) or not is_retryable:
        _give_up(t, item, failure)
        return
    chance = int(t.flow.secret(f"jitter/{item.token}/{item.retries}")[:4], 16) / 0x10000
    delay = backoff.next_delay(work, t.world.policy, item.retries, chance)
    if action is Action.INVOKE:
        t.emit_for(item, EventType.WORK_NOT_COMPLETED, error=failure.error)
        if delay is None or following.why_halted(t, item):
            settling.fail(t, item, failure.error, unanswered=True)
            return
    elif delay is None:
        rollback.finish(t, item, failure.error)
        return

    if item.is_following:
        parallelism.end_attempt_and_stay(t, item, failure.error)
    else:
        parallelism.vacate(t, item, failure.error)
    item.move(ItemStatus.NOT_COMPLETED if action is Action.INVOKE else ItemStatus.COMPENSATE_PENDING)
    item.error, item.retries = failure.error, item.retries + 1
    parallelism.set_due(t, item, retry_at := t.now + max(delay, failure.retry_after))
    scheduled = EventType.WORK_RETRY_SCHEDULED if action is Action.INVOKE else EventType.COMP_RETRY_SCHEDULED
    t.emit_for(item, scheduled, retry_count=item.retries, next_retry_at=rfc3339(retry_at))


def _give_back(t: Transition, item: Item, token_refused_at: int | None) -> None:
    """The item keeps its turn and its place in a Connection's line, and spends no retry."""
    item.span = None  # nothing was sent, or the service did not look at it
    if item.status is ItemStatus.ACTIVE and following.why_halted(t, item):
        settling.fail(
            t, item, "not called because the work had been stopped", item.unanswered or item.retries > 0
        )
        return
    since = item.due_since or t.now
    parallelism.end_attempt(t, item)
    item.token_refused_at = token_refused_at
    if item.status is ItemStatus.COMPENSATING:
        item.move(ItemStatus.COMPENSATE_PENDING)
    else:
        item.move(ItemStatus.NOT_COMPLETED if item.retries else ItemStatus.PENDING)
    parallelism.set_due(t, item, since)
