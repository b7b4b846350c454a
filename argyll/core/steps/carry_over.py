"""Completing a Step of a retry with the result that it had in the failed Flow."""

from argyll.core.items import doubt, rollback
from argyll.core.state import labels
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import ending, stale_reads
from argyll.model.definitions.steps import Step
from argyll.model.events import EventType
from argyll.model.flows.state import Item, ItemQueue, ItemStatus, UndoOf
from argyll.model.values.json import JsonObject


def ran(flow: Flow, step_id: str) -> bool:
    state = flow.step(step_id)
    return bool(state.started_at) and not state.carried


def upstream_ran(flow: Flow, step_id: str) -> bool:
    return any(ran(flow, provider) for provider in flow.graph.upstream[step_id])


def carry(t: Transition, step_id: str) -> None:
    """Completes a ready Step with its earlier outputs, with no call and no fold, or else has it start."""
    if not t.flow.is_awake(step_id):
        return
    carry_over, leftovers = t.flow.carry_over(step_id), t.flow.leftovers(step_id)
    # Compensated work that still stands is never done again, whatever has run upstream.
    holds = all(map(doubt.is_standing, leftovers)) if leftovers else not upstream_ran(t.flow, step_id)
    kept = carry_over.kept if carry_over and holds else None
    if not (carry_over and kept) or (not leftovers and stale_reads.is_stale(t, step_id, kept)):
        t.add(Rule.START, step_id)
        return
    state, step = t.flow.step(step_id), t.graph.steps[step_id]
    state.carried, state.started_at = True, t.now
    t.flow.set_inputs(step_id, kept.inputs)
    t.emit(EventType.STEP_STARTED, step_id=step_id, inputs=kept.inputs)
    carry_over.kept, carry_over.leftovers = None, []
    if leftovers:
        state.work = ItemQueue()
        add_items(t, step_id, [as_succeeded(item, place) for place, item in enumerate(leftovers)])
    produced = {each.name: kept.outputs[each.name] for each in step.outputs if each.name in kept.outputs}
    labels.index(t, _as_items_gave(step, produced))
    ending.complete(t, step_id, produced)


def _as_items_gave(step: Step, produced: JsonObject) -> JsonObject:
    """The outputs without the for_each elements that each of their values is listed with."""
    if not step.for_each:
        return produced
    lists = {name: value for name, value in produced.items() if isinstance(value, list)}
    return produced | {
        name: [each.get(name) for each in value if isinstance(each, dict)] for name, value in lists.items()
    }


def add_items(t: Transition, step_id: str, items: list[Item]) -> None:
    state = t.flow.step(step_id)
    state.items = state.unsettled = len(items)
    for item in items:
        t.flow.add_item(item)
        if item.status is ItemStatus.SUCCEEDED:
            state.unsettled -= 1
            rollback.note_success(t, item)
            labels.index(t, item.outputs or {})


def as_succeeded(leftover: Item, place: int) -> Item:
    first_key_is_spent = leftover.undo_sent and leftover.undo_of is not UndoOf.SUCCESS
    return Item(
        leftover.token,
        leftover.step,
        place,
        leftover.elements,
        ItemStatus.SUCCEEDED,
        leftover.started_at,
        leftover.completed_at,
        leftover.outputs or {},
        attention=leftover.attention,
        earlier_inputs=leftover.earlier_inputs,
        folded=leftover.folded,
        feed_values=leftover.feed_values,
        undo_of=UndoOf.LATE_SUCCESS if first_key_is_spent else UndoOf.SUCCESS,
    )
