"""Which work must be undone, and when it may be: in the reverse order of dependency."""

from argyll.core.items import attention, parallelism
from argyll.core.state.transition import Rule, Transition
from argyll.model.events import EventType
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.state import BEING_UNDONE, Item, ItemQueue, ItemStatus, UndoOf


def undo_step(t: Transition, step_id: str) -> None:
    """From now on, whatever of the Step has succeeded or will succeed is undone."""
    if step_id in t.graph.undoable and (state := t.flow.step(step_id)).items and not state.must_undo:
        state.must_undo, state.undo = True, state.undo or ItemQueue()
        _reconsider(t, step_id)


def undo_all(t: Transition) -> None:
    for step_id in t.flow.steps():
        undo_step(t, step_id)


def note_success(t: Transition, item: Item) -> None:
    state = t.flow.step(item.step)
    state.standing += 1
    if state.must_undo and state.undo:
        if item.place < state.undo.next:
            mark_owed(item)
            parallelism.line_up(t, item)
        _reconsider(t, item.step)


def undo_item(t: Transition, item: Item) -> None:
    """Has one item undone, whether or not the rest of its Step is."""
    state = t.flow.step(item.step)
    _keep_failure(item)
    if item.outputs is None:
        item.undo_of = UndoOf.DOUBT
    mark_owed(item)
    item.undo_alone = True
    state.undoing_alone += 1
    state.undo = state.undo or ItemQueue()
    parallelism.line_up(t, item)
    _reconsider(t, item.step)


def undo_late_success(t: Transition, item: Item) -> None:
    if item.status in BEING_UNDONE and item.undo_sent:
        return  # `finish` comes back here, so that the two compensations never overlap
    item.undo_of = UndoOf.LATE_SUCCESS if item.undo_sent else UndoOf.SUCCESS
    item.undo_doubt = False
    if item.status not in BEING_UNDONE:
        undo_item(t, item)


def tally(t: Transition, step_id: str) -> None:
    """Keeps the counts that tell, without a search, whether the Flow is quiet and a Step may be undone."""
    state = t.flow.step(step_id)
    busy = bool(
        state.unsettled or state.busy_children or state.undoing_alone or (state.must_undo and state.standing)
    )
    t.head.busy_steps += busy - state.busy
    state.busy = busy

    blocking = (state.must_undo and busy) or state.blockers > 0
    if blocking != state.blocking:
        state.blocking = blocking
        for provider in t.graph.upstream[step_id]:
            t.flow.step(provider).blockers += 1 if blocking else -1
            _reconsider(t, provider)


def finish(t: Transition, item: Item, error: str | None) -> None:
    """Ends an item's compensation. One that failed for good stops no other."""
    parallelism.vacate(t, item, error)
    state = t.flow.step(item.step)
    if item.undo_alone:
        item.undo_alone = False
        state.undoing_alone -= 1
    else:
        state.standing -= 1
    t.add(Rule.TALLY, item.step)

    item.error = error
    if error is None:
        item.move(ItemStatus.COMPENSATED)
        state.undone += 1
        t.emit_for(item, EventType.COMP_SUCCEEDED)
    else:
        item.move(ItemStatus.COMPENSATE_FAILED)
        t.head.undo_error = t.head.undo_error or f"step {item.step} could not be undone: {error}"
        t.emit_for(item, EventType.COMP_FAILED, error=error)

    if item.stands or item.child:  # a child has entries of its own
        attention.end(t, item)
    elif item.succeeded_after_doubt:
        undo_late_success(t, item)
    elif error is None:
        attention.end(t, item)
    else:
        attention.begin(t, item, AttentionKind.NOT_UNDONE)


def mark_undone(t: Transition, item: Item) -> None:
    """Records that work which had been given up on is undone after all."""
    _keep_failure(item)
    item.move(ItemStatus.COMPENSATED)
    item.error, item.stands = None, False
    t.flow.step(item.step).undone += 1
    attention.end(t, item)


def _keep_failure(item: Item) -> None:
    if item.status is ItemStatus.FAILED:
        item.failure = item.error or ""


def mark_owed(item: Item) -> None:
    item.move(ItemStatus.COMPENSATE_PENDING)
    item.retries = 0


def _reconsider(t: Transition, step_id: str) -> None:
    t.add(Rule.TALLY, step_id)
    t.add(Rule.UNDO, step_id)
