"""Sub-flows: starting a child, and what it and its parent tell each other."""

from collections.abc import Iterator

from argyll.core import calls, items, lanes, rollback
from argyll.core.state import Flow, init_records
from argyll.core.transition import Task, Transition
from argyll.model.effects import NewFlow
from argyll.model.flows import FlowStatus, Head, Item, ItemStatus, Parent, Stage
from argyll.model.messages import Report
from argyll.model.values import JsonObject


def start(t: Transition, item: Item) -> None:
    step, plan = t.graph.steps[item.step], t.graph.plan.children[item.step]
    lanes.begin_attempt(t, item)
    lanes.set_due(t, item, None)
    item.child = Stage.RUNNING
    t.flow.step(step.id).restless += 1
    t.head.live_children += 1
    t.add(Task.TALLY, step.id)

    given = calls.inputs_with_meta(t, item)
    names = (attribute.invocation_name for attribute in step.inputs)
    init = {name: [given[name]] if name in given else [] for name in names}
    seed, parent = t.flow.secret(f"child/{item.token}"), Parent(t.head.id, step.id, item.token)
    head = Head(t.flow.child_id(item), plan.hash, seed, t.now, t.now, parent=parent)
    if item.forebear:
        head.retry_of, head.afresh = item.forebear.flow_id, item.forebear.stands_for is None
    t.effects.new_flows.append(NewFlow(head, init_records(init)))


def restless(flow: Flow) -> Iterator[str]:
    """One that has ended may still have active children of its own."""
    stages = (Stage.RUNNING, Stage.ENDED)
    return (flow.child_id(item) for item in _with_children(flow) if item.child in stages)


def awaiting_release(flow: Flow) -> Iterator[str]:
    return (flow.child_id(item) for item in _with_children(flow) if item.status is ItemStatus.SUCCEEDED)


def _with_children(flow: Flow) -> Iterator[Item]:
    if flow.head.live_children:
        for step_id in flow.graph.plan.children:
            yield from (item for item in flow.items(step_id) if item.child)


def hear(t: Transition, report: Report) -> None:
    item = t.flow.item(report.token)
    assert item.child
    if report.stage.rank <= item.child.rank:
        return
    before, item.child = item.child, report.stage
    if before is Stage.RUNNING:
        if report.error is None:
            items.succeed(t, item, report.response)
        else:
            items.fail(t, item, report.error)
    if before.rank < Stage.QUIET.rank <= report.stage.rank:
        t.flow.step(item.step).restless -= 1
        t.add(Task.TALLY, item.step)
    if report.stage is Stage.DEACTIVATED:
        t.head.live_children -= 1
        if item.status is ItemStatus.COMPENSATING:
            rollback.finish(t, item, report.undo_error)


def report_to_parent(t: Transition) -> None:
    head = t.head
    if not head.parent or (stage := _stage(head)).rank <= head.reported.rank:
        return
    head.reported = stage
    # A parent releases only a child whose response it has heard.
    response = _response(t.flow) if head.status is FlowStatus.COMPLETED and not head.released else {}
    report = Report(head.parent.token, stage, response, head.error, head.undo_error)
    t.post(head.parent.flow_id, f"{stage}/{head.parent.token}", report)


def _stage(head: Head) -> Stage:
    if head.deactivated_at is not None:
        return Stage.DEACTIVATED
    if head.status is FlowStatus.ACTIVE:
        return Stage.RUNNING
    return Stage.ENDED if head.busy_steps or head.agenda else Stage.QUIET


def _response(flow: Flow) -> JsonObject:
    """The first candidate of each Attribute."""
    supplied = [name for name in flow.graph.plan.attributes if flow.supply(name).steps]
    given = [name for name, count in flow.init_names.items() if count]
    return {name: flow.candidate(name, 0) for name in given + supplied}
