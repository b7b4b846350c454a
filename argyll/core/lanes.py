"""What a Work Item holds while it waits or works: a turn, a due row and a slot."""

from argyll.core.transition import Task, Transition
from argyll.model.effects import Owed, Slot
from argyll.model.flows import BEING_UNDONE, UNDER_WAY, WAITING, Item, ItemStatus, Lane, Turn

# However wide a Step fans out, no more of its items than this stand in the broker's queue before other Flows.
_MOST_QUEUED = 32


def work_due(item: Item) -> str:
    return f"work/{item.token}"


def lane_of(t: Transition, item: Item) -> Lane:
    state = t.flow.step(item.step)
    lane = state.undo if item.status in BEING_UNDONE else state.work
    assert lane
    return lane


def has_room(t: Transition, step_id: str, lane: Lane) -> bool:
    return lane.admitted < t.graph.steps[step_id].work.parallelism


def take_next(t: Transition, step_id: str, lane: Lane, end: int) -> Item | None:
    """Those that came back to wait for a turn go before those that have had none."""
    if not has_room(t, step_id, lane) or lane.admitted - lane.under_way >= _MOST_QUEUED:
        return None
    while lane.served < lane.joined:
        lane.served += 1
        item = t.flow.in_line(step_id, lane, lane.served)
        if item.turn is Turn.IN_LINE and lane_of(t, item) is lane:  # or it was settled as it waited
            item.turn = Turn.NONE
            return item
    if lane.next < end:
        lane.next += 1
        return t.flow.item_at(step_id, lane.next - 1)
    return None


def admit(t: Transition, item: Item) -> None:
    lane_of(t, item).admitted += 1
    item.turn = Turn.ADMITTED


def line_up(t: Transition, item: Item) -> None:
    lane = lane_of(t, item)
    lane.joined += 1
    t.flow.set_in_line(item, lane, lane.joined)
    item.turn = Turn.IN_LINE
    set_due(t, item, None)


def set_due(t: Transition, item: Item, at: int | None, hold: str | None = None) -> None:
    """Sets when a waiting item may be attempted, or when an attempt's deadline passes."""
    if at is not None:
        t.owe(work_due(item), Owed(at, pooled=item.status in WAITING, hold=hold))
    elif item.due_at is not None:
        t.owe(work_due(item), None)
    item.due_at, item.hold = at, hold


def await_worker(t: Transition, item: Item) -> None:
    set_due(t, item, t.now)
    # A slot is taken in a commit that can lose a race, and a result in hand should not wait for that.
    if item.status in BEING_UNDONE or not t.graph.steps[item.step].work.max_concurrency:
        t.claimable.append(item)


def begin_attempt(t: Transition, item: Item) -> None:
    lane_of(t, item).under_way += 1
    _offer_turn(t, item)
    if item.status in BEING_UNDONE:
        item.move(ItemStatus.COMPENSATING)
        item.undo_sent = True
        t.emit_for(item, "comp_started")
    else:
        item.move(ItemStatus.ACTIVE)
        item.sent, item.started_at = True, item.started_at or t.now
        t.emit_for(item, "work_started")


def end_attempt(t: Transition, item: Item) -> None:
    if item.status in UNDER_WAY:
        lane_of(t, item).under_way -= 1
    item.claim = None
    if item.slot is not None:
        t.effects.slots_freed.append(
            Slot(item.step, item.slot, t.graph.steps[item.step].work.max_concurrency or 0)
        )
        item.slot = None


def vacate(t: Transition, item: Item) -> None:
    """Gives up all that the item holds. Its status must still be that of the lane it leaves."""
    end_attempt(t, item)
    set_due(t, item, None)
    if item.turn is Turn.ADMITTED:
        lane_of(t, item).admitted -= 1
        _offer_turn(t, item)
    item.turn = Turn.NONE


def _offer_turn(t: Transition, item: Item) -> None:
    t.add(Task.UNDO if item.status in BEING_UNDONE else Task.RUN, item.step)
