"""What became of a Step or a Flow, in one word. Its status says only how it ended."""

from argyll.core.items import remains
from argyll.core.state.flow import Flow
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.failures import Code
from argyll.model.flows.state import BEING_UNDONE, Head, Item, ItemStatus, Skip, StepState, StepStatus
from argyll.model.flows.views import Phase

_MOST_PRESSING_FIRST = (Phase.NOT_UNDONE, Phase.UNDOING, Phase.IN_DOUBT)


def of_flow(head: Head) -> Phase:
    if head.deactivated_at is None:
        return Phase.UNDOING if head.failure else Phase.WORKING
    return Phase.FAILED if head.failure else Phase.DONE


def of_step(flow: Flow, step_id: str) -> Phase:
    state = flow.step(step_id)
    if state.status is StepStatus.ACTIVE:
        step = flow.graph.steps[step_id]
        is_between_passes = step.repeat and state.work and not state.work.under_way
        return Phase.WAITING if step.wait or is_between_passes else Phase.WORKING
    if not state.end:
        return Phase.WAITING
    items = flow.all_items(step_id)
    found = {_of_item(flow, state, item) for item in items}
    if pressing := next((each for each in _MOST_PRESSING_FIRST if each in found), None):
        return pressing
    # A completed Step is not undone merely because an item that it tolerated was.
    undone = (item for item in items if item.status is ItemStatus.COMPENSATED)
    if any(state.must_undo or state.failure or remains.was_built_on(flow, item) for item in undone):
        return Phase.UNDONE
    if state.status is StepStatus.COMPLETED:
        return Phase.DONE
    if state.status is StepStatus.SKIPPED:
        was_prevented = state.end.skip is Skip.FLOW_FAILED or state.end.cause
        return Phase.NOT_RUN if was_prevented else Phase.SKIPPED
    was_stopped = state.failure and state.failure.code is Code.STOPPED
    has_begun = any(item.started_at or item.outputs is not None for item in items)
    return Phase.NOT_RUN if was_stopped and not has_begun else Phase.FAILED


def _of_item(flow: Flow, state: StepState, item: Item) -> Phase | None:
    """None unless there is something to see to."""
    if item.status is ItemStatus.COMPENSATE_FAILED or item.trying_until:
        return Phase.NOT_UNDONE
    is_owed = state.must_undo and item.status is ItemStatus.SUCCEEDED and not flow.is_leftover(item)
    if item.status in BEING_UNDONE or is_owed:
        return Phase.UNDOING
    is_unknown = item.invocation.in_doubt and remains.is_unaccounted(flow, item)
    return Phase.IN_DOUBT if is_unknown or item.attention is AttentionKind.IN_DOUBT else None
