"""How a Step ends, and who hears of it."""

from collections.abc import Iterator

from argyll.core.items import folds, outputs, rollback, settling
from argyll.core.kinds import kind_of
from argyll.core.kinds.kind import StepKind
from argyll.core.state.transition import Rule, Transition
from argyll.model.events import EventType
from argyll.model.flows.due import DueKey, DueKind
from argyll.model.flows.failures import Failure
from argyll.model.flows.state import UNSETTLED, Item, Skip, StepEnd, StepState, StepStatus, Supply
from argyll.model.values.json import JsonObject


def close_window(t: Transition, step_id: str) -> None:
    if (gathering := t.flow.step(step_id).gathering) and gathering.window is not None:
        gathering.window = None
        t.owe(DueKey(DueKind.WINDOW, step_id), None)


def review(t: Transition, step_id: str) -> None:
    """An active Step fails with its first item that does, and completes with its last."""
    state = t.flow.step(step_id)
    if state.status is not StepStatus.ACTIVE:
        return
    if state.failure:
        halt(t, step_id, "the step failed")
        fail(t, step_id, state.failure)
    elif state.work and not state.work.unsettled:
        items = t.flow.items(step_id)
        complete(t, step_id, outputs.combine(t.graph.steps[step_id], items))
        if step_id not in t.graph.undoable:
            folds.contribute(t, step_id, items)


def halt(t: Transition, step_id: str, because: str) -> None:
    for kind, item in unsettled(t, step_id):
        kind.halt(t, item, because)


def unsettled(t: Transition, step_id: str) -> Iterator[tuple[StepKind, Item]]:
    if (work := t.flow.step(step_id).work) and work.unsettled:
        kind = kind_of(t.graph.steps[step_id])
        yield from ((kind, item) for item in t.flow.items(step_id) if item.status in UNSETTLED)


def complete(t: Transition, step_id: str, produced: JsonObject) -> None:
    t.flow.set_outputs(step_id, produced)
    for name in t.graph.supplies[step_id]:
        if name in produced:
            t.emit(EventType.ATTRIBUTE_SET, step_id=step_id, key=name, value=produced[name])
    state = _end(t, step_id, StepStatus.COMPLETED, produced)
    t.emit(
        EventType.STEP_COMPLETED,
        step_id=step_id,
        outputs=produced,
        duration=t.now - (state.started_at or t.now),
    )


def fail(
    t: Transition, step_id: str, failure: Failure, unsatisfied: tuple[str, ...] = (), cause: str | None = None
) -> None:
    _end(t, step_id, StepStatus.FAILED, {}, None, unsatisfied, cause or step_id).failure = failure
    t.emit_failure(EventType.STEP_FAILED, failure, step_id=step_id, unsatisfied=unsatisfied)
    rollback.undo_step(t, step_id)


def skip(
    t: Transition,
    step_id: str,
    reason: Skip,
    unsatisfied: tuple[str, ...] = (),
    cause: str | None = None,
    starved_by: str | None = None,
) -> None:
    _end(t, step_id, StepStatus.SKIPPED, {}, reason, unsatisfied, cause, starved_by)
    t.emit(EventType.STEP_SKIPPED, step_id=step_id, reason=reason.value, unsatisfied=unsatisfied)


def _end(
    t: Transition,
    step_id: str,
    status: StepStatus,
    produced: JsonObject,
    skip: Skip | None = None,
    unsatisfied: tuple[str, ...] = (),
    cause: str | None = None,
    starved_by: str | None = None,
) -> StepState:
    state = t.flow.step(step_id)
    if state.status is StepStatus.PENDING:
        close_window(t, step_id)
        state.gathering = None
        settling.release_leftovers(t, step_id)
        for provider in t.graph.upstream[step_id]:
            t.add(Rule.PRUNE, provider)
    t.head.ended_steps += 1
    state.status, state.end = status, StepEnd(t.now, t.head.ended_steps, skip, unsatisfied, cause, starved_by)

    for name in t.graph.supplies[step_id]:
        supply = t.flow.supply(name)
        suppliers = (*supply.steps, step_id) if name in produced else supply.steps
        t.flow.set_supply(name, Supply(suppliers, supply.ended + 1))
    for consumer, name in t.graph.consumers[step_id]:
        t.add(Rule.EXAMINE, consumer, name)
    if t.graph.goal_of[step_id] or t.head.waits_stopped:
        t.add(Rule.JUDGE, step_id)
    return state
