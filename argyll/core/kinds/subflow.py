"""Flow Steps: each item starts a child Flow, and settles by what the child reports."""

from collections.abc import Callable, Iterator

from argyll.core.items import (
    attention,
    awaiting,
    copies,
    parallelism,
    remains,
    requests,
    rollback,
    settling,
    spans,
)
from argyll.core.kinds import detached
from argyll.core.kinds.kind import GIVEN_UP, OUTLIVED, StepKind
from argyll.core.state.flow import Flow, init_records
from argyll.core.state.transition import Rule, Transition
from argyll.model.calls.attempts import Action
from argyll.model.definitions.plans import FlowRequest, Plan, Trait
from argyll.model.definitions.steps import Step
from argyll.model.errors import Conflict
from argyll.model.flows.effects import NewFlow
from argyll.model.flows.failures import Failure
from argyll.model.flows.messages import Abandon, Abort, DoubtListed, Release, Report, StopWaiting
from argyll.model.flows.state import (
    UNDER_WAY,
    Children,
    Head,
    Item,
    ItemStatus,
    OpenAttempt,
    Parent,
    Stage,
)
from argyll.model.flows.views import Wait, WaitKind
from argyll.model.values.json import JsonObject


class SubFlowKind(StepKind):
    def begin(self, t: Transition, item: Item) -> None:
        attempt = parallelism.begin_attempt(t, item)
        parallelism.set_due(t, item, None)
        if item.action is Action.INVOKE:
            _start_child(t, item, attempt)
        elif item.child:
            t.post(t.flow.child_id(item), "release", self.release(t, item))
        else:  # it was carried over from a Flow in which the child had nothing to undo
            rollback.finish(t, item, None)

    def hear_child(self, t: Transition, item: Item, report: Report) -> None:
        assert item.child and t.head.children
        if report.stage.rank <= item.child.rank:
            return
        before, item.child, item.remains = item.child, report.stage, report.remains
        if before is Stage.RUNNING:
            if report.failure is None:
                self.settle(t, item, report)
            else:
                settling.fail(t, item, report.failure)
        if before.rank < Stage.QUIET.rank <= report.stage.rank:
            _count_busy_children(t, item.step, -1)
            attention.tell_child(t, item)
        if report.stage is Stage.DEACTIVATED:
            t.head.children.live -= 1
            if item.status is ItemStatus.COMPENSATING:
                rollback.finish(t, item, report.undo_failure)
            elif item.status is ItemStatus.SUCCEEDED and t.flow.step(item.step).kept:
                _count_busy_children(t, item.step, -1)

    def settle(self, t: Transition, item: Item, report: Report) -> None:
        """The child has completed."""
        from_child = copies.hear(t, t.graph.steps[item.step], report.response, report.found)
        settling.succeed(t, item, report.response, from_child)

    def release(self, t: Transition, item: Item) -> Release:
        """For a child whose turn has come to be undone."""
        return Release(undo=True)

    def cap(self, step: Step) -> int | None:
        return step.work.max_concurrency

    def waiting_for(self, flow: Flow, item: Item) -> Wait | None:
        if item.status not in UNDER_WAY and item.child is not Stage.ENDED:
            return None
        return Wait(WaitKind.CHILD, f"the child flow {flow.child_id(item)}", flow_id=flow.child_id(item))

    def end_by_hand(self, t: Transition, item: Item, result: JsonObject | Failure) -> None:
        """With no child, nothing would undo or keep its work, and no wait or `require` in it would be met."""
        needs_child = t.graph.children[item.step].traits - {Trait.IMPURE} or item.earlier.child
        if item.action is Action.COMPENSATE or (needs_child and not isinstance(result, Failure)):
            raise Conflict(
                f"the work of step {item.step!r} is its child flow's: let it go on, and settle that"
            )
        awaiting.close(t, item)
        super().end_by_hand(t, item, result)

    def halt(self, t: Transition, item: Item, because: str) -> None:
        super().halt(t, item, because)
        self.give_up(t, item, because)

    def give_up(self, t: Transition, item: Item, because: str) -> None:
        """The child runs to its end, but a wait in it could keep its parent from ever reaching one."""
        # After a waiver the Abort ends them, since this letter could come first and set off a rollback.
        if item.child is Stage.RUNNING and Trait.WAIT in t.graph.inside(item.step) and not t.head.undo_waived:
            t.post(t.flow.child_id(item), "stop_waiting", StopWaiting(because))

    def abandon(self, t: Transition, item: Item, abandon: Abandon) -> None:
        if item.child in (Stage.RUNNING, Stage.ENDED) or item.status is ItemStatus.COMPENSATING:
            is_for_goal = rollback.may_become_final(t, item.step)
            letter = Abandon(abandon.failure, abandon.at, is_for_goal, undo=not t.head.undo_waived)
            t.post(t.flow.child_id(item), f"abandon/{abandon.at}", letter)

    def health_rests_on(self, step: Step, plan: Callable[[FlowRequest], Plan]) -> list[Step]:
        assert step.flow
        given = {each.invocation_name: [None] for each in step.inputs}
        return list(_services_in(plan(FlowRequest(step.flow.goals, given, step.flow.space_id))))


