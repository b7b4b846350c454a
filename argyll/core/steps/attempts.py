"""What the end of an attempt, or a callback, means for a Work Item's invocation or compensation."""

from msgspec.structs import replace

from argyll.core.items import (
    attention,
    backoff,
    doubt,
    following,
    keys,
    outputs,
    parallelism,
    remains,
    rollback,
    settling,
)
from argyll.core.kinds import kind_of
from argyll.core.state.transition import Transition
from argyll.core.steps import dispatch
from argyll.model.calls.attempts import Accepted, Action, FailedAttempt, Success
from argyll.model.calls.verdicts import TryAgain
from argyll.model.errors import Forbidden, Invalid
from argyll.model.events import EventType
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.leases import BeatAnswer, Progress
from argyll.model.flows.messages import Callback, Ended, Renew
from argyll.model.flows.state import BEING_UNDONE, UNDER_WAY, UNSETTLED, Item, ItemStatus, UndoOf
from argyll.model.values.instants import rfc3339
from argyll.model.values.json import JsonObject, dumps

_NOT_THERE = (404, 410)
_PROGRESS_EVERY_MS = 1000


def fell_due(t: Transition, item: Item) -> None:
    if t.claim and item.claim == t.claim:  # the claimant never heard that its claim was committed
        _remind_claimant(t, item)
    elif not item.due or (item.due.at > t.now and not kind_of(t.flow.definition(item)).is_silent(t, item)):
        return
    elif item.status not in UNDER_WAY:
        if t.may_claim:
            dispatch.claim(t, item)
    elif attempt := kind_of(t.flow.definition(item)).overdue(t, item):
        failed(t, item, attempt)


def renew(t: Transition, renewal: Renew) -> None:
    if (item := t.flow.item(renewal.token)).claim == renewal.claim:
        kind_of(t.flow.definition(item)).set_deadline(t, item, renewal.sent_at)
        _remind_claimant(t, item)


def _remind_claimant(t: Transition, item: Item) -> None:
    kind = kind_of(t.flow.definition(item))
    if all(attempt.call.token != item.token for attempt in t.effects.attempts) and kind.prepare(t, item):
        t.effects.attempts.append(kind.attempt(t, item))


def ended(t: Transition, report: Ended) -> None:
    """Of an attempt that has been superseded, only a success counts."""
    item = t.flow.item(report.token)
    result = report.result
    if isinstance(result, Success) and report.action is Action.INVOKE:
        result = _unless_about_something_else(t, item, result)
    match result:
        case Success(response):
            succeeded(t, item, report.action, response, report.late)
        case _ if item.claim != report.claim:
            pass
        case FailedAttempt(stale_token=True):
            give_back(t, item, token_refused_at=report.sent_at)
        case FailedAttempt() as attempt:
            failed(t, item, attempt)
        case Accepted():
            kind_of(t.flow.definition(item)).set_deadline(t, item, report.sent_at)
        case None:
            give_back(t, item, item.current.token_refused_at)


def _unless_about_something_else(t: Transition, item: Item, answer: Success) -> Success | FailedAttempt:
    """Some providers say "declined" or "pending" with a 200. A mapping is trusted to know its answers."""
    wanted = () if item.step in t.graph.pure else t.graph.steps[item.step].item_outputs
    if not (answer.response and wanted) or any(
        each.transform or each.invocation_name in answer.response for each in wanted
    ):
        return answer
    names = ", ".join(repr(each.invocation_name) for each in wanted)
    error = f"the response gives none of the outputs, which are {names}; a response script can judge it"
    return FailedAttempt(error, in_doubt=True)


def called_back(t: Transition, callback: Callback) -> None:
    """A callback for settled work is no error, and changes nothing."""
    item, result = _addressee(t, callback), callback.result
    if isinstance(result, Progress):
        t.effects.to_beat = _hear_beat(t, item, callback, result)
    elif isinstance(result, Success):
        if callback.action is Action.INVOKE and (item.status in UNSETTLED or remains.may_succeed_late(item)):
            outputs.check_gives_some(t, t.graph.steps[item.step], result.response)
        succeeded(t, item, callback.action, result.response, callback.late)
    elif callback.action is Action.COMPENSATE and not _is_current_undo(item, callback.late):
        return
    elif not callback.retry:
        refused(t, item, callback.action, result)
    elif _is_under_way(item, callback):  # a problem that asks for a retry ends its attempt as a 500 would
        failed(t, item, FailedAttempt(result.error, status=500))


