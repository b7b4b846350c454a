"""A retry's use of what the failed Flow handed over, so that no work is done twice."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from argyll.core.items import attention, doubt, rollback
from argyll.core.state import labels
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Rule, Transition, World
from argyll.core.steps import ending
from argyll.model.digests import digest
from argyll.model.events import EventType
from argyll.model.flows import BEING_UNDONE, CarryOver, EarlierChild, Item, ItemQueue, ItemStatus, UndoOf


class Unresolved(Exception):
    """The Step can't start, because it might do work twice."""


def ran(flow: Flow, step_id: str) -> bool:
    state = flow.step(step_id)
    return bool(state.started_at) and not state.carried


def _upstream_ran(flow: Flow, step_id: str) -> bool:
    return any(ran(flow, provider) for provider in flow.graph.upstream[step_id])


def may_be_undone(item: Item) -> bool:
    """Its compensation is under way, or failed in a way that leaves doubt."""
    failed_in_doubt = item.status is ItemStatus.COMPENSATE_FAILED and doubt.of_undo(item)
    return item.status in BEING_UNDONE or (failed_in_doubt and not item.stands)


def is_standing(item: Item) -> bool:
    """Its work was done, and has not been undone."""
    is_kept = item.stands or item.status in (ItemStatus.SUCCEEDED, ItemStatus.COMPENSATE_FAILED)
    return item.outputs is not None and is_kept and not may_be_undone(item)


def carry(t: Transition, step_id: str) -> None:
    """Completes a ready Step with its earlier outputs, with no call and no fold, or else has it start."""
    if not t.flow.is_awake(step_id):
        return
    carry_over, leftovers = t.flow.carry_over(step_id), t.flow.leftovers(step_id)
    # Compensated work that still stands is never done again, whatever has run upstream.
    still_holds = all(map(is_standing, leftovers)) if leftovers else not _upstream_ran(t.flow, step_id)
    if not (carry_over and (kept := carry_over.kept) and still_holds):
        t.add(Rule.START, step_id)
        return
    state, step = t.flow.step(step_id), t.graph.steps[step_id]
    state.carried, state.started_at = True, t.now
    t.flow.set_inputs(step_id, kept.inputs)
    t.emit(EventType.STEP_STARTED, step_id=step_id, inputs=kept.inputs)
    carry_over.kept, carry_over.leftovers = None, []
    if leftovers:
        state.work = ItemQueue()
        add_items(t, step_id, [_as_succeeded(item, place) for place, item in enumerate(leftovers)])
    produced = {each.name: kept.outputs[each.name] for each in step.outputs if each.name in kept.outputs}
    for name, value in produced.items():
        values = (
            [each.get(name) for each in value if isinstance(each, dict)]
            if step.for_each and isinstance(value, list)
            else value
        )
        labels.index(t, {name: values})
    ending.complete(t, step_id, produced)


def add_items(t: Transition, step_id: str, items: list[Item]) -> None:
    state = t.flow.step(step_id)
    state.items = state.unsettled = len(items)
    for item in items:
        t.flow.add_item(item)
        if item.status is ItemStatus.SUCCEEDED:
            state.unsettled -= 1
            rollback.note_success(t, item)
            labels.index(t, item.outputs or {})


def continue_items(t: Transition, step_id: str, new: list[Item]) -> list[Item]:
    """A starting Step's items, each with the token, result or child that it had in an earlier Flow."""
    if not (carry_over := t.flow.carry_over(step_id)):
        return new
    leftovers = [item for item in t.flow.leftovers(step_id) if item.status is not ItemStatus.COMPENSATED]
    pairs = _pair(t.flow, carry_over, leftovers, new)
    used = {item.token for item in pairs.values()}
    if any(map(may_be_undone, pairs.values())):
        raise Unresolved("its earlier work may or may not have been undone; resolve that, and retry")
    known = set(carry_over.elements)
    has_new_elements = any(item.place not in pairs and digest(item.elements) not in known for item in new)
    if known and has_new_elements:
        unused = (item for item in leftovers if item.token not in used)
        if any(map(attention.kind_needed, unused)) or any(
            _needs_attention(t.world, each) for each in _unused_children(carry_over, new)
        ):
            raise Unresolved("its for_each elements have changed; resolve its earlier work, and retry")
    carry_over.leftovers = [token for token in carry_over.leftovers if token not in used]
    return [
        _continue(t, item, pairs[item.place]) if item.place in pairs else _keep_token(t, carry_over, item)
        for item in new
    ]


