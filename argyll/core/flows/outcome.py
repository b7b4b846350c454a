"""Goal sets, and whether a Flow has completed or failed."""

from argyll.core.items import rollback
from argyll.core.kinds import kind_of
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import ending, inputs
from argyll.model.errors import Conflict
from argyll.model.events import EventType
from argyll.model.flows import FlowStatus, StepStatus
from argyll.model.values import JsonObject

_DONE = (StepStatus.COMPLETED, StepStatus.SKIPPED)


def judge(t: Transition, step_id: str) -> None:
    """Sees what this Step's end means for the current goal set."""
    head, flow = t.head, t.flow
    if head.status is not FlowStatus.ACTIVE or head.goals_met:
        return
    goals, has_fallback = t.graph.plan.goals[head.goal_set], head.goal_set + 1 < len(t.graph.plan.goals)
    if t.graph.goal_of.get(step_id, 0) >> head.goal_set & 1 and (cause := flow.step(step_id).cause):
        if has_fallback:
            _fall_back(t)
        else:
            _fail(t, _blame(flow, cause))
        return

    while head.goals_done < len(goals) and _is_done(flow, goals[head.goals_done]):
        head.goals_done += 1
    if head.goals_done < len(goals):
        return
    if has_fallback and all(_missed_its_match(flow, goal) for goal in goals):
        _fall_back(t)
    else:
        head.goals_met = True
        if len(t.graph.plan.goals) > 1:
            _give_up_the_rest(t)


def _is_done(flow: Flow, goal: str) -> bool:
    return goal not in flow.graph.steps or (flow.step(goal).status in _DONE and not flow.step(goal).cause)


def _missed_its_match(flow: Flow, goal: str) -> bool:
    if goal not in flow.graph.steps:
        return False
    return flow.step(goal).status is StepStatus.SKIPPED and flow.step(goal).error == inputs.NO_MATCH


def _blame(flow: Flow, cause: str) -> str:
    state = flow.step(cause)
    names = f" ({', '.join(state.unsatisfied)})" if state.unsatisfied else ""
    return f"step {cause} failed: {state.error}{names}"


def _fall_back(t: Transition) -> None:
    t.head.goal_set += 1
    t.head.goals_done = 0
    _give_up_the_rest(t)
    for step_id, state in t.flow.steps().items():
        if state.status is StepStatus.PENDING:
            inputs.look_at(t, step_id, t.graph.steps[step_id].collected)
            t.add(Rule.DECIDE, step_id)
    for goal in t.graph.plan.goals[t.head.goal_set]:
        t.add(Rule.JUDGE, goal)


def _give_up_the_rest(t: Transition) -> None:
    """Drops or undoes whatever serves only goal sets that are out of the running."""
    for step_id, state in t.flow.steps().items():
        if state.status is StepStatus.PENDING:
            t.add(Rule.PRUNE, step_id)
        elif not t.graph.serves[step_id] & t.flow.live_sets:
            rollback.undo_step(t, step_id)


def complete_if_done(t: Transition) -> None:
    head = t.head
    if head.status is FlowStatus.ACTIVE and head.goals_met and head.ended_steps == len(t.graph.steps):
        head.status, head.completed_at = FlowStatus.COMPLETED, t.now
        t.emit(EventType.FLOW_COMPLETED, result=result(t.flow))


def result(flow: Flow) -> JsonObject:
    plan, merged = flow.graph.plan, {}
    goals = plan.goals[flow.head.goal_set]
    flow.prefetch_outputs(goals)
    for goal in goals:
        if goal in plan.steps:
            merged.update(flow.outputs(goal))
        else:
            merged.update(
                {name: given[0] for name in plan.excluded.satisfied[goal] if (given := flow.init(name))}
            )
    return merged


def cancel(t: Transition, reason: str | None) -> None:
    if t.head.status is not FlowStatus.ACTIVE and not t.head.cancelled:
        raise Conflict(f"flow {t.head.id!r} has already {t.head.status}")
    abort(t, f"cancelled: {reason}" if reason else "cancelled")


def abort(t: Transition, error: str) -> None:
    if t.head.status is FlowStatus.ACTIVE:
        t.head.cancelled = True
        _fail(t, error)
    if not t.head.children_aborted:
        t.head.children_aborted = True
        for step_id, step in t.graph.steps.items():
            kind_of(step).cancel(t, step_id, error)


def _fail(t: Transition, error: str) -> None:
    t.head.status, t.head.error, t.head.completed_at = FlowStatus.FAILED, error, t.now
    t.emit(EventType.FLOW_FAILED, error=error)
    for step_id, state in t.flow.steps().items():
        if state.status is StepStatus.PENDING:
            ending.skip(t, step_id, "the flow failed")
        elif state.status is StepStatus.ACTIVE:
            ending.halt(t, step_id, "the flow failed")
    rollback.undo_all(t)
