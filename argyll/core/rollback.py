"""Undoing succeeded work, in the reverse order of dependency."""

from argyll.core import lanes
from argyll.core.transition import Task, Transition
from argyll.model.flows import Item, ItemStatus, Lane
from argyll.model.messages import Release
from argyll.model.steps import StepType


def doom(t: Transition, step_id: str) -> None:
    """From now on, whatever of the Step has succeeded or will succeed is undone."""
    if step_id in t.graph.undoable and (state := t.flow.step(step_id)).items and not state.doomed:
        state.doomed, state.undo = True, Lane()
        _reconsider(t, step_id)


def doom_all(t: Transition) -> None:
    for step_id in t.flow.steps():
        doom(t, step_id)


def note_success(t: Transition, item: Item) -> None:
    state = t.flow.step(item.step)
    state.standing += 1
    if state.undo:
        if item.place < state.undo.next:
            _mark_owed(item)
            lanes.line_up(t, item)
        _reconsider(t, item.step)


def tally(t: Transition, step_id: str) -> None:
    """Keeps the counts that tell, without a search, whether the Flow is quiet and a Step may be undone."""
    state = t.flow.step(step_id)
    busy = bool(state.unsettled or state.restless or (state.doomed and state.standing))
    t.head.busy_steps += busy - state.busy
    state.busy = busy

    blocking = (state.doomed and busy) or state.blockers > 0
    if blocking != state.blocking:
        state.blocking = blocking
        for provider in t.graph.upstream[step_id]:
            t.flow.step(provider).blockers += 1 if blocking else -1
            _reconsider(t, provider)


def undo(t: Transition, step_id: str) -> None:
    state = t.flow.step(step_id)
    if not (state.work and state.undo) or state.blockers:
        return
    # Under an inherited token, even an item that never had its turn may have succeeded.
    end = state.items if t.flow.inherited_tokens(step_id) else state.work.next
    while item := lanes.take_next(t, step_id, state.undo, end):
        if item.status is ItemStatus.SUCCEEDED:
            _mark_owed(item)
        elif item.status is not ItemStatus.COMPENSATE_PENDING:
            continue
        lanes.admit(t, item)
        if t.graph.steps[step_id].type is StepType.FLOW:
            lanes.begin_attempt(t, item)
            t.post(t.flow.child_id(item), "release", Release(undo=True))
        else:
            lanes.await_worker(t, item)


def finish(t: Transition, item: Item, error: str | None) -> None:
    """Ends an item's compensation. One that failed for good stops no other."""
    lanes.vacate(t, item)
    item.error = error
    state = t.flow.step(item.step)
    state.standing -= 1
    if error is None:
        item.move(ItemStatus.COMPENSATED)
        state.undone += 1
        t.emit_for(item, "comp_succeeded")
    else:
        item.move(ItemStatus.COMPENSATE_FAILED)
        t.head.undo_error = t.head.undo_error or f"step {item.step} could not be undone: {error}"
        t.emit_for(item, "comp_failed", error=error)
    t.add(Task.TALLY, item.step)


def _mark_owed(item: Item) -> None:
    item.move(ItemStatus.COMPENSATE_PENDING)
    item.retries = 0


def _reconsider(t: Transition, step_id: str) -> None:
    t.add(Task.TALLY, step_id)
    t.add(Task.UNDO, step_id)
