"""Goal sets, and whether a Flow has completed, or failed and why."""

from collections.abc import Iterator

from msgspec.structs import replace

from argyll.core.items import attention, remains, rollback
from argyll.core.kinds import kind_of, subflow
from argyll.core.kinds.kind import GIVEN_UP, OUTLIVED
from argyll.core.state import labels
from argyll.core.state.flow import Flow
from argyll.core.state.graph import Graph
from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import ending, inputs
from argyll.model.definitions.steps import Attribute, Handling
from argyll.model.errors import Conflict
from argyll.model.events import EventType
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.labels import LabelKind
from argyll.model.flows.messages import Abandon, Cancel
from argyll.model.flows.state import Fallback, FlowEnd, Head, Remains, Skip, StepStatus
from argyll.model.values.json import JsonObject

_DONE = (StepStatus.COMPLETED, StepStatus.SKIPPED)


def judge(t: Transition, step_id: str) -> None:
    """Sees what this Step's end means for the current goal set."""
    head, flow = t.head, t.flow
    if head.end and head.end.final_if_done:
        _judge_cancel(t, head.end)
    if head.end or head.goals_met:
        return
    if head.waits_stopped and step_id and (state := flow.step(step_id)).status is StepStatus.FAILED:
        # A fallback or a default would act as if the wait's time had run out.
        _fail(t, _failure_from(flow, state.cause or step_id))
        return
    if head.fallback:
        _take_over_when_safe(t, head.fallback)
        return
    goals, has_fallback = t.graph.plan.goals[head.goal_set], head.goal_set + 1 < len(t.graph.plan.goals)
    if t.graph.goal_of.get(step_id, 0) >> head.goal_set & 1 and (cause := flow.step(step_id).cause):
        (_fall_back if has_fallback else _fail)(t, _failure_from(flow, cause))
        return

    while head.goals_done < len(goals) and _is_done(flow, goals[head.goals_done]):
        head.goals_done += 1
    if head.goals_done < len(goals):
        return
    if has_fallback and all(_missed_its_match(flow, goal) for goal in goals):
        _fall_back(t, Failure(Code.STOPPED, f"no match for {', '.join(goals)}"))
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
    return goal in flow.graph.steps and _skip(flow, goal) is Skip.NO_MATCH


def _skip(flow: Flow, step_id: str) -> Skip | None:
    end = flow.step(step_id).end
    return end.skip if end else None


def _fall_back(t: Transition, failure: Failure) -> None:
    t.head.goal_set += 1
    t.head.goals_done = 0
    t.head.fallback = Fallback(failure)
    _give_up_the_rest(t)
    _take_over_when_safe(t, t.head.fallback)


def _take_over_when_safe(t: Transition, fallback: Fallback) -> None:
    """The next set of Goals is another way to do the same, so the work of the last must be out of the way."""
    flow, live = t.flow, t.flow.live_sets
    if fallback.awaits and rollback.is_busy(flow.step(fallback.awaits)):
        return
    given_up = [id for id in t.graph.steps if not t.graph.serves[id] & live and id not in t.graph.pure]
    if busy := [id for id in given_up if rollback.is_busy(flow.step(id))]:
        fallback.awaits = min(busy, key=flow.order_of_end)  # the first to end is the last to be undone
        return
    t.head.fallback = None
    in_the_way = Remains.IN_DOUBT | Remains.LISTED | Remains.FINAL
    if standing := [id for id in given_up if remains.of_step(flow, id, t.world.peek) & in_the_way]:
        for step_id in given_up:
            attention.list_doubt(t, step_id)
        why = f"the fallback was not tried, because the work of step {', '.join(standing)} may still stand"
        _fail(t, replace(fallback.failure, text=f"{fallback.failure.text}; {why}"))
        return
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
        if not t.graph.serves[step_id] & t.flow.live_sets:
            rollback.undo_step(t, step_id)
            for kind, item in ending.unsettled(t, step_id) if t.graph.has_waits else ():
                kind.give_up(t, item, GIVEN_UP)


