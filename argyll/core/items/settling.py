"""How a Work Item's invocation settles."""

from collections.abc import Collection

from msgspec.structs import replace

from argyll.core.items import attention, copies, doubt, outputs, parallelism, remains, requests, rollback
from argyll.core.state import labels
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Rule, Transition
from argyll.model.calls.attempts import Action
from argyll.model.definitions.steps import OnFailure, Step
from argyll.model.events import EventType
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.effects import Memo
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.messages import Offer
from argyll.model.flows.state import Doubt, FlowStatus, Item, ItemStatus
from argyll.model.values.digests import digest
from argyll.model.values.json import JsonObject


def succeed(t: Transition, item: Item, response: JsonObject, from_child: Collection[str] = ()) -> None:
    step = t.graph.steps[item.step]
    key, follow = memo_key(t.flow, item), item.invocation.follow
    made_by = item.attempt.definition if item.attempt else None
    produced, bad_mapping = outputs.from_response(t, step, response, from_child)
    if bad_mapping and not item.went_on:
        item.unmapped = True
        fail_step(t, step.id, bad_mapping)
    _record_success(t, item, produced)
    mismatch = count_success(t, item, made_by)
    if item.unusable and step.id not in t.graph.pure:
        item.invocation.follow = follow  # a retry asks there again, and does not begin the job anew
    is_fit = not (item.unmapped or item.has_failed or (mismatch and outputs.is_unfit(step, produced)))
    if key and is_fit and copies.may_share(t.flow, step, produced):
        ttl = t.world.policy.memo_ttl if step.work.memo_ttl is None else step.work.memo_ttl
        t.effects.memos.append(Memo(key, t.now + ttl, produced))
    if mismatch and is_fit:
        t.emit_for(item, EventType.OUTPUT_MISMATCH, error=mismatch)


def succeed_by_hand(t: Transition, item: Item, produced: JsonObject) -> None:
    """A person's word is for this item alone, so no memo is made of it."""
    item.invocation.sent, item.started_at = True, item.started_at or t.now
    _record_success(t, item, produced)
    count_success(t, item)


def succeed_from_memo(t: Transition, item: Item) -> bool:
    step = t.graph.steps[item.step]
    if not ((key := memo_key(t.flow, item)) and copies.may_share(t.flow, step, {})):
        return False
    # A release that let outputs of another type pass has remembered them too.
    if (produced := t.world.recall(key)) is None or outputs.is_unfit(step, produced):
        return False
    parallelism.begin_attempt(t, item)
    _record_success(t, item, produced)
    count_success(t, item)
    return True


def memo_key(flow: Flow, item: Item) -> str | None:
    """None too if the service may replay its answer to other inputs."""
    definition = flow.graph.memoized.get(item.step) if item.earlier.inputs is None else None
    return definition and digest(definition, flow.item_inputs(item))


def _record_success(t: Transition, item: Item, produced: JsonObject) -> None:
    _end(t, item, ItemStatus.SUCCEEDED)
    item.outputs, action = produced, item.invocation
    if item.earlier.inputs is not None or item.earlier.success is not None:
        was_begun_earlier = action.follow and action.follow.resumed
        item.change_earlier(inputs=item.earlier.inputs if was_begun_earlier else None, success=None)
    action.failure, action.doubt, action.unanswered, action.follow = None, Doubt.NONE, False, None
    t.emit_for(item, EventType.WORK_SUCCEEDED, outputs=produced)


def count_success(t: Transition, item: Item, made_by: Step | None = None) -> str | None:
    """Judges and counts every success, be it called for, recalled from a memo or carried over by a retry.

    Unusable outputs fail the Step, but the work was done, so the item has succeeded and can be undone.
    So has one that fails its `require`, though it has a failure too, and its Step may tolerate that.
    `made_by` has the `require` of a call that was under way during a replan.
    Returns how the outputs differ from those that are declared, if they do.
    """
    step, work, produced = t.graph.steps[item.step], t.flow.step(item.step).work, item.outputs or {}
    assert work
    if item.went_on:  # only a loop's last pass is judged
        _count_settled(t, item)
        copies.notice(t, produced)
        rollback.note_success(t, item)
        return None
    mismatch = None if item.unmapped else outputs.mismatch(step, produced)
    work.output_bytes += outputs.size(item)
    item.unusable = item.unmapped
    if mismatch and outputs.is_unfit(step, produced):
        _fail_on_outputs(t, item, mismatch)
    elif work.output_bytes > (limit := t.world.policy.limits.output_bytes):
        text = f"the outputs together are larger than the limit of {limit} bytes"
        _fail_on_outputs(t, item, text)
    _count_settled(t, item)
    copies.notice(t, produced)
    labels.index(t, produced)
    if (made_by or step).require and not item.unusable:
        _judge_require(t, made_by or step, item, produced)
    rollback.note_success(t, item)
    return mismatch


def _judge_require(t: Transition, step: Step, item: Item, produced: JsonObject) -> None:
    given = requests.meta_inputs(t.flow, item) | t.flow.item_inputs(item)
    if failure := outputs.unmet(t, step, given, produced):
        t.gather_texts_again()
        item.unusable, item.invocation.failure = True, (failure := t.masked_failure(failure))
        _report_failure(t, item, failure)