def _pair(flow: Flow, carry_over: CarryOver, leftovers: list[Item], new: list[Item]) -> dict[int, Item]:
    """The leftover that each new item continues, by the new item's place."""
    waiting = defaultdict(list)
    for leftover in leftovers:
        # A tolerant Step's plain success counts only for the same inputs.
        by_inputs = leftover.status is ItemStatus.SUCCEEDED and not (leftover.attention or leftover.stands)
        key = (
            ("inputs", digest(leftover.earlier_inputs))
            if by_inputs
            else ("elements", digest(leftover.elements))
        )
        waiting[key].append(leftover)
    pairs = {}
    for item in new if leftovers else ():
        if (
            found := waiting["elements", digest(item.elements)]
            or waiting["inputs", digest(flow.item_inputs(item))]
        ):
            pairs[item.place] = found.pop(0)

    # Work in doubt keeps its token even if its element has changed, provided that the list kept its shape.
    if len(carry_over.elements) == len(new):
        known = set(carry_over.elements)
        for leftover in (each for unpaired in waiting.values() for each in unpaired if each.outputs is None):
            place = leftover.place
            was_here = carry_over.elements[place : place + 1] == [digest(leftover.elements)]
            if was_here and digest(new[place].elements) not in known:
                pairs.setdefault(place, leftover)
    return pairs


def _continue(t: Transition, item: Item, leftover: Item) -> Item:
    if is_standing(leftover) or (leftover.stands and not t.graph.steps[item.step].item_outputs):
        return _as_succeeded(leftover, item.place)
    same_inputs = digest(leftover.earlier_inputs) == digest(t.flow.item_inputs(item))
    return replace(
        item,
        token=leftover.token,
        unanswered=True,
        doubt=True,
        attention=leftover.attention,
        early_success=leftover.early_success,
        earlier_inputs=None if same_inputs else leftover.earlier_inputs,
        undo_of=leftover.undo_of,
        undo_sent=leftover.undo_sent,
    )


def _as_succeeded(leftover: Item, place: int) -> Item:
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
        undo_of=UndoOf.LATE_SUCCESS
        if leftover.undo_sent and leftover.undo_of is not UndoOf.SUCCESS
        else UndoOf.SUCCESS,
    )


def _keep_token(t: Transition, carry_over: CarryOver, item: Item) -> Item:
    """Gives a new item the token of one that ran out of retries, or the child to take over from."""
    if not (carry_over.tokens or carry_over.children):
        return item
    inputs = digest(t.flow.item_inputs(item))
    if tokens := carry_over.tokens.get(inputs):
        item.token, item.unanswered = tokens.pop(0), True
    # Even if the item's other inputs have changed, those of some work inside its child may not have.
    if children := carry_over.children.get(digest(item.elements)):
        child = children.pop(0)
        stands = child.stands_for == inputs and not _upstream_ran(t.flow, item.step)
        item.earlier_child = child if stands else EarlierChild(child.flow_id)
    return item


def _unused_children(carry_over: CarryOver, new: list[Item]) -> Iterator[str]:
    wanted = Counter(digest(item.elements) for item in new)
    for elements, children in carry_over.children.items():
        yield from (child.flow_id for child in children[wanted[elements] :])


def _needs_attention(world: World, flow_id: str) -> bool:
    """Whether this earlier child has an entry, or a Flow that its retry would take over from has."""
    if not (flow := world.peek(flow_id)):
        return False
    below = [flow.child_id(item) for id in flow.graph.plan.children for item in flow.items(id) if item.child]
    for step_id in flow.graph.plan.children:
        below += _unused_children(flow.carry_over(step_id) or CarryOver(), [])
    return any(attention.entries(flow)) or any(_needs_attention(world, each) for each in below)
