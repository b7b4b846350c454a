"""What a person says about work that needs attention, or that is in doubt."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from argyll.core.items import attention, keys, outputs, remains, rollback, settling
from argyll.core.state.flow import Flow
from argyll.core.state.graph import Graph
from argyll.core.state.transition import Transition
from argyll.model.calls.attempts import Action
from argyll.model.definitions.steps import Handling, Step
from argyll.model.errors import Conflict, Invalid
from argyll.model.events import EventType
from argyll.model.flows.attention import Remedy, Resolution
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.messages import Resolve
from argyll.model.flows.state import BEING_UNDONE, UNSETTLED, Item, ItemStatus, UndoOf
from argyll.model.values.json import JsonObject, same


def resolve(t: Transition, message: Resolve) -> None:
    """Changes neither the Flow's outcome nor whether it has deactivated."""
    said = message.resolution
    items = items_to_resolve(t.flow, message, t.now)
    check_is_for_one(said, len(items))
    for item in items:
        note = {"note": said.note} if said.note else {}
        t.emit_for(item, EventType.ATTENTION_RESOLVED, action=said.action.value, **note)
        if said.outputs is not None:
            _take_outputs(t, item, said.outputs, said.action)
        match said.action:
            case Remedy.UNDO:
                _undo(t, item, message)
            case Remedy.UNDONE:
                _undone(t, item)
            case Remedy.STANDS:
                _stands(t, item)


def items_to_resolve(flow: Flow, message: Resolve, now: int) -> list[Item]:
    """Those that the action fits. Raises Conflict if it would not be safe for one of them."""
    said = message.resolution
    listed = [item for entry, item in attention.entries(flow) if said.covers(entry)]
    items = [item for item in (*listed, *_unlisted(flow, said)) if _fits(flow, item, message)]
    for item in items:
        if problem := _objection(flow, item, message, now):
            raise _conflict(flow, item, problem)
    return items


def needs_of(flow: Flow, item: Item, message: Resolve, now: int) -> list[str] | None:
    """Which of `outputs` and `fresh_key` the action must come with. None if it would not be taken at all."""

    def is_refused(**given: Any) -> bool:
        said = replace(message.resolution, **given)
        return _objection(flow, item, replace(message, resolution=said), now) is not None

    if not _fits(flow, item, message):
        return None
    if not is_refused():
        return []
    if is_refused(outputs={}, fresh_key=True):
        return None
    return ["outputs"] * is_refused(fresh_key=True) + ["fresh_key"] * is_refused(outputs={})


def check_is_for_one(said: Resolution, matches: int) -> None:
    if said.outputs is not None and matches > 1:
        raise Invalid(f"outputs: they are for one entry, and {matches} match; choose it by step_id or token")


def may_reach_unlisted(graph: Graph, said: Resolution) -> bool:
    """In a Flow of this plan, or below it. The doubt of a compensated Step is always listed."""
    if said.step_id in graph.steps and (said.step_id not in graph.undoable or said.outputs is not None):
        return said.step_id not in graph.pure
    return any(may_reach_unlisted(child, said) for child in graph.children.values())


def _unlisted(flow: Flow, said: Resolution) -> Iterator[Item]:
    """The named Step's work in doubt, and its work that stands if the person brings outputs that it lacks."""
    if not said.step_id or said.step_id not in flow.graph.steps.keys() - flow.graph.children.keys():
        return
    for item in flow.all_items(said.step_id):
        if item.attention or item.handed_to or said.token not in (None, item.token):
            continue
        stands = item.stands or remains.is_delivered(flow, item)
        lacks_outputs = stands and (item.outputs is None or item.unmapped or item.unusable)
        if remains.is_unaccounted(flow, item) or (lacks_outputs and said.outputs is not None):
            yield item


