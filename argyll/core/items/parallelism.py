"""What a Work Item holds while it waits or works: a turn, a due row and slots."""

from argyll.core.items import spans
from argyll.core.state.transition import Rule, Transition
from argyll.model.calls.attempts import Action
from argyll.model.definitions.connections import subject_of
from argyll.model.events import EventType
from argyll.model.flows.due import DueKey, DueTime, Retrying
from argyll.model.flows.failures import Failure
from argyll.model.flows.holds import Hold, HoldKind, Seat, Slot
from argyll.model.flows.leases import work_of
from argyll.model.flows.state import (
    BEING_UNDONE,
    WAITING,
    Item,
    ItemQueue,
    ItemStatus,
    OpenAttempt,
    Scheduled,
    StepUndo,
    Turn,
)
from argyll.model.waiting.priority import Rank

# However wide a Step fans out, no more of its items than this stand in the broker's queue before other Flows.
_MOST_QUEUED = 32


def queue_of(t: Transition, item: Item) -> ItemQueue:
    state = t.flow.step(item.step)
    queue = state.undo if item.status in BEING_UNDONE else state.work
    assert queue
    return queue


def has_room(t: Transition, step_id: str, queue: ItemQueue) -> bool:
    return queue.admitted < t.graph.steps[step_id].work.parallelism


def take_next(t: Transition, step_id: str, queue: ItemQueue, end: int) -> Item | None:
    """Those that came back to wait for a turn go before those that have had none."""
    if not has_room(t, step_id, queue) or queue.admitted - queue.under_way >= _MOST_QUEUED:
        return None
    while queue.served < queue.joined:
        queue.served += 1
        item = t.flow.queued(step_id, queue, queue.served)
        if item.turn is Turn.QUEUED and queue_of(t, item) is queue:  # or it was settled as it waited
            item.turn = Turn.NONE
            return item
    if queue.next < end:
        step = t.graph.steps[step_id]
        if end > 1 and (step.work.parallelism > 1 or step.detach):  # whose items end as they begin
            t.flow.read_ahead(step_id, queue.next, end)
        queue.next += 1
        is_newest_first = step.repeat and isinstance(queue, StepUndo)
        return t.flow.item_at(step_id, end - queue.next if is_newest_first else queue.next - 1)
    return None


def admit(t: Transition, item: Item) -> None:
    queue_of(t, item).admitted += 1
    item.turn = Turn.ADMITTED


def join_queue(t: Transition, item: Item) -> None:
    queue = queue_of(t, item)
    queue.joined += 1
    t.flow.set_queued(item, queue, queue.joined)
    item.turn = Turn.QUEUED
    set_due(t, item, None)


def rank_of(t: Transition, item: Item) -> Rank:
    return Rank.COMPENSATION if item.action is Action.COMPENSATE else Rank.of(t.head.priority)


def set_due(t: Transition, item: Item, at: int | None, hold: Hold | None = None) -> None:
    """Sets when a waiting item may be attempted, or when an attempt's deadline passes."""
    if at is not None:
        is_waiting = item.status in WAITING
        rank, connection = rank_of(t, item) if is_waiting else Rank.NORMAL, t.flow.definition(item).connection
        owed = DueTime(at, is_waiting, hold and hold.queue, rank, connection, item.step)
        if hold and hold.kind is HoldKind.RUNNER:
            owed = owed._replace(not_to=item.current.released.not_to if item.current.released else None)
            if not (hold.detail and t.for_runners):  # which has just found no slot
                t.effects.news.append(work_of(item.step))
        elif item.attempt and item.attempt.lease:
            owed = owed._replace(lease=item.attempt.lease)
        if (action := item.current).retries and (last := action.failure):
            since = action.failing_since or item.started_at or t.now  # earlier releases did not note it
            owed = owed._replace(
                retrying=Retrying(item.status in BEING_UNDONE, since, last.status, last.text)
            )
        t.owe(DueKey.work(item.token), owed)
    elif item.due:
        t.owe(DueKey.work(item.token), None)
    item.due = None if at is None else Scheduled(at, hold)


def await_worker(t: Transition, item: Item, hold: Hold | None = None) -> None:
    set_due(t, item, t.now, hold)
    # A slot is taken in a commit that can lose a race, and a result in hand should not wait for that.
    step = t.flow.definition(item)
    if not step.connection and (item.status in BEING_UNDONE or not step.work.max_concurrency):
        t.claimable.append(item)


def take_slots(t: Transition, item: Item, slots: list[Slot | Seat]) -> None:
    """For the attempt that is about to begin."""
    step = t.flow.definition(item)
    item.attempt = attempt = OpenAttempt(due_since=item.due_at if step.connection or step.runner else None)
    for slot in slots:
        if isinstance(slot, Seat):
            attempt.runner = slot.runner
            continue
        t.effects.slots_taken.append(slot)
        if slot.step_id == item.step:
            attempt.slot = slot.number
        else:
            attempt.connection_slot = slot.number


def begin_attempt(t: Transition, item: Item) -> OpenAttempt:
    queue_of(t, item).under_way += item.turn is not Turn.UNDER_WAY
    item.turn, item.current.sent = Turn.UNDER_WAY, True
    item.attempt = attempt = item.attempt or OpenAttempt()
    attempt.span = spans.begin(t, item)
    _offer_turn(t, item)
    if item.status in BEING_UNDONE:
        item.move(ItemStatus.COMPENSATING)
        t.emit_for(item, EventType.COMP_STARTED)
    else:
        item.move(ItemStatus.ACTIVE)
        item.started_at = item.started_at or t.now
        t.emit_for(item, EventType.WORK_STARTED)
    return attempt


def end_attempt_and_stay(t: Transition, item: Item, failure: Failure | None = None) -> None:
    """Between follows an item needs no slot. Its job goes on, so it keeps its turn and is under way."""
    attempt, item.attempt, item.current.token_refused_at = item.attempt, None, None
    if not attempt:
        return
    spans.end(t, item, attempt.span, failure)
    if attempt.slot is not None:
        cap = t.world.current(t.graph.steps[item.step]).work.max_concurrency
        t.effects.slots_freed.append(Slot(item.step, attempt.slot, cap or 0))
        if attempt.runner:
            t.effects.news.append(work_of(item.step))
    if attempt.connection_slot is not None:
        connection = (attempt.definition or t.flow.definition(item)).connection
        assert connection
        t.effects.slots_freed.append(Slot(subject_of(connection), attempt.connection_slot, cap=0))


def end_attempt(t: Transition, item: Item, failure: Failure | None = None) -> None:
    end_attempt_and_stay(t, item, failure)
    if item.turn is Turn.UNDER_WAY:
        queue_of(t, item).under_way -= 1
        item.turn = Turn.ADMITTED


def vacate(t: Transition, item: Item, failure: Failure | None = None) -> None:
    """Gives up all that the item holds. Its status must still be that of the queue it leaves."""
    end_attempt(t, item, failure)
    set_due(t, item, None)
    if item.turn is Turn.ADMITTED:
        queue_of(t, item).admitted -= 1
        _offer_turn(t, item)
    item.turn = Turn.NONE


def _offer_turn(t: Transition, item: Item) -> None:
    t.add(Rule.UNDO if item.status in BEING_UNDONE else Rule.RUN, item.step)
