"""What a child Flow tells its parent."""

from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.flows.messages import Report
from argyll.model.flows.state import FlowStatus, Head, Stage
from argyll.model.values.json import JsonObject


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
    return {name: flow.candidate(name, flow.supply(name), 0) for name in given + supplied}
