"""Goal sets, and whether a Flow has completed or failed."""

from argyll.core.flows import blame
from argyll.core.items import attention, rollback
from argyll.core.kinds import kind_of
from argyll.core.kinds.kind import GIVEN_UP, OUTLIVED
from argyll.core.state import labels
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import ending, inputs
from argyll.model.errors import Conflict
from argyll.model.events import EventType
from argyll.model.flows.labels import LabelKind
from argyll.model.flows.messages import Abandon, Cancel
from argyll.model.flows.state import FlowStatus, ItemStatus, StepStatus
from argyll.model.values.json import JsonObject

_DONE = (StepStatus.COMPLETED, StepStatus.SKIPPED)


def judge(t: Transition, step_id: str) -> None:
    """Sees what this Step's end means for the current goal set."""
    head, flow = t.head, t.flow
    if head.status is not FlowStatus.ACTIVE or head.goals_met:
        return
    if head.waits_stopped and (state := flow.step(step_id)).status is StepStatus.FAILED:
        # A fallback or a default would act as if the wait's time had run out.
        _fail(t, blame.error_for(flow, state.cause or step_id))
        return
    goals, has_fallback = t.graph.plan.goals[head.goal_set], head.goal_set + 1 < len(t.graph.plan.goals)
    if t.graph.goal_of.get(step_id, 0) >> head.goal_set & 1 and (cause := flow.step(step_id).cause):
        if has_fallback:
            _fall_back(t)
        else:
            _fail(t, blame.error_for(flow, cause))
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
        for other in t.flow.steps() if t.graph.has_waits else ():
            for kind, item in ending.unsettled(t, other):
                kind.give_up(t, item, OUTLIVED)


def _is_done(flow: Flow, goal: str) -> bool:
    return goal not in flow.graph.steps or (flow.step(goal).status in _DONE and not flow.step(goal).cause)


def _missed_its_match(flow: Flow, goal: str) -> bool:
    if goal not in flow.graph.steps:
        return False
    return flow.step(goal).status is StepStatus.SKIPPED and flow.step(goal).error == inputs.NO_MATCH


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
            for kind, item in ending.unsettled(t, step_id) if t.graph.has_waits else ():
                kind.give_up(t, item, GIVEN_UP)


def stop_waiting(t: Transition, because: str) -> None:
    """Ends a child's waits, those still to come too."""
    if t.head.status is FlowStatus.ACTIVE and not t.head.waits_stopped:
        t.head.waits_stopped = because
        for step_id in t.flow.steps():
            for kind, item in ending.unsettled(t, step_id):
                kind.give_up(t, item, because)


def complete_if_done(t: Transition) -> None:
    head = t.head
    if head.status is FlowStatus.ACTIVE and head.goals_met and head.ended_steps == len(t.graph.steps):
        head.status, head.completed_at = FlowStatus.COMPLETED, t.now
        t.emit(EventType.FLOW_COMPLETED, result=result(t.flow))
        if head.retry_of:
            _accept_earlier_work(t)


def _accept_earlier_work(t: Transition) -> None:
    """Work that an earlier Flow left for a person needs none, now that this one has completed with it."""
    for _, item in attention.entries(t.flow):
        if item.status is ItemStatus.SUCCEEDED and not t.flow.step(item.step).must_undo:
            attention.end(t, item)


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


def cancel(t: Transition, request: Cancel) -> None:
    head, error = t.head, f"cancelled: {request.reason}" if request.reason else "cancelled"
    is_rolling_back = head.status is FlowStatus.FAILED and head.deactivated_at is None
    if not (head.status is FlowStatus.ACTIVE or head.cancelled or (request.abandon and is_rolling_back)):
        raise Conflict(f"flow {head.id!r} has already {head.status}")
    if request.abandon:
        head.cancelled = True  # so that the request can be repeated once the Flow has deactivated
        abandon(t, Abandon(error, t.now))
    else:
        abort(t, error)


def abandon(t: Transition, request: Abandon) -> None:
    """Cancels, and gives up every callback that is awaited."""
    abort(t, request.error)
    for step_id, state in t.flow.steps().items():
        if state.busy and t.head.deactivated_at is None:
            for item in t.flow.all_items(step_id):
                kind_of(t.flow.definition(item)).abandon(t, item, request)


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
    labels.add(t, LabelKind.FAILED_STEP, t.head.failed_steps)
    for step_id, state in t.flow.steps().items():
        if state.status is StepStatus.PENDING:
            ending.skip(t, step_id, "the flow failed")
        elif state.status is StepStatus.ACTIVE:
            ending.halt(t, step_id, "the flow failed")
    rollback.undo_all(t)
