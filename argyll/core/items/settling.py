"""How a Work Item's invocation settles."""

from argyll.core.items import attention, doubt, outputs, parallelism, rollback
from argyll.core.state import labels
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Rule, Transition
from argyll.model.definitions.steps import OnFailure
from argyll.model.events import EventType
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.effects import Memo
from argyll.model.flows.messages import Offer
from argyll.model.flows.state import FlowStatus, Item, ItemStatus, UndoOf
from argyll.model.values.digests import digest
from argyll.model.values.json import JsonObject


def succeed(t: Transition, item: Item, response: JsonObject) -> None:
    """Unusable outputs fail the Step, but the work was done, so the item succeeds and can be undone."""
    step = t.graph.steps[item.step]
    produced, problem = outputs.from_response(t, step, response)
    mismatch = None if problem else outputs.mismatch(step, produced)
    if problem := problem or (mismatch if step.strict else None):
        _fail_step(t, item, problem)
    elif key := memo_key(t.flow, item):
        ttl = t.world.policy.memo_ttl if step.work.memo_ttl is None else step.work.memo_ttl
        t.effects.memos.append(Memo(key, t.now + ttl, produced))
    _succeed_with(t, item, produced)
    if mismatch and not step.strict:
        t.emit_for(item, EventType.OUTPUT_MISMATCH, error=mismatch)


def succeed_from_memo(t: Transition, item: Item) -> bool:
    if not (key := memo_key(t.flow, item)) or (produced := t.world.recall(key)) is None:
        return False
    parallelism.begin_attempt(t, item)
    _succeed_with(t, item, produced)
    return True


def memo_key(flow: Flow, item: Item) -> str | None:
    """None too if the service may replay its answer to other inputs."""
    definition = flow.graph.memoized.get(item.step) if item.earlier_inputs is None else None
    return definition and digest(definition, flow.item_inputs(item))


def _succeed_with(t: Transition, item: Item, produced: JsonObject) -> None:
    _settle(t, item, ItemStatus.SUCCEEDED)
    item.outputs, item.error, item.unanswered, item.early_success = produced, None, False, None
    if not (item.follow and item.follow.resumed):  # then the work was done with the earlier inputs
        item.earlier_inputs = None
    item.doubt = item.follow = None
    if item.undo_of is UndoOf.DOUBT:  # an earlier Flow has used the usual key for a compensation
        item.undo_of = UndoOf.LATE_SUCCESS
    t.emit_for(item, EventType.WORK_SUCCEEDED, outputs=produced)
    labels.index(t, produced)
    state, limit = t.flow.step(item.step), t.world.policy.limits.output_bytes
    state.output_bytes += outputs.size(item)
    if state.output_bytes > limit:
        _fail_step(t, item, f"the outputs together are larger than the limit of {limit} bytes")
    rollback.note_success(t, item)


def fail(t: Transition, item: Item, error: str, unanswered: bool = False) -> None:
    error = t.masked(error)  # now, because it may become part of the output `failures`
    if doubt.of_work(item):
        item.doubt = True
    else:
        item.follow = None
    _settle(t, item, ItemStatus.FAILED, error)
    item.error, item.unanswered = error, unanswered
    t.emit_for(item, EventType.WORK_FAILED, error=error)
    step = t.graph.steps[item.step]
    if step.work.on_failure is OnFailure.FAIL or t.head.status is FlowStatus.FAILED or t.head.waits_stopped:
        _fail_step(t, item, error)

    if item.early_success is not None:
        succeed_late(t, item, item.early_success)
    elif not item.doubt:
        attention.end(t, item)
    elif step.undoes_doubt:
        rollback.undo_item(t, item)
    elif step.id in t.graph.undoable and item.attention is not AttentionKind.IN_DOUBT:
        attention.begin(t, item, AttentionKind.IN_DOUBT)


def fail_if_waiting(t: Transition, item: Item, because: str) -> None:
    if item.status is ItemStatus.PENDING:
        fail(t, item, f"not called because {because}", item.unanswered)
    elif item.status is ItemStatus.NOT_COMPLETED:
        fail(t, item, f"{item.error} (not retried because {because})", unanswered=True)


def may_succeed_late(item: Item) -> bool:
    was_left_open = item.unanswered or item.doubt is not None or doubt.of_work(item)
    return item.has_failed and item.outputs is None and was_left_open


def succeed_late(t: Transition, item: Item, produced: JsonObject) -> None:
    """Changes no outcome, but the work was done: it is undone, unless a retry or a person wants it."""
    item.outputs, item.unanswered, item.early_success = produced, False, None
    if item.doubt:
        item.doubt = False
    t.emit_for(item, EventType.WORK_SUCCEEDED_LATE, outputs=produced)
    labels.index(t, produced)
    if item.step not in t.graph.undoable:
        return
    if item.handed_to:
        t.post(item.handed_to, f"offer/{item.token}", Offer(item.step, item.token, produced))
    elif not item.stands:
        rollback.undo_late_success(t, item)


def release_leftovers(t: Transition, step_id: str) -> None:
    """The Step has started or ended without them, so a success that was kept for it is a late one."""
    for item in t.flow.leftovers(step_id):
        if item.early_success is not None:
            succeed_late(t, item, item.early_success)


def _settle(t: Transition, item: Item, status: ItemStatus, error: str | None = None) -> None:
    parallelism.vacate(t, item, error)
    item.move(status)
    item.completed_at = t.now
    t.flow.step(item.step).unsettled -= 1
    t.add(Rule.REVIEW, item.step)
    t.add(Rule.TALLY, item.step)


def _fail_step(t: Transition, item: Item, error: str) -> None:
    """The Step's review will fail it with the first such error."""
    state = t.flow.step(item.step)
    if state.error is None:
        state.error = error
