"""The end of a Flow, once nobody can roll it back any more."""

from argyll.core.flows import exclusive
from argyll.core.items import attention, folds, rollback
from argyll.core.kinds import subflow
from argyll.core.state import labels
from argyll.core.state.transition import Transition
from argyll.model.events import EventType
from argyll.model.flows.labels import LabelKind
from argyll.model.flows.state import FlowStatus


def release(t: Transition, undo: bool) -> None:
    """A completed child hears that its parent has no more to ask of it than, perhaps, a rollback."""
    if not t.head.released:
        t.head.released = True
        if undo:
            rollback.undo_all(t)


def deactivate_if_quiet(t: Transition) -> None:
    head = t.head
    if head.status is FlowStatus.ACTIVE or head.busy_steps or head.deactivated_at is not None:
        return
    if head.parent and head.status is FlowStatus.COMPLETED and not head.released:
        return
    if head.live_children and not head.children_released:
        head.children_released = True
        subflow.release_children(t)
    if not head.live_children:
        head.deactivated_at = t.now
        folds.contribute_what_stood(t)
        exclusive.leave(t)
        attention.begin_those_of_first_release(t)
        # A process of the first release, which writes no labels, may have been the one to fail the Flow.
        labels.add(t, LabelKind.FAILED_STEP, head.failed_steps)
        t.emit(EventType.FLOW_DEACTIVATED, status=head.status.value)
