"""Giving an active Step's items their turn, and setting each to work as its type of Step does."""

from collections.abc import Callable

from argyll.core import calls, children, items, lanes
from argyll.core.transition import Task, Transition
from argyll.model.effects import Slot, slot_hold
from argyll.model.flows import BEING_UNDONE, Item, Turn
from argyll.model.scripts import ScriptError
from argyll.model.steps import Step, StepType


def run(t: Transition, step_id: str) -> None:
    step, state = t.graph.steps[step_id], t.flow.step(step_id)
    assert state.work
    while state.error is None and (item := lanes.take_next(t, step_id, state.work, state.items)):
        lanes.admit(t, item)
        if step.type is StepType.SERVICE or _cap(step):
            lanes.await_worker(t, item)
            continue
        if not items.succeed_from_memo(t, item):
            _PERFORM[step.type](t, item)
        if t.world.out_of_time():
            t.add(Task.RUN, step_id)
            return


def claim(t: Transition, item: Item) -> None:
    """Begins the attempt of a waiting item that has fallen due, unless something holds it back."""
    step, invoking = t.graph.steps[item.step], item.status not in BEING_UNDONE
    if item.turn is Turn.NONE:  # it gave up its turn to wait for this retry
        if not lanes.has_room(t, step.id, lanes.lane_of(t, item)):
            lanes.line_up(t, item)
            return
        lanes.admit(t, item)
    if invoking and items.succeed_from_memo(t, item):
        return
    if hold := t.world.hold(step) or (invoking and _take_slot(t, step, item)):
        if item.hold != hold:
            t.emit_for(item, "dispatch_deferred", reason=hold.partition("/")[0])
        lanes.set_due(t, item, item.due_at, hold)
    else:
        _PERFORM[step.type](t, item)


def _cap(step: Step) -> int | None:
    """A script is over within its transition, so it is never under way."""
    return None if step.type is StepType.SCRIPT else step.work.max_concurrency


def _take_slot(t: Transition, step: Step, item: Item) -> str | None:
    """Returns the hold if there is none to be had."""
    if not (cap := _cap(step)):
        return None
    item.slot = t.world.free_slot(step.id, cap, item.due_at or 0, lanes.work_due(item))
    if item.slot is None:
        return slot_hold(step.id, cap)
    t.effects.slots_taken.append(Slot(step.id, item.slot, cap))
    return None


def _call_service(t: Transition, item: Item) -> None:
    lanes.begin_attempt(t, item)
    item.claim = t.claim
    lanes.set_due(t, item, t.now + calls.lease(t, item))
    t.effects.attempt = calls.attempt(t, item)


def _run_script(t: Transition, item: Item) -> None:
    site = t.graph.steps[item.step].script_site
    assert site
    lanes.begin_attempt(t, item)
    try:
        result = t.world.evaluate(site, calls.inputs_with_meta(t, item))
    except ScriptError as error:
        items.fail(t, item, f"script: {error}")
    else:
        items.succeed(t, item, result if isinstance(result, dict) else {"result": result})


_PERFORM: dict[StepType, Callable[[Transition, Item], None]] = {
    StepType.SERVICE: _call_service,
    StepType.SCRIPT: _run_script,
    StepType.FLOW: children.start,
}