def stop_waiting(t: Transition, because: str) -> None:
    """Ends a child's waits, those still to come too."""
    if (parent := t.head.parent) and not (t.head.end or parent.waits_stopped):
        parent.waits_stopped = because
        for step_id in t.flow.steps():
            for kind, item in ending.unsettled(t, step_id):
                kind.give_up(t, item, because)


def complete_if_done(t: Transition) -> bool:
    head = t.head
    if head.end or not head.goals_met or head.ended_steps < len(t.graph.steps):
        return False
    head.end = FlowEnd(t.now)
    t.emit(EventType.FLOW_COMPLETED, result=result(t.flow))
    if not head.parent:  # a child's parent may yet have it rolled back
        keep_work_if_unused(t)
    return True


def keep_work_if_unused(t: Transition) -> None:
    """A Flow that completed with every Goal skipped may have been paid, and has delivered nothing."""
    goals = t.graph.plan.goals[t.head.goal_set]
    if t.graph.undoable and all(goal in t.graph.steps and _skip(t.flow, goal) for goal in goals):
        rollback.keep_all(t, f"the goal {', '.join(goals)} was skipped")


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
    head, end = t.head, t.head.end
    failure = Failure(Code.CANCELLED, f"cancelled: {request.reason}" if request.reason else "cancelled")
    _check_undo_is_as_asked(head, request)
    if end and request.abandon and end.failure and end.deactivated_at is None:
        end.cancelled = True  # so that the request can be repeated once the Flow has deactivated
    if end and not end.cancelled:
        raise Conflict(f"flow {head.id!r} has already {head.status}")
    if request.abandon:
        if end and end.deactivated_at is None:  # the Flow keeps its error, so the reason needs an event
            t.emit(EventType.FLOW_ABANDONED, **({"note": request.reason} if request.reason else {}))
        abandon(t, Abandon(failure, t.now, undo=request.undo))
    else:
        abort(t, failure, undo=request.undo)


def _check_undo_is_as_asked(head: Head, request: Cancel) -> None:
    """A second cancel is taken for a repeat, so one that means the opposite must be refused."""
    if request.undo:
        if head.undo_waived and not request.abandon:
            raise Conflict(f"flow {head.id!r} has been cancelled without an undo, and its work stands")
    elif head.parent:
        raise Conflict(f"flow {head.id!r} is a child, whose parent would roll back: cancel its root instead")
    elif head.failure and not head.undo_waived:
        raise Conflict(f"flow {head.id!r} has already failed, and its rollback can't be waived")


def abandon(t: Transition, request: Abandon) -> None:
    """Cancels, and gives up every callback that is awaited."""
    abort(t, request.failure, request.is_for_goal, request.undo)
    for step_id, state in t.flow.steps().items():
        if state.busy and t.head.deactivated_at is None:
            for item in t.flow.all_items(step_id):
                kind_of(t.flow.definition(item)).abandon(t, item, request)


def abort(t: Transition, failure: Failure, is_for_goal: bool = False, undo: bool = True) -> None:
    """It may come too late for a root, and for a child that does what its parent's Goals have left to do."""
    waives = not (undo or t.head.undo_waived or t.head.deactivated_at)
    if waives:
        rollback.waive(t)
    if not t.head.end:
        final_if_done = _goals_about_to_end(t) if is_for_goal or not t.head.parent else ()
        _fail(t, failure, cancelled=True, final_if_done=final_if_done)
        t.add(Rule.JUDGE, "")
    if (children := t.head.children) and (waives or not children.aborted):
        children.aborted = True
        subflow.abort_children(t, failure)
    # No undo will come to show that doubt matters, and nobody has accepted work that is not known.
    for step_id in t.graph.steps if waives and not t.head.parent else ():
        attention.list_doubt(t, step_id)