def _fits(flow: Flow, item: Item, message: Resolve) -> bool:
    if message.resolution.action is not Remedy.UNDO:
        return message.resolution.action is not Remedy.FOLD
    is_pending = item.status in BEING_UNDONE and not item.trying_until  # so that asking twice makes one call
    return not is_pending and definition_to_undo(flow, item, message) is not None


def _objection(flow: Flow, item: Item, message: Resolve, now: int) -> str | None:
    said = message.resolution
    if _is_in_use(flow, item) and (
        said.action is not Remedy.STANDS or (item.status in UNSETTLED and said.outputs is not None)
    ):
        return "is in use by that flow, which is a retry; cancel the flow to have it undone"
    step = definition_to_undo(flow, item, message) if said.action is Remedy.UNDO else None
    changes_call = step and (said.fresh_key or said.outputs is not None or step != flow.definition(item))
    if item.status is ItemStatus.COMPENSATING and (said.action is Remedy.STANDS or changes_call):
        return "is being undone right now; resolve it once that call has ended"
    if not step:
        return None
    if item.compensation and not said.fresh_key and keys.is_repeat_unsafe(step, item, Action.COMPENSATE, now):
        return (
            "may have been undone, and its service may have forgotten its key;"
            " find out, and say undone, or undo with fresh_key"
        )
    return _lack_of_outputs(step, {}) if item.outputs is None and said.outputs is None else None


def _lack_of_outputs(step: Step, known: JsonObject) -> str | None:
    if not (lacking := outputs.lacking_for_undo(step, known)):
        return None
    return f"can't be undone without the outputs {lacking}; give them, or say undone or stands"


def _conflict(flow: Flow, item: Item, problem: str) -> Conflict:
    return Conflict(f"the work of step {item.step!r} in flow {flow.head.id!r} {problem}")


def _is_in_use(flow: Flow, item: Item) -> bool:
    if item.status is not ItemStatus.SUCCEEDED:
        return item.status in UNSETTLED
    is_undoable = item.step in flow.graph.undoable
    return is_undoable and not (flow.step(item.step).kept or flow.is_leftover(item))


def definition_to_undo(flow: Flow, item: Item, message: Resolve) -> Step | None:
    """Today's, which a person may have mended. But another provider knows nothing of the work."""
    today, called = message.definitions.get(item.step), flow.called_by(item)
    took_it = (called, flow.definition(item)) if item.compensation else (called,)  # or was forced to before
    is_same = today and keys.provider_of(today) in map(keys.provider_of, took_it)
    choices = (today if is_same or message.resolution.force else None, *reversed(took_it))
    return next((step for step in choices if step and step.handling is Handling.COMPENSATED), None)


def _take_outputs(t: Transition, item: Item, given: JsonObject, action: Remedy) -> None:
    found = outputs.from_person(t, t.graph.steps[item.step], given, item.outputs or {})
    item.unmapped = item.unusable = False
    is_hidden = any(map(t.flow.sensitive.covers, item.outputs or ()))
    if is_hidden or not same(found, item.outputs):
        if action is Remedy.STANDS and remains.was_built_on(t.flow, item):
            which = "sensitive" if is_hidden else "other"
            raise _conflict(t.flow, item, f"gave {which} outputs, which later steps have used")
        settling.record_late_success(t, item, found)


def _undo(t: Transition, item: Item, message: Resolve) -> None:
    step, said = definition_to_undo(t.flow, item, message), message.resolution
    assert step
    if said.outputs is not None and (problem := _lack_of_outputs(step, item.outputs or {})):
        raise _conflict(t.flow, item, problem)
    if item.trying_until:
        rollback.take_over_trying(t, item)
    if item.status is ItemStatus.COMPENSATING:
        return
    item.stands = False
    if item.succeeded_after_doubt:
        rollback.undo_late_success(t, item)
    else:
        rollback.undo_item(t, item)
    item.undo.definition = None if step == t.flow.called_by(item) else step
    if said.fresh_key:
        item.fresh_keys += 1
        item.undo.change_key(item.fresh_keys)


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