def _hear_beat(t: Transition, item: Item, callback: Callback, progress: Progress) -> BeatAnswer:
    is_current = callback.action is Action.INVOKE or _is_current_undo(item, callback.late)
    if not (is_current and _is_under_way(item, callback) and item.attempt):
        return BeatAnswer(stop=True, ended=True)
    kind_of(t.flow.definition(item)).hear(t, item, progress.within)
    note_progress(t, item, progress)
    return BeatAnswer(stop=item.action is Action.INVOKE and bool(t.head.failure), ended=False)


def note_progress(t: Transition, item: Item, progress: Progress) -> None:
    action = item.current
    if progress.value is None or dumps(progress.value) == dumps(action.progress):  # to Python, true is 1
        return
    action.progress = progress.value
    if t.now - action.progress_told_at >= _PROGRESS_EVERY_MS:
        action.progress_told_at = t.now
        t.emit_for(item, EventType.WORK_PROGRESS, progress=progress.value)


def _is_under_way(item: Item, callback: Callback) -> bool:
    """The attempt that it answers, and not a later one."""
    is_same_attempt = item.action is callback.action and callback.attempt in (None, item.current.retries + 1)
    return item.status in UNDER_WAY and is_same_attempt


def _addressee(t: Transition, callback: Callback) -> Item:
    if not (step := t.graph.steps.get(callback.step_id)):
        raise Invalid(f"flow {t.head.id!r} has no step {callback.step_id!r}")
    item = t.flow.find_item(callback.token)
    if not item or item.step != step.id:
        raise Invalid(f"step {step.id!r} has no work item with the token {callback.token!r}")
    if t.world.policy.sign_callbacks and not t.flow.has_signed(item.token, callback.signature):
        raise Forbidden("the signature is missing or wrong: post to the webhook URL exactly as it was given")
    action = item.invocation if callback.action is Action.INVOKE else item.compensation
    # A person may have had the item undone with a later definition, and either may be the one to call back.
    if not (action and action.may_call_back) and not any(
        kind_of(each).takes_callback(each, callback.action) for each in (step, t.flow.definition(item))
    ):
        raise Invalid(f"step {step.id!r} has no async {callback.action} action, so it takes no such callback")
    if not (action and action.sent):
        raise Invalid(f"the work item's {callback.action} call has not been sent")
    return item


def succeeded(t: Transition, item: Item, action: Action, response: JsonObject, late: bool) -> None:
    if action is Action.COMPENSATE:
        if _is_current_undo(item, late):
            _undone(t, item)
    elif item.status in UNSETTLED:
        settling.succeed(t, item, response)
    elif remains.may_succeed_late(item):
        produced, bad_mapping = outputs.from_response(t, t.graph.steps[item.step], response)
        item.unmapped = bool(bad_mapping)
        settling.succeed_late(t, item, produced)


def refused(t: Transition, item: Item, action: Action, problem: FailedAttempt) -> None:
    """A problem callback, which is the service's last word."""
    if item.status in (UNSETTLED if action is Action.INVOKE else BEING_UNDONE):
        doubt.note(item, problem, is_last_word=True)
        _give_up(t, item, problem, Code.REFUSED)
    elif action is Action.COMPENSATE:
        doubt.end(item.undo)
    elif item.status is ItemStatus.FAILED and item.invocation.in_doubt and not item.handed_to:
        doubt.note(item, problem, is_last_word=True)
        if item.attention and not item.invocation.in_doubt:
            attention.end(t, item)
            t.emit_for(item, EventType.ATTENTION_RESOLVED, action="refused", note=problem.error)


def _is_current_undo(item: Item, late: bool) -> bool:
    return not item.handed_to and late == (item.undo_of is UndoOf.LATE_SUCCESS)


def _undone(t: Transition, item: Item) -> None:
    was_given_up = item.status is ItemStatus.COMPENSATE_FAILED and item.undo.in_doubt
    if item.status in BEING_UNDONE:
        rollback.finish(t, item, None)
    elif was_given_up and not item.succeeded_after_doubt:
        rollback.mark_undone(t, item)
        t.emit_for(item, EventType.COMP_SUCCEEDED)


