"""Which work must be undone, and when it may be: in the reverse order of dependency."""

from argyll.core.items import attention, parallelism
from argyll.core.state.transition import Rule, Transition
from argyll.model.events import EventType
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.failures import Failure
from argyll.model.flows.state import BEING_UNDONE, Compensation, Doubt, Item, ItemStatus, StepUndo, UndoOf


def undo_step(t: Transition, step_id: str) -> None:
    """From now on, whatever of the Step has succeeded or will succeed is undone."""
    if step_id in t.graph.undoable and (state := t.flow.step(step_id)).items and not state.must_undo:
        state.undo = state.undo or StepUndo()
        state.undo.whole = True
        _reconsider(t, step_id)


def undo_all(t: Transition) -> None:
    for step_id in t.flow.steps():
        undo_step(t, step_id)


def note_success(t: Transition, item: Item) -> None:
    state = t.flow.step(item.step)
    assert state.work
    state.work.standing += 1
    if state.undo and state.undo.whole:
        if item.place < state.undo.next:
            mark_owed(item)
            parallelism.join_queue(t, item)
        _reconsider(t, item.step)


def undo_item(t: Transition, item: Item) -> None:
    """Has one item undone, whether or not the rest of its Step is."""
    state = t.flow.step(item.step)
    mark_owed(item)
    item.undo.alone = True
    if item.outputs is None:
        item.undo.of = UndoOf.DOUBT
    state.undo = state.undo or StepUndo()
    state.undo.alone += 1
    parallelism.join_queue(t, item)
    _reconsider(t, item.step)


def undo_late_success(t: Transition, item: Item) -> None:
    if item.status not in BEING_UNDONE:
        undo_item(t, item)
    elif item.undo.sent:
        return  # `finish` comes back here, so that the two compensations never overlap
    item.undo.of = UndoOf.LATE_SUCCESS if item.undo.sent or item.earlier.undo_key_used else UndoOf.SUCCESS
    item.undo.doubt = Doubt.NONE


def mark_owed(item: Item) -> None:
    item.move(ItemStatus.COMPENSATE_PENDING)
    of = UndoOf.LATE_SUCCESS if item.earlier.undo_key_used else UndoOf.SUCCESS
    item.compensation = item.compensation or Compensation(of=of)
    item.compensation.retries = 0


def tally(t: Transition, step_id: str) -> None:
    """Keeps the counts that tell, without a search, whether the Flow is quiet and a Step may be undone."""
    state = t.flow.step(step_id)
    work, undo, must_undo = state.work, state.undo, state.must_undo
    is_working = work and (work.unsettled or work.busy_children or (must_undo and work.standing))
    busy = bool(is_working or (undo and undo.alone))
    t.head.busy_steps += busy - state.busy
    state.busy = busy
    blocking = (must_undo and busy) or state.blockers > 0
    if blocking != state.blocking:
        state.blocking = blocking
        for provider in t.graph.upstream[step_id]:
            t.flow.step(provider).blockers += 1 if blocking else -1
            _reconsider(t, provider)


def finish(t: Transition, item: Item, failure: Failure | None) -> None:
    """Ends an item's compensation. One that failed for good stops no other."""
    parallelism.vacate(t, item, failure)
    state = t.flow.step(item.step)
    if item.undo.alone:
        assert state.undo
        state.undo.alone -= 1
    else:
        assert state.work
        state.work.standing -= 1
    t.add(Rule.TALLY, item.step)
    item.undo.alone, item.undo.failure = False, failure
    if failure is None:
        item.move(ItemStatus.COMPENSATED)
        t.emit_for(item, EventType.COMP_SUCCEEDED)
    else:
        item.move(ItemStatus.COMPENSATE_FAILED)
        t.emit_failure(EventType.COMP_FAILED, failure, step_id=item.step, token=item.token)
        if (parent := t.head.parent) and not parent.undo_failure:
            text = f"step {item.step} could not be undone: {failure.error}"
            parent.undo_failure = Failure(failure.code, text, status=failure.status)

    if item.stands or item.child:  # a child has entries of its own
        attention.end(t, item)
    elif item.succeeded_after_doubt:
        undo_late_success(t, item)
    elif failure is None:
        attention.end(t, item)
    else:
        attention.begin(t, item, AttentionKind.NOT_UNDONE)


def mark_undone(t: Transition, item: Item) -> None:
    """Records that work which had been given up on is undone after all."""
    item.move(ItemStatus.COMPENSATED)
    item.stands = False
    if item.compensation:
        item.compensation.failure = None
    attention.end(t, item)


def _reconsider(t: Transition, step_id: str) -> None:
    t.add(Rule.TALLY, step_id)
    t.add(Rule.UNDO, step_id)