def _goals_about_to_end(t: Transition) -> tuple[str, ...]:
    """Those that can't be taken back, provided that all which the Goals have left to do is under way."""
    goals = [goal for goal in t.graph.plan.goals[t.head.goal_set] if goal in t.graph.steps]
    states = (t.flow.step(goal) for goal in goals if not _is_done(t.flow, goal))
    if not all(each.work and each.work.unsettled == each.work.under_way for each in states):
        return ()
    return tuple(goal for goal in goals if not _can_be_taken_back(t.graph, goal))


def _can_be_taken_back(graph: Graph, step_id: str) -> bool:
    if step_id not in graph.pure and (child := graph.children.get(step_id)):
        return all(_can_be_taken_back(child, each) for each in child.steps if child.goal_of[each])
    return step_id in graph.pure or graph.steps[step_id].handling is Handling.COMPENSATED


def _judge_cancel(t: Transition, end: FlowEnd) -> None:
    """It came too late if the Goals are all done in spite of it."""
    unmet = [t.flow.step(goal) for goal in t.graph.plan.goals[t.head.goal_set] if not _is_done(t.flow, goal)]
    if unmet and not any(state.end for state in unmet):
        return
    for goal in end.final_if_done:
        if not unmet:
            t.flow.step(goal).final = True
            attention.list_doubt(t, goal)
        rollback.reconsider(t, goal)
    end.final_if_done = ()


def _fail(
    t: Transition, failure: Failure, cancelled: bool = False, final_if_done: tuple[str, ...] = ()
) -> None:
    t.head.end, t.head.fallback = FlowEnd(t.now, failure, cancelled, final_if_done), None
    t.emit_failure(EventType.FLOW_FAILED, failure)
    labels.add(t, LabelKind.FAILED_STEP, failure.steps)
    labels.add(t, LabelKind.CODE, [failure.code])
    for step_id, state in t.flow.steps().items():
        if state.status is StepStatus.PENDING:
            ending.skip(t, step_id, Skip.FLOW_FAILED)
        elif state.status is StepStatus.ACTIVE:
            ending.halt(t, step_id, "the flow failed")
        for kind, item in ending.unsettled(t, step_id):
            kind.hear_flow_failed(t, item)
    rollback.undo_all(t)


def _failure_from(flow: Flow, cause: str) -> Failure:
    """The Flow's, from that of the Step at the root of it."""
    failure = flow.step(cause).failure or flow.step(cause).tolerated
    lacking = ", ".join(each.name for each in _lacking(flow, cause))
    assert failure
    text = "; ".join([failure.text + (f" ({lacking})" if lacking else ""), *_rejections(flow, cause)])
    return replace(failure, text=text, steps=(cause, *failure.steps))


def _rejections(flow: Flow, cause: str) -> Iterator[str]:
    """The predicates and matches that turned away the providers of the inputs which the Step lacked."""
    found = _providers_of_lacking(flow, cause)
    for step_id in found:  # it grows as it is read
        if _skip(flow, step_id) is Skip.REJECTED:
            yield f"step {step_id} was skipped because its predicate was false"
        elif _skip(flow, step_id) is Skip.NO_MATCH:
            if tested := [each.name for each in _lacking(flow, step_id) if inputs.candidates(flow, each)]:
                yield f"step {step_id} was skipped because its match on {', '.join(tested)} was false"
            else:
                found += [each for each in _providers_of_lacking(flow, step_id) if each not in found]


def _lacking(flow: Flow, step_id: str) -> list[Attribute]:
    end = flow.step(step_id).end
    return [flow.graph.steps[step_id].collected[name] for name in (end.unsatisfied if end else ())]


def _providers_of_lacking(flow: Flow, step_id: str) -> list[str]:
    return sorted({provider for each in _lacking(flow, step_id) for provider in flow.graph.providers(each)})
