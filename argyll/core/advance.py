"""The one function that moves a Flow: messages go in, and changed state and effects come out."""

from collections.abc import Callable

from argyll.core.flows import (
    beginning,
    by_hand,
    concealing,
    deactivation,
    deadlines,
    exclusive,
    outcome,
    resolving,
)
from argyll.core.items import attention, awaiting, late, rollback, unfolded
from argyll.core.kinds import kind_of, subflow
from argyll.core.replan import moving
from argyll.core.retry import handing_over, passes, taking_over
from argyll.core.state import labels
from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import attempts, dispatch, ending, inputs, reports, responses, starting
from argyll.model.calls.attempts import Response, Success
from argyll.model.definitions.echoes import NO_SECRETS, Secrets
from argyll.model.events import EventType
from argyll.model.flows.due import RESUME, DueKey, DueKind, DueTime
from argyll.model.flows.leases import Reported
from argyll.model.flows.messages import (
    Abandon,
    Abort,
    Callback,
    Cancel,
    Decline,
    Delivery,
    DoubtListed,
    Due,
    Ended,
    HandOver,
    Late,
    Letter,
    ListDoubt,
    Message,
    NeedsAttention,
    Offer,
    Pair,
    Release,
    Renew,
    Report,
    Resolve,
    Retry,
    Reveal,
    Settle,
    StopWaiting,
    Tags,
    TakeOver,
    TriggerFailed,
    Undone,
)
from argyll.model.flows.replanning import Replan


def _start(t: Transition, step_id: str) -> None:
    if (items := starting.new_items(t, step_id)) is None:
        return
    if not t.head.retry_of:
        starting.activate(t, step_id, items)
    elif repeat := t.graph.steps[step_id].repeat:
        passes.activate(t, step_id, repeat)
    else:
        taking_over.activate(t, step_id, items)


_RULES: dict[Rule, Callable[[Transition, str], None]] = {
    Rule.REVIEW: ending.review,
    Rule.DECIDE: inputs.decide,
    Rule.PRUNE: inputs.prune,
    Rule.JUDGE: outcome.judge,
    Rule.CARRY: taking_over.carry,
    Rule.START: _start,
    Rule.RUN: dispatch.run,
    Rule.TALLY: rollback.tally,
    Rule.UNDO: dispatch.undo,
}
_MAY_RUN_SCRIPTS = frozenset({Rule.EXAMINE, Rule.START, Rule.RUN})


def advance(t: Transition, *messages: Message) -> None:
    """Applies the messages in order. Raises a Refusal for a user's request that does not apply."""
    if messages and messages[0] == TakeOver(None):
        taking_over.ask_again_later(t, messages)
        return
    had_failed, actor = t.head.failure is not None, t.actor
    is_new, was_queued = not t.head.begun, exclusive.is_queued(t.head)
    was_resuming = is_new or was_queued or bool(t.head.agenda)
    # Only a commit gives a Flow its place in the queues.
    has_place = not is_new or t.head.is_made_by_flow
    has_deadlines = t.head.start.warn_after or t.head.start.timeout
    deadline = deadlines.next_at(t.head) if has_deadlines and not is_new else None
    if is_new:
        beginning.begin(t)
    if was_queued and has_place:
        beginning.take_turn(t)
    if has_deadlines and deadlines.heed(t):
        _work_through(t)
    if len(messages) > 1:
        t.flow.prefetch_items(filter(None, map(_token_in, messages)))
    for message in messages:
        t.secrets, t.actor = _secrets_in(message), message.by if isinstance(message, Reported) else actor
        _receive(t, message)
        t.secrets = NO_SECRETS
        # A new child must not start a Step of the plan that it is about to leave.
        if not (isinstance(message, TakeOver) and any(isinstance(each, Replan) for each in messages)):
            _work_through(t)
    _claim_ready(t)
    if t.head.children and deactivation.has_failed_and_is_quiet(t):
        rollback.list_doubt_after_children(t)
        _work_through(t)
    if t.head.failure and not had_failed and t.graph.has_waits:
        late.list_all(t)

    t.head.agenda = t.left_over()
    if t.head.agenda or (not has_place and exclusive.is_queued(t.head)):
        t.owe(RESUME, DueTime(t.now, needs_worker=True))
    else:
        if was_resuming or deactivation.may_await_listing(t.flow):
            t.owe(RESUME, None)
        if outcome.complete_if_done(t) and t.head.retry_of:
            taking_over.accept_earlier_work(t)
        deactivation.deactivate_if_quiet(t)
    if has_deadlines:
        deadlines.update(t, deadline)
    deactivation.report_to_parent(t)
    if t.effects.events:
        t.head.updated_at = t.now
    concealing.conceal(t)


