"""Giving a Step's items their turn, to work or to be undone, and beginning each as its kind does."""

from argyll.core.items import parallelism, requests, rollback, settling
from argyll.core.kinds import kind_of
from argyll.core.state.transition import Rule, Transition
from argyll.model.calls.attempts import Action
from argyll.model.events import EventType
from argyll.model.flows.holds import Hold, HoldKind, Work
from argyll.model.flows.state import WAITING, Item, ItemStatus, Turn
from argyll.model.values.json import dumps


def run(t: Transition, step_id: str) -> None:
    state = t.flow.step(step_id)
    assert state.work
    while not state.failure and (item := parallelism.take_next(t, step_id, state.work, state.work.items)):
        is_carried_over = item.status not in WAITING or item.action is Action.COMPENSATE
        if not is_carried_over and _give_turn(t, item) and t.world.out_of_time():
            t.add(Rule.RUN, step_id)
            return


def undo(t: Transition, step_id: str) -> None:
    state = t.flow.step(step_id)
    if not (state.undo and rollback.may_undo(t, step_id)):
        return
    end = 0  # unless the whole Step must be undone, only the items that have joined the queue are
    if state.must_undo and state.work:
        # Work that was carried over from an earlier Flow stands even if it never had its turn.
        end = state.items if t.flow.kept_tokens(step_id) or t.graph.steps[step_id].repeat else state.work.next
    while item := parallelism.take_next(t, step_id, state.undo, end):
        if item.status is ItemStatus.SUCCEEDED:
            rollback.mark_owed(item)
        has_had_its_turn = item.turn is not Turn.NONE or item.due is not None
        if item.status is ItemStatus.COMPENSATE_PENDING and not has_had_its_turn:
            _give_turn(t, item)


def claim(t: Transition, item: Item) -> None:
    """Begins the attempt of a waiting item that has fallen due, unless something holds it back."""
    step = t.flow.definition(item)
    if t.for_runners and not step.runner:
        return
    if item.turn is Turn.NONE:  # it gave up its turn to wait for this retry
        if not parallelism.has_room(t, step.id, parallelism.queue_of(t, item)):
            parallelism.join_queue(t, item)
            return
        parallelism.admit(t, item)
    if _answered_by_memo(t, item) or not kind_of(step).prepare(t, item):
        return
    released = item.current.released
    not_to = [runner for runner, until in released.not_to.items() if until > t.now] if released else ()
    size = len(dumps([requests.contents(t, item, None)[0], item.current.progress])) if t.for_runners else 0
    verdict = t.world.admit(Work(item.token, step, _cap(t, item), not_to, size))
    if isinstance(verdict, Hold):
        verdict = kind_of(step).held_as(verdict)
        is_usual = verdict.reason == HoldKind.RUNNER
        if not is_usual and (not item.due or item.due.hold != verdict):
            t.emit_for(item, EventType.DISPATCH_DEFERRED, reason=verdict.reason)
        parallelism.set_due(t, item, item.due_at, verdict)
        return
    parallelism.take_slots(t, item, verdict)
    kind_of(step).begin(t, item)


def _give_turn(t: Transition, item: Item) -> bool:
    """Returns whether the item has begun. If not, it waits for a worker to claim it."""
    kind = kind_of(t.flow.definition(item))
    parallelism.admit(t, item)
    if kind.makes_calls or _cap(t, item) or t.world.is_paused(item.step):
        parallelism.await_worker(t, item, kind.first_hold(t, item))
        return False
    if not _answered_by_memo(t, item):
        kind.begin(t, item)
    return True


def _answered_by_memo(t: Transition, item: Item) -> bool:
    return item.action is Action.INVOKE and settling.succeed_from_memo(t, item)


def _cap(t: Transition, item: Item) -> int | None:
    step = t.flow.definition(item)
    return kind_of(step).cap(t.world.current(step)) if item.action is Action.INVOKE else None