def failed(t: Transition, item: Item, attempt: FailedAttempt, again: TryAgain | None = None) -> None:
    """`again` is a script's word, which holds whatever the status."""
    step, action, is_invocation = t.flow.definition(item), item.current, item.action is Action.INVOKE
    work = backoff.settings_for(step.work, item.action)
    doubt.note(item, attempt)
    is_retryable = backoff.is_retryable(work, attempt, action.in_doubt) and not _had_nothing_to_undo(
        item, attempt
    )
    if not (again or is_retryable or backoff.is_throttled(step, item.action, attempt.status)):
        _give_up(t, item, attempt, _code_of_final(attempt))
        return
    if is_invocation:
        t.emit_for(item, EventType.WORK_NOT_COMPLETED, error=attempt.error)

    chance = int(t.flow.secret(f"jitter/{item.token}/{action.retries}")[:4], 16) / 0x10000
    delay, trying_until = backoff.next_delay(work, t.world.policy, action.retries, chance), None
    # A success that came since needs a compensation of its own, which must not wait a day for this one.
    if delay is None and not (is_invocation or item.succeeded_after_doubt):
        trying_until = keys.end_of_trying(step, item)
        delay = trying_until and backoff.longer_delay(work, t.world.policy, action.retries, chance)
    asked = again.after if again and again.after is not None else attempt.retry_after
    retry_at = t.now + max(delay or 0, asked or 0)

    failure = Failure(Code.GAVE_UP, attempt.error, status=attempt.status)
    if delay is None or (trying_until and retry_at > trying_until):
        settling.fail_action(t, item, failure, unanswered=True)
    elif following.why_halted(t, item):
        settling.fail_action(t, item, replace(failure, code=Code.STOPPED), unanswered=True)
    elif keys.is_repeat_unsafe(step, item, item.action, retry_at):
        settling.fail_action(t, item, keys.outlived(failure), unanswered=True)
    else:
        _schedule_retry(t, item, failure, retry_at, trying_until)


def _schedule_retry(t: Transition, item: Item, failure: Failure, at: int, trying_until: int | None) -> None:
    action, is_invocation = item.current, item.action is Action.INVOKE
    action.failure, action.released = failure, None
    if trying_until and not item.trying_until:
        rollback.finish(t, item, failure, trying_until)
    elif item.is_following and not trying_until:
        parallelism.end_attempt_and_stay(t, item, failure)
    else:
        parallelism.vacate(t, item, failure)
    item.move(ItemStatus.NOT_COMPLETED if is_invocation else ItemStatus.COMPENSATE_PENDING)
    if not action.retries:
        action.failing_since = t.now
    action.retries += 1
    parallelism.set_due(t, item, at)
    scheduled = EventType.WORK_RETRY_SCHEDULED if is_invocation else EventType.COMP_RETRY_SCHEDULED
    t.emit_for(item, scheduled, retry_count=action.retries, next_retry_at=rfc3339(at))


def _code_of_final(attempt: FailedAttempt) -> Code:
    """With no status, either a 2xx could not be used, or no request could be made of the values."""
    if attempt.status:
        return Code.REFUSED
    return Code.BAD_OUTPUT if attempt.in_doubt else Code.BAD_INPUT


def _give_up(t: Transition, item: Item, attempt: FailedAttempt, code: Code) -> None:
    if _had_nothing_to_undo(item, attempt):
        rollback.finish(t, item, None)
    else:
        settling.fail_action(t, item, Failure(code, attempt.error, status=attempt.status))


def _had_nothing_to_undo(item: Item, attempt: FailedAttempt) -> bool:
    """A plain 404 is also what a mistyped URL gets, and one to a follow is not about the work."""
    is_for_doubt = item.action is Action.COMPENSATE and item.undo_of is UndoOf.DOUBT
    return is_for_doubt and attempt.is_problem and attempt.status in _NOT_THERE and not item.is_following


def give_back(t: Transition, item: Item, token_refused_at: int | None) -> None:
    """The item keeps its turn and its place in a Connection's queue, and spends no retry."""
    assert item.attempt
    item.attempt.span = None  # nothing was sent, or the service did not look at it
    if item.status is ItemStatus.ACTIVE and following.why_halted(t, item):
        failure = Failure(Code.STOPPED, "not called because the work had been stopped")
        settling.fail(t, item, failure, settling.is_left_open(item))
        return
    since = item.attempt.due_since or t.now
    parallelism.end_attempt(t, item)
    item.current.token_refused_at = token_refused_at
    if item.status is ItemStatus.COMPENSATING:
        item.move(ItemStatus.COMPENSATE_PENDING)
    else:
        item.move(ItemStatus.NOT_COMPLETED if item.invocation.retries else ItemStatus.PENDING)
    parallelism.set_due(t, item, since)