def _report_failure(t: Transition, item: Item, failure: Failure) -> None:
    """Any failure of a gate is a no. If it tolerates that it completes, but no Step after it goes on."""
    step, state, is_no = t.graph.steps[item.step], t.flow.step(item.step), item.step in t.graph.plan.gates
    t.emit_failure(EventType.WORK_FAILED, failure, step_id=item.step, token=item.token)
    if step.work.on_failure is OnFailure.FAIL or t.head.status is FlowStatus.FAILED or t.head.waits_stopped:
        fail_step(t, item.step, failure)
    elif not state.tolerated and (is_no or t.graph.has_after):
        state.tolerated, state.said_no = failure, is_no


def _fail_on_outputs(t: Transition, item: Item, text: str) -> None:
    item.unusable = True
    fail_step(t, item.step, Failure(Code.BAD_OUTPUT, text))


def fail(t: Transition, item: Item, failure: Failure, unanswered: bool = False) -> None:
    failure = t.masked_failure(failure)  # now, because it may become part of the output `failures`
    step, action = t.graph.steps[item.step], item.invocation
    _end(t, item, ItemStatus.FAILED, failure)
    _count_settled(t, item)
    action.failure, action.unanswered = failure, unanswered
    if not action.in_doubt:
        action.follow = None
    _report_failure(t, item, failure)

    if item.earlier.success is not None:
        succeed_late(t, item, item.earlier.success)
    elif step.id not in t.graph.undoable:
        attention.review(t, item)
    elif not action.in_doubt:
        attention.end(t, item)
    elif step.undoes_doubt and not t.head.undo_waived:
        rollback.undo_item(t, item)
    elif item.attention is not AttentionKind.IN_DOUBT:
        attention.begin(t, item, AttentionKind.IN_DOUBT)


def fail_action(t: Transition, item: Item, failure: Failure, unanswered: bool = False) -> None:
    """Fails whichever is at work, the invocation or the compensation."""
    if item.action is Action.INVOKE:
        fail(t, item, failure, unanswered)
    else:
        rollback.finish(t, item, failure)


def stop(t: Transition, item: Item, because: str, untried: str, unanswered: bool = False) -> None:
    """Fails an item that waits for an attempt. `untried` is its text unless that would have been a retry."""
    if last := item.invocation.failure:
        failure = replace(last, code=Code.STOPPED, text=f"{last.text} (not retried because {because})")
    else:
        failure = Failure(Code.STOPPED, untried)
    fail(t, item, failure, unanswered)


def is_left_open(item: Item) -> bool:
    """Whether an attempt has had no last word, in this Flow or under its token in an earlier one."""
    return item.invocation.unanswered or item.invocation.retries > 0


def succeed_late(t: Transition, item: Item, produced: JsonObject) -> None:
    """Changes no outcome, but the work is undone or listed, unless a retry or a person wants it."""
    record_late_success(t, item, produced)
    if not item.handed_to:
        if t.head.undo_waived and item.step in t.graph.undoable and not item.compensation:
            _leave_late_success(t, item)
        else:
            see_to_late_success(t, item)
    elif item.step in t.graph.undoable or remains.is_final(t.flow, item.step):
        offer = Offer(item.step, item.token, produced, copies.going_with(t.flow, produced))
        t.post(item.handed_to, f"offer/{item.token}", offer)


def _leave_late_success(t: Transition, item: Item) -> None:
    if item.status is ItemStatus.FAILED:
        rollback.accept(t, item)
    else:
        _reopen(item)
        attention.begin(t, item, AttentionKind.IN_DOUBT)


def _reopen(item: Item) -> None:
    """A person had said `undone`. A retry must not count its service's answer until they speak again."""
    item.move(ItemStatus.FAILED)
    item.said_undone = True


def record_late_success(t: Transition, item: Item, produced: JsonObject) -> None:
    item.outputs, item.invocation.unanswered = produced, False
    item.change_earlier(success=None)
    doubt.end(item.invocation)
    t.emit_for(item, EventType.WORK_SUCCEEDED_LATE, outputs=produced)
    copies.notice(t, produced)
    labels.index(t, produced)


def see_to_late_success(t: Transition, item: Item) -> None:
    if item.stands:
        return
    if item.step in t.graph.undoable:
        rollback.undo_late_success(t, item)
        return
    if item.status is ItemStatus.COMPENSATED:
        _reopen(item)
    attention.review(t, item)
    t.add(Rule.TALLY, item.step)


def release_leftovers(t: Transition, step_id: str) -> None:
    """The Step has started or ended without them, so a success that was kept for it is a late one."""
    for item in t.flow.leftovers(step_id):
        if item.earlier.success is not None:
            succeed_late(t, item, item.earlier.success)


def fail_step(t: Transition, step_id: str, failure: Failure) -> None:
    """The Step's review will fail it with the first of these."""
    state = t.flow.step(step_id)
    state.failure = state.failure or failure


def _end(t: Transition, item: Item, status: ItemStatus, failure: Failure | None = None) -> None:
    parallelism.vacate(t, item, failure)
    item.move(status)
    item.completed_at = t.now


def _count_settled(t: Transition, item: Item) -> None:
    work = t.flow.step(item.step).work
    assert work
    work.unsettled -= 1
    t.add(Rule.REVIEW, item.step)
    t.add(Rule.TALLY, item.step)
