"""Starting a new Flow from where a failed one stopped, unless that could do work twice."""

from collections.abc import Collection, Iterator

from argyll.core.flows import beginning, hand_over
from argyll.core.flows.outlook import Outlook
from argyll.core.items import attention, doubt, spans
from argyll.core.state import labels
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition, World
from argyll.model.definitions.plans import FlowRequest, Plan
from argyll.model.errors import AlreadyRetried, Conflict
from argyll.model.events import EventType
from argyll.model.flows.labels import LabelKind
from argyll.model.flows.messages import HandOver, Retry
from argyll.model.flows.state import BEING_UNDONE, FlowStatus, Head, Item, StepStatus
from argyll.model.values.json import same


def check_has_failed(head: Head) -> None:
    if head.parent:
        raise Conflict(f"flow {head.id!r} is a child: retry its root instead")
    if head.status is not FlowStatus.FAILED:
        raise Conflict(f"flow {head.id!r} is {head.status}, and only a failed flow can be retried")


def start_retry(t: Transition, retry: Retry) -> None:
    flow, head = t.flow, t.head
    check_has_failed(head)
    if head.retried_by:
        raise AlreadyRetried(f"flow {head.id!r} has been retried as {head.retried_by!r}")
    if t.world.exists(retry.flow_id):
        raise Conflict(f"flow {retry.flow_id!r} exists, and is no retry of {head.id!r}")
    if head.deactivated_at is None:
        busy = ", ".join(repr(id) for id, state in flow.steps().items() if state.busy)
        at = f", which waits for step {busy}," if busy else ""
        raise Conflict(
            f"flow {head.id!r} has not deactivated yet: let its rollback{at} end,"
            " resolve whatever then needs attention, and retry"
        )

    init = {name: flow.init(name) or [] for name in flow.init_names}
    given = {name: [value] for name, value in retry.inputs.items()}
    changed = frozenset(name for name in given if not same(given[name], init.get(name)))
    request = FlowRequest(
        flow.graph.plan.goals, init | given, head.space_id, head.tags, exclusive=flow.exclusive_keys()
    )
    plan = t.world.plan_to_start(request, flow.graph.plan.sensitive)
    _check_nothing_repeats(t.world, flow, plan, changed, afresh=False)

    new = beginning.root(retry.flow_id, request, plan, retry.seed, t.now)
    new.head.retry_of, head.retried_by = head.id, retry.flow_id
    new.head.trace = spans.trace_of_retry(t)
    new.head.triggered_by, new.head.priority = head.triggered_by, head.priority
    new.head.line_id = head.line_id or retry.line_id
    records = hand_over.hand_over(t, HandOver(retry.flow_id, frozenset(plan.steps), afresh=False), changed)
    new.records.update(records)
    hand_over.list_entries(t, new.head, records)
    labels.add_first(t, new.head, plan)
    labels.add(t, LabelKind.RETRIED, [""])
    t.effects.new_flows.append(new)
    t.emit(EventType.FLOW_RETRIED, retried_by=retry.flow_id)


def _check_nothing_repeats(
    world: World, flow: Flow, plan: Plan, changed: Collection[str], afresh: bool
) -> None:
    """`plan` is that of the Flow which would take over from this one."""
    outlook = Outlook(flow, changed, afresh)
    runs = flow.graph.onward(id for id in _sure_to_run(flow, plan) if id in plan.steps)
    for step_id in sorted(flow.graph.undoable):
        is_carried_over = outlook.holds(step_id) and step_id not in runs
        for item in flow.all_items(step_id):
            is_planned, is_own = step_id in plan.steps, not (item.handed_to or item.child)
            if is_own and (is_planned or item.status in BEING_UNDONE):
                _check_item(flow, item, is_carried_over, step_id in outlook.changed)
        if step_id in flow.graph.plan.children and (inner_plan := plan.children.get(step_id)):
            inputs = flow.graph.steps[step_id].collected
            inner_changed = [each.invocation_name for name, each in inputs.items() if name in changed]
            upstream_runs = not runs.isdisjoint(flow.graph.upstream[step_id])
            for earlier in (each for found in outlook.children(step_id).values() for each in found):
                if child := world.peek(earlier.flow_id):
                    _check_nothing_repeats(
                        world, child, inner_plan, inner_changed, upstream_runs or not earlier.stands_for
                    )


def _sure_to_run(flow: Flow, plan: Plan) -> Iterator[str]:
    """The Steps that failed, and those for which the new plan has a new provider."""
    yield from (id for id, state in flow.steps().items() if state.status is StepStatus.FAILED)
    for wire in plan.attributes.values():
        if any(provider not in flow.graph.steps for provider in wire.providers):
            yield from (consumer for consumer in wire.consumers if consumer in flow.graph.steps)


def _check_item(flow: Flow, item: Item, is_carried_over: bool, inputs_changed: bool) -> None:
    if item.status in BEING_UNDONE:
        problem = "is being undone: wait for that to end, or resolve it"
    elif not attention.kind_needed(item):
        return
    elif doubt.may_be_undone(item):
        problem = "may or may not have been undone: find out, and resolve it"
    elif doubt.is_standing(item) and not is_carried_over:
        problem = "could not be undone, and would be done twice: resolve it first"
    elif item.outputs is None and inputs_changed:
        problem = "is in doubt, and the new inputs would change it: resolve it first"
    else:
        return
    raise Conflict(f"the work of step {item.step!r} in flow {flow.head.id!r} {problem}")
