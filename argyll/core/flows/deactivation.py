"""The end of a Flow, once nobody can roll it back any more, and what a child tells its parent on the way."""

from argyll.core.flows import deadlines, exclusive, outcome
from argyll.core.items import attention, copies, folds, remains, rollback, unfolded
from argyll.core.kinds import subflow
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.events import EventType
from argyll.model.flows.due import RESUME, DueTime
from argyll.model.flows.messages import DoubtListed, ListDoubt, Release, Report
from argyll.model.flows.state import NO_REMAINS, FlowStatus, Head, Stage
from argyll.model.values.json import JsonObject

_LOOK_AGAIN_MS = 100


def release(t: Transition, letter: Release) -> None:
    """A completed child hears that its parent has no more to ask of it than, perhaps, a rollback."""
    assert t.head.parent
    if t.head.parent.released:
        return
    t.head.parent.released, t.head.parent.rolls_back = True, letter.undo
    if letter.undo:
        rollback.undo_all(t)
    elif letter.stands:
        rollback.waive(t)
    elif letter.keep:
        rollback.keep_all(t, letter.keep, letter.is_given_up)
    else:
        outcome.keep_work_if_unused(t)


def list_doubt(t: Transition) -> None:
    assert t.head.parent
    t.head.parent.awaits_listing = True
    for step_id in t.flow.steps():
        attention.list_doubt(t, step_id)


def has_failed_and_is_quiet(t: Transition) -> bool:
    is_quiet = not t.head.busy_steps and t.next_rule is None
    return is_quiet and t.head.failure is not None and t.head.deactivated_at is None


def deactivate_if_quiet(t: Transition) -> None:
    head, end = t.head, t.head.end
    if not end or head.busy_steps or end.deactivated_at is not None or _awaits_release(head):
        return
    if head.children and head.children.live:
        if not head.children.released:
            head.children.released = True
            subflow.release_children(t)
        return
    if head.retry_of and _awaits_listing(t):
        return
    end.deactivated_at = t.now
    t.effects.left_plan = t.effects.left_plan or head.plan
    folds.contribute_what_stood(t)
    unfolded.list_undone_in_children(t)
    exclusive.leave(t)
    if head.warned:
        deadlines.end_warning(t)
    t.emit(EventType.FLOW_DEACTIVATED, status=head.status.value)


def _awaits_listing(t: Transition) -> bool:
    """A child of an earlier Flow answers only its own parent, so a retry looks again until it has listed."""
    flow_ids = list(attention.yet_to_list(t.flow, t.world.peek))
    for flow_id in flow_ids:
        t.post(flow_id, "list_doubt", ListDoubt())
    if flow_ids:
        t.owe(RESUME, DueTime(t.now + _LOOK_AGAIN_MS, needs_worker=True))
    return bool(flow_ids)


def may_await_listing(flow: Flow) -> bool:
    head = flow.head
    return bool(head.retry_of and head.end) and any(flow.step(id).lists_doubt for id in flow.graph.children)


def report_to_parent(t: Transition) -> None:
    head, parent = t.head, t.head.parent
    if parent and parent.awaits_listing and not (head.busy_steps or head.agenda):
        parent.awaits_listing = False
        t.post(parent.flow_id, f"doubt_listed/{parent.token}", DoubtListed(parent.token))
    if not parent or (stage := _stage(head)).rank <= parent.reported.rank:
        return
    parent.reported = stage
    # A parent releases only a child whose response it has heard.
    response = response_of(t.flow) if _awaits_release(head) else {}
    left = NO_REMAINS if stage is Stage.ENDED else remains.of_flow(t.flow)
    found = copies.going_with(t.flow, response)
    report = Report(parent.token, stage, response, head.failure, parent.undo_failure, left, found)
    t.post(parent.flow_id, f"{stage}/{parent.token}", report)


def _awaits_release(head: Head) -> bool:
    return head.parent is not None and not head.parent.released and head.status is FlowStatus.COMPLETED


def _stage(head: Head) -> Stage:
    if head.deactivated_at is not None:
        return Stage.DEACTIVATED
    if head.status is FlowStatus.ACTIVE:
        return Stage.RUNNING
    return Stage.ENDED if head.busy_steps or head.agenda else Stage.QUIET


def response_of(flow: Flow) -> JsonObject:
    """The first candidate of each Attribute."""
    supplied = [name for name in flow.graph.plan.attributes if flow.supply(name).steps]
    given = [name for name, count in flow.init_names.items() if count]
    return {name: flow.candidate(name, flow.supply(name), 0) for name in given + supplied}
