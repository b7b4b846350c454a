"""What a person says about work that needs attention."""

from argyll.core.items import attention, rollback
from argyll.core.kinds import kind_of
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.definitions.steps import Handling, Step
from argyll.model.errors import Conflict
from argyll.model.events import EventType
from argyll.model.flows.attention import Remedy
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.messages import Resolve
from argyll.model.flows.state import BEING_UNDONE, UNSETTLED, Item, ItemStatus, UndoOf


def resolve(t: Transition, message: Resolve) -> None:
    """Changes neither the Flow's outcome nor whether it has deactivated."""
    action, note = message.resolution.action, message.resolution.note
    for item in items_to_resolve(t.flow, message):
        t.emit_for(
            item, EventType.ATTENTION_RESOLVED, action=action.value, **({"note": note} if note else {})
        )
        match action:
            case Remedy.UNDO:
                step = _definition_to_undo(t.flow, item, message)
                rollback.undo_item(t, item)
                item.undo.definition = None if step == t.graph.steps[item.step] else step
            case Remedy.UNDONE:
                _undone(t, item)
            case Remedy.STANDS:
                _stands(t, item)


def items_to_resolve(flow: Flow, message: Resolve) -> list[Item]:
    """Raises Conflict if the action does not suit one of them."""
    items = [item for entry, item in attention.entries(flow) if message.resolution.covers(entry)]
    if message.resolution.action is Remedy.UNDO:  # so that asking twice makes one call
        items = [item for item in items if item.status not in BEING_UNDONE]
    for item in items:
        if problem := _objection(flow, item, message):
            raise Conflict(f"the work of step {item.step!r} in flow {flow.head.id!r} {problem}")
    return items


def _objection(flow: Flow, item: Item, message: Resolve) -> str | None:
    action = message.resolution.action
    if action is Remedy.STANDS:
        is_sent = item.status is ItemStatus.COMPENSATING
        return "is being undone right now; resolve it once that call has ended" if is_sent else None
    if _is_in_use(flow, item):
        return "is in use by that flow, which is a retry; cancel the flow to have it undone"
    if action is Remedy.UNDO:
        if not (step := _definition_to_undo(flow, item, message)):
            return "has no compensation any more; say undone or stands"
        if item.outputs is None and (needed := kind_of(step).outputs_needed_to_undo(step)):
            return f"is in doubt, and its compensation needs the output {needed[0]!r}; say undone or stands"
    return None


def _is_in_use(flow: Flow, item: Item) -> bool:
    if item.status is not ItemStatus.SUCCEEDED:
        return item.status in UNSETTLED
    is_undoable = item.step in flow.graph.undoable
    return is_undoable and not (flow.step(item.step).kept or flow.is_leftover(item))


def _definition_to_undo(flow: Flow, item: Item, message: Resolve) -> Step | None:
    choices = (message.definitions.get(item.step), flow.graph.steps[item.step])
    return next((step for step in choices if step and step.handling is Handling.COMPENSATED), None)


def _undone(t: Transition, item: Item) -> None:
    item.change_earlier(success=None)
    if item.status not in BEING_UNDONE:
        rollback.mark_undone(t, item)
        return
    if item.succeeded_after_doubt:  # the person's word covers its late success
        item.undo.of = UndoOf.LATE_SUCCESS
    rollback.finish(t, item, None)


def _stands(t: Transition, item: Item) -> None:
    item.stands = not _is_in_use(t.flow, item)
    if item.status is ItemStatus.COMPENSATE_PENDING:
        rollback.finish(
            t, item, item.failure or Failure(Code.CANCELLED, "a person said that the work stands")
        )
    attention.end(t, item)
