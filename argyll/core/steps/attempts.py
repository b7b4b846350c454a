"""What the end of an attempt means for its Work Item, be it an invocation or a compensation."""

from argyll.core.items import backoff, outputs, parallelism, rollback, settling
from argyll.core.kinds import kind_of
from argyll.core.state.transition import Transition
from argyll.core.steps import dispatch
from argyll.model.calls import Accepted, Action, Failure, Success
from argyll.model.events import EventType
from argyll.model.flows import BEING_UNDONE, UNDER_WAY, UNSETTLED, FlowStatus, Item, ItemStatus
from argyll.model.instants import rfc3339
from argyll.model.messages import Ended, Renew
from argyll.model.values import JsonObject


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
        succeeded(t, item, item.action, result.response)
    else:
        _failed(t, item, result)


def renew(t: Transition, renewal: Renew) -> None:
    if (item := t.flow.item(renewal.token)).claim == renewal.claim:
        _count_deadline_from(t, item, renewal.sent_at)
        _remind_claimant(t, item)


def _count_deadline_from(t: Transition, item: Item, sent_at: int) -> None:
    parallelism.set_due(t, item, sent_at + kind_of(t.flow.definition(item)).lease(t, item))


def _remind_claimant(t: Transition, item: Item) -> None:
    if all(attempt.call.token != item.token for attempt in t.effects.attempts):
        t.effects.attempts.append(kind_of(t.flow.definition(item)).attempt(t, item))


def ended(t: Transition, report: Ended) -> None:
    """Of an attempt that has been superseded, only a success counts."""
    item = t.flow.item(report.token)
    match report.result:
        case Success(response):
            succeeded(t, item, report.action, response)
        case _ if item.claim != report.claim:
            pass
        case Failure() as failure:
            _failed(t, item, failure)
        case Accepted():
            _count_deadline_from(t, item, report.sent_at)
        case None:
            _give_back(t, item)


def succeeded(t: Transition, item: Item, action: Action, response: JsonObject) -> None:
    if action is Action.COMPENSATE:
        if item.status in BEING_UNDONE:
            rollback.finish(t, item, error=None)
    elif item.status in UNSETTLED:
        settling.succeed(t, item, response)
    elif item.unanswered:
        produced, _ = outputs.from_response(t, t.graph.steps[item.step], response)
        settling.succeed_late(t, item, produced)


def refused(t: Transition, item: Item, action: Action, error: str) -> None:
    """The service's last word is no."""
    if action is Action.COMPENSATE:
        if item.status in BEING_UNDONE:
            rollback.finish(t, item, error)
    elif item.status in UNSETTLED:
        settling.fail(t, item, error)


def _failed(t: Transition, item: Item, failure: Failure) -> None:
    work, action = t.graph.steps[item.step].work, item.action
    if not backoff.is_retryable(work, failure):
        refused(t, item, action, failure.error)
        return
    chance = int(t.flow.secret(f"jitter/{item.token}/{item.retries}")[:4], 16) / 0x10000
    delay = backoff.next_delay(work, t.world.policy, item.retries, chance)
    if action is Action.INVOKE:
        t.emit_for(item, EventType.WORK_NOT_COMPLETED, error=failure.error)
        if delay is None or _is_halted(t, item):
            settling.fail(t, item, failure.error, unanswered=True)
            return
    elif delay is None:
        rollback.finish(t, item, failure.error)
        return

    parallelism.vacate(t, item)
    item.move(ItemStatus.NOT_COMPLETED if action is Action.INVOKE else ItemStatus.COMPENSATE_PENDING)
    item.error, item.retries = failure.error, item.retries + 1
    parallelism.set_due(t, item, retry_at := t.now + max(delay, failure.retry_after))
    scheduled = EventType.WORK_RETRY_SCHEDULED if action is Action.INVOKE else EventType.COMP_RETRY_SCHEDULED
    t.emit_for(item, scheduled, retry_count=item.retries, next_retry_at=rfc3339(retry_at))


def _give_back(t: Transition, item: Item) -> None:
    """The item keeps its turn, and spends no retry."""
    if item.status is ItemStatus.ACTIVE and _is_halted(t, item):
        settling.fail(
            t, item, "not called because the work had been stopped", item.unanswered or item.retries > 0
        )
        return
    parallelism.end_attempt(t, item)
    if item.status is ItemStatus.COMPENSATING:
        item.move(ItemStatus.COMPENSATE_PENDING)
    else:
        item.move(ItemStatus.NOT_COMPLETED if item.retries else ItemStatus.PENDING)
    parallelism.set_due(t, item, t.now)


def _is_halted(t: Transition, item: Item) -> bool:
    return t.head.status is FlowStatus.FAILED or t.flow.step(item.step).error is not None