def _services_in(plan: Plan) -> Iterator[Step]:
    yield from (step for step in plan.steps.values() if step.actions)
    for child in plan.children.values():
        yield from _services_in(child)


def _start_child(t: Transition, item: Item, attempt: OpenAttempt) -> None:
    step, plan = t.graph.steps[item.step], t.graph.plan.children[item.step]
    item.child = Stage.RUNNING
    t.head.children = t.head.children or Children()
    t.head.children.live += 1
    _count_busy_children(t, step.id, 1)

    given = requests.inputs_with_meta(t, item)
    seed, parent = t.flow.secret(f"child/{item.token}"), Parent(t.head.id, step.id, item.token)
    head = Head(t.flow.child_id(item), plan.hash, seed, t.now, t.now, parent=parent, priority=t.head.priority)
    parent.pass_number = (
        item.place + 1 if step.repeat else t.head.parent.pass_number if t.head.parent else None
    )
    head.trace, head.keys, head.tenant = spans.hand_to_child(t, attempt), t.head.keys, t.head.tenant
    if t.graph.children[step.id].has_waits:
        head.line_id = t.head.line_id
        parent.waits_stopped = why_waits_stop(t, step.id)
    if t.graph.children[step.id].detaches:
        head.start = detached.inherited(t.head, step)
    if earlier := item.earlier.child:
        head.retry_of, parent.afresh = earlier.flow_id, earlier.stands_for is None and not earlier.delivered
        parent.upholds = step.id if earlier.delivered else remains.upheld_by(t.flow, step.id)
    new = t.effects.new_flows[head.id] = NewFlow(head, init_records(requests.as_init(step, given)))
    copies.give_to_new_flow(t.flow, step, given, new)


def _count_busy_children(t: Transition, step_id: str, change: int) -> None:
    work = t.flow.step(step_id).work
    assert work
    work.busy_children += change
    if t.graph.steps[step_id].repeat:
        t.add(Rule.UNDO, step_id)
    t.add(Rule.TALLY, step_id)


def why_waits_stop(t: Transition, step_id: str) -> str | None:
    """If nothing wants the Step's result any more."""
    if t.head.waits_stopped:
        return t.head.waits_stopped
    if not t.graph.serves[step_id] & t.flow.live_sets:
        return GIVEN_UP
    return OUTLIVED if t.head.goals_met else None


def hear_doubt_is_listed(t: Transition, answer: DoubtListed) -> None:
    if (item := t.flow.item(answer.token)).awaits_listing:
        item.awaits_listing = False
        _count_busy_children(t, item.step, -1)


def abort_children(t: Transition, failure: Failure) -> None:
    waived = t.head.undo_waived
    for step_id in sorted(t.graph.plan.children):
        work = t.flow.step(step_id).work
        for item in t.flow.items(step_id) if work and (work.busy_children or waived) else ():
            # A child that has ended may still have active children of its own.
            if item.child in (Stage.RUNNING, Stage.ENDED) or (
                waived and item.status is ItemStatus.COMPENSATING
            ):
                letter = Abort(failure, rollback.may_become_final(t, step_id), undo=not waived)
                t.post(t.flow.child_id(item), "waive" if waived else "abort", letter)


def release_children(t: Transition) -> None:
    """Tells the children whose work stands that nobody will roll them back any more."""
    for step_id in t.graph.plan.children:
        for item in t.flow.items(step_id):
            if item.child not in (None, Stage.DEACTIVATED) and item.status is not ItemStatus.FAILED:
                t.post(t.flow.child_id(item), "release", Release(undo=False))
