"""Flow Steps: each item starts a child Flow, and settles by what the child reports."""

from collections.abc import Callable, Iterator

from argyll.core.items import meta, parallelism, rollback, settling, spans
from argyll.core.kinds.kind import GIVEN_UP, OUTLIVED, StepKind
from argyll.core.state.flow import Flow, init_records
from argyll.core.state.transition import Rule, Transition
from argyll.model.calls.attempts import Action
from argyll.model.definitions.plans import FlowRequest, Plan
from argyll.model.definitions.steps import Step
from argyll.model.flows.effects import NewFlow
from argyll.model.flows.messages import Abandon, Abort, Release, Report, StopWaiting
from argyll.model.flows.state import UNDER_WAY, Head, Item, ItemStatus, Parent, Stage
from argyll.model.flows.views import Wait, WaitKind


class SubFlowKind(StepKind):
    def begin(self, t: Transition, item: Item) -> None:
        parallelism.begin_attempt(t, item)
        parallelism.set_due(t, item, None)
        if item.action is Action.INVOKE:
            _start_child(t, item)
        elif item.child:
            t.post(t.flow.child_id(item), "release", Release(undo=True))
        else:  # it was carried over from a Flow in which the child had nothing to undo
            rollback.finish(t, item, error=None)

    def cap(self, step: Step) -> int | None:
        return step.work.max_concurrency

    def waiting_for(self, flow: Flow, item: Item) -> Wait | None:
        if item.status not in UNDER_WAY and item.child is not Stage.ENDED:
            return None
        return Wait(WaitKind.CHILD, f"the child flow {flow.child_id(item)}", flow_id=flow.child_id(item))

    def halt(self, t: Transition, item: Item, because: str) -> None:
        super().halt(t, item, because)
        self.give_up(t, item, because)

    def give_up(self, t: Transition, item: Item, because: str) -> None:
        """The child runs to its end, but a wait in it could keep its parent from ever reaching one."""
        if item.child is Stage.RUNNING and t.graph.children[item.step].has_waits:
            t.post(t.flow.child_id(item), "stop_waiting", StopWaiting(because))

    def cancel(self, t: Transition, step_id: str, error: str) -> None:
        if t.flow.step(step_id).busy_children:
            for item in t.flow.items(step_id):
                # A child that has ended may still have active children of its own.
                if item.child in (Stage.RUNNING, Stage.ENDED):
                    t.post(t.flow.child_id(item), "abort", Abort(error))

    def abandon(self, t: Transition, item: Item, abandon: Abandon) -> None:
        if item.child in (Stage.RUNNING, Stage.ENDED) or item.status is ItemStatus.COMPENSATING:
            t.post(t.flow.child_id(item), f"abandon/{abandon.at}", abandon)

    def health_rests_on(self, step: Step, plan: Callable[[FlowRequest], Plan]) -> list[Step]:
        assert step.flow
        given = {each.invocation_name: [None] for each in step.inputs}
        return list(_services_in(plan(FlowRequest(step.flow.goals, given, step.flow.space_id))))


def _services_in(plan: Plan) -> Iterator[Step]:
    yield from (step for step in plan.steps.values() if step.http)
    for child in plan.children.values():
        yield from _services_in(child)


def _start_child(t: Transition, item: Item) -> None:
    step, plan = t.graph.steps[item.step], t.graph.plan.children[item.step]
    item.child = Stage.RUNNING
    t.flow.step(step.id).busy_children += 1
    t.head.live_children += 1
    t.add(Rule.TALLY, step.id)

    given = meta.inputs_with_meta(t, item)
    names = (attribute.invocation_name for attribute in step.inputs)
    init = {name: [given[name]] if name in given else [] for name in names}
    seed, parent = t.flow.secret(f"child/{item.token}"), Parent(t.head.id, step.id, item.token)
    head = Head(t.flow.child_id(item), plan.hash, seed, t.now, t.now, parent=parent, priority=t.head.priority)
    head.trace, head.took_keys = spans.hand_to_child(t, item), t.head.took_keys
    if t.graph.children[step.id].has_waits:
        head.line_id = t.head.line_id
        head.waits_stopped = t.head.waits_stopped or _why_unwanted(t, step.id)
    if earlier := item.earlier_child:
        head.retry_of, head.afresh = earlier.flow_id, earlier.stands_for is None
    t.effects.new_flows.append(NewFlow(head, init_records(init)))


def _why_unwanted(t: Transition, step_id: str) -> str | None:
    if not t.graph.serves[step_id] & t.flow.live_sets:
        return GIVEN_UP
    return OUTLIVED if t.head.goals_met else None


def hear(t: Transition, report: Report) -> None:
    item = t.flow.item(report.token)
    assert item.child
    if report.stage.rank <= item.child.rank:
        return
    before, item.child = item.child, report.stage
    if before is Stage.RUNNING:
        if report.error is None:
            settling.succeed(t, item, report.response)
        else:
            settling.fail(t, item, report.error)
    if before.rank < Stage.QUIET.rank <= report.stage.rank:
        t.flow.step(item.step).busy_children -= 1
        t.add(Rule.TALLY, item.step)
    if report.stage is Stage.DEACTIVATED:
        t.head.live_children -= 1
        if item.status is ItemStatus.COMPENSATING:
            rollback.finish(t, item, report.undo_error)


def release_children(t: Transition) -> None:
    """Tells the children whose work stands that nobody will roll them back any more."""
    for step_id in t.graph.plan.children:
        for item in t.flow.items(step_id):
            if item.child and item.status is ItemStatus.SUCCEEDED:
                t.post(t.flow.child_id(item), "release", Release(undo=False))
