"""How a Work Item's invocation settles."""

from argyll.core.items import outputs, parallelism, rollback
from argyll.core.state.transition import Rule, Transition
from argyll.model.digests import digest
from argyll.model.effects import Memo
from argyll.model.events import EventType
from argyll.model.flows import Item, ItemStatus
from argyll.model.messages import Offer
from argyll.model.values import JsonObject


def succeed(t: Transition, item: Item, response: JsonObject) -> None:
    """A mapping error fails the Step, but the work was done, so the item succeeds and can be undone."""
    step = t.graph.steps[item.step]
    produced, problem = outputs.from_response(t, step, response)
    if problem:
        _fail_step(t, item, problem)
    elif key := _memo_key(t, item):
        ttl = t.world.policy.memo_ttl if step.work.memo_ttl is None else step.work.memo_ttl
        t.effects.memos.append(Memo(key, t.now + ttl, produced))
    _succeed_with(t, item, produced)


def succeed_from_memo(t: Transition, item: Item) -> bool:
    if not (key := _memo_key(t, item)) or (produced := t.world.recall(key)) is None:
        return False
    parallelism.begin_attempt(t, item)
    _succeed_with(t, item, produced)
    return True


def _memo_key(t: Transition, item: Item) -> str | None:
    definition = t.graph.memoized.get(item.step)
    return definition and digest(definition, t.flow.item_inputs(item))


def _succeed_with(t: Transition, item: Item, produced: JsonObject) -> None:
    _settle(t, item, ItemStatus.SUCCEEDED)
    item.outputs, item.error, item.unanswered, item.early_success = produced, None, False, None
    t.emit_for(item, EventType.WORK_SUCCEEDED, outputs=produced)
    state, limit = t.flow.step(item.step), t.world.policy.limits.output_bytes
    state.output_bytes += outputs.size(item)
    if state.output_bytes > limit:
        _fail_step(t, item, f"the outputs together are larger than the limit of {limit} bytes")
    rollback.note_success(t, item)


def fail(t: Transition, item: Item, error: str, unanswered: bool = False) -> None:
    _settle(t, item, ItemStatus.FAILED)
    item.error, item.unanswered = error, unanswered
    t.emit_for(item, EventType.WORK_FAILED, error=error)
    _fail_step(t, item, error)
    if item.early_success is not None:
        succeed_late(t, item, item.early_success)


def fail_if_waiting(t: Transition, item: Item, because: str) -> None:
    if item.status is ItemStatus.PENDING:
        fail(t, item, f"not called because {because}", item.unanswered)
    elif item.status is ItemStatus.NOT_COMPLETED:
        fail(t, item, f"{item.error} (not retried because {because})", unanswered=True)


def succeed_late(t: Transition, item: Item, produced: JsonObject) -> None:
    """Changes no outcome, but the work was done: it is undone, unless a retry has a use for it."""
    item.outputs, item.unanswered, item.early_success = produced, False, None
    t.emit_for(item, EventType.WORK_SUCCEEDED_LATE, outputs=produced)
    if item.step not in t.graph.undoable:
        return
    if item.handed_to:
        t.post(item.handed_to, f"offer/{item.token}", Offer(item.step, item.token, produced))
    else:
        undo_late_success(t, item)


def undo_late_success(t: Transition, item: Item) -> None:
    item.move(ItemStatus.SUCCEEDED)
    rollback.note_success(t, item)


def _settle(t: Transition, item: Item, status: ItemStatus) -> None:
    parallelism.vacate(t, item)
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
