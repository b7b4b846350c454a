"""Which work must be undone, and when it may be: in the reverse order of dependency."""

from argyll.core.items import parallelism
from argyll.core.state.transition import Rule, Transition
from argyll.model.events import EventType
from argyll.model.flows import Item, ItemQueue, ItemStatus


def undo_step(t: Transition, step_id: str) -> None:
    """From now on, whatever of the Step has succeeded or will succeed is undone."""
    if step_id in t.graph.undoable and (state := t.flow.step(step_id)).items and not state.must_undo:
        state.must_undo, state.undo = True, ItemQueue()
        _reconsider(t, step_id)


def undo_all(t: Transition) -> None:
    for step_id in t.flow.steps():
        undo_step(t, step_id)


def note_success(t: Transition, item: Item) -> None:
    state = t.flow.step(item.step)
    state.standing += 1
    if state.undo:
        if item.place < state.undo.next:
            mark_owed(item)
            parallelism.line_up(t, item)
        _reconsider(t, item.step)


def tally(t: Transition, step_id: str) -> None:
    """Keeps the counts that tell, without a search, whether the Flow is quiet and a Step may be undone."""
    state = t.flow.step(step_id)
    busy = bool(state.unsettled or state.busy_children or (state.must_undo and state.standing))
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
    parallelism.vacate(t, item)
    item.error = error
    state = t.flow.step(item.step)
    state.standing -= 1
    if error is None:
        item.move(ItemStatus.COMPENSATED)
        state.undone += 1
        t.emit_for(item, EventType.COMP_SUCCEEDED)
    else:
        item.move(ItemStatus.COMPENSATE_FAILED)
        t.head.undo_error = t.head.undo_error or f"step {item.step} could not be undone: {error}"
        t.emit_for(item, EventType.COMP_FAILED, error=error)
    t.add(Rule.TALLY, item.step)


def mark_owed(item: Item) -> None:
    item.move(ItemStatus.COMPENSATE_PENDING)
    item.retries = 0


def _reconsider(t: Transition, step_id: str) -> None:
    t.add(Rule.TALLY, step_id)
    t.add(Rule.UNDO, step_id)