def _token_in(message: Message) -> str | None:
    match message:
        case Ended(token) | Due(DueKey(DueKind.WORK, token)) | Delivery(_, Report(token)):
            return token
        case Reported(lease):
            return lease.token
    return None


def _secrets_in(message: Message) -> Secrets:
    result = message.result if isinstance(message, Ended | Callback) else message
    return result.secrets if isinstance(result, Success | Response | Resolve | Settle) else NO_SECRETS


def _receive(t: Transition, message: Message) -> None:
    match message:
        case Ended(result=Response() as response):
            responses.judge(t, message, response)
        case Ended():
            attempts.ended(t, message)
        case Due(DueKey(DueKind.WORK, token)):
            if item := t.flow.find_item(token):
                attempts.fell_due(t, item)
        case Due(DueKey(DueKind.WINDOW, step_id)):
            if step_id in t.graph.steps:  # a hint may outlive a Step that a replan has dropped
                t.add(Rule.DECIDE, step_id)
        case Renew():
            attempts.renew(t, message)
        case Callback():
            attempts.called_back(t, message)
        case Reported():
            reports.hear(t, message)
        case Cancel():
            outcome.cancel(t, message)
        case Resolve(once=once) if once in t.head.resolved_in:
            pass  # the work may have been listed again since the first
        case Resolve(once=once):
            t.head.resolved_in += (once,) if once else ()
            resolving.resolve(t, message)
            late.dismiss(t, message.resolution)
            unfolded.resolve(t, message)
        case Settle():
            by_hand.settle(t, message)
        case Replan():
            moving.replan(t, message)
        case Retry():
            handing_over.start_retry(t, message)
        case Reveal():
            t.emit(EventType.REVEALED)
        case HandOver():
            handing_over.answer(t, message)
        case TakeOver(records):
            taking_over.take_over(t, records or {})
        case Delivery(key, NeedsAttention() | TriggerFailed()) if _has_been_read(t, key):
            pass
        case Delivery(key, letter):
            t.owe(key, None)
            _read(t, letter)


def _has_been_read(t: Transition, key: DueKey) -> bool:
    """A letter that only adds an event leaves nothing in the Flow by which to know a second reading."""
    return key in t.effects.owed or not t.world.has_letter(t.head.id, key)


def _read(t: Transition, letter: Letter) -> None:
    match letter:
        case Report(token):
            kind_of(t.flow.definition(item := t.flow.item(token))).hear_child(t, item, letter)
        case Abort(failure, is_for_goal, undo):
            outcome.abort(t, failure, is_for_goal, undo)
        case Abandon():
            outcome.abandon(t, letter)
        case NeedsAttention(entry):
            attention.announce(t, entry)
        case TriggerFailed(trigger_id, error):
            t.emit(EventType.TRIGGER_FAILED, trigger_id=trigger_id, error=error)
        case Tags(tags):
            labels.add_tags(t, tags)
        case StopWaiting(because):
            outcome.stop_waiting(t, because)
        case Pair(token, left=None) if (item := t.flow.item(token)).signal:
            kind_of(t.flow.definition(item)).take_signal(t, item)
        case Pair(token):
            awaiting.look_at_what_is_pending(t, t.flow.item(token), awaiting.address_in(t.flow, letter))
        case Late():
            late.hear(t, letter)
        case Release():
            deactivation.release(t, letter)
        case ListDoubt(str(token)):
            attention.list_handed_doubt(t, token)
        case ListDoubt():
            deactivation.list_doubt(t)
        case DoubtListed():
            subflow.hear_doubt_is_listed(t, letter)
        case Undone():
            rollback.hear_undone(t, letter)
        case Offer():
            taking_over.consider(t, letter)
        case Decline(token):
            taking_over.take_back(t, token)


def _work_through(t: Transition) -> None:
    """Empties the agenda. When time runs out it stops, but never before it has made some headway."""
    made_headway = False
    while (rule := t.next_rule) is not None:
        if rule in _MAY_RUN_SCRIPTS:
            if t.must_commit or (made_headway and t.world.out_of_time()):
                return
            made_headway = True
        _, step_id, name = t.take()
        if rule is Rule.EXAMINE:
            inputs.examine(t, step_id, name)
        else:
            _RULES[rule](t, step_id)


def _claim_ready(t: Transition) -> None:
    """Spares a free worker the trip through the broker, by claiming attempts that have just fallen due."""
    # The list grows while it is read, because a claim or a memo hit makes more work ready.
    for item in t.claimable:
        if not t.may_claim or t.next_rule is not None:
            return
        if item.claim is None:
            attempts.fell_due(t, item)
            _work_through(t)
        if t.world.out_of_time():
            return
