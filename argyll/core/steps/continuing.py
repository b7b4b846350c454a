"""Giving the items of a Step that runs again their earlier tokens, so that no work is done twice."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from argyll.core.items import attention, doubt
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition, World
from argyll.core.steps import stale_reads
from argyll.core.steps.carry_over import as_succeeded, upstream_ran
from argyll.model.flows.state import CarryOver, EarlierChild, Item, ItemStatus
from argyll.model.values.digests import digest
from argyll.model.values.json import JsonObject


class Unresolved(Exception):
    """The Step can't start, because it might do work twice."""


def continue_items(t: Transition, step_id: str, new: list[Item]) -> list[Item]:
    """A starting Step's items, each with the token, result or child that it had in an earlier Flow."""
    if not (carry_over := t.flow.carry_over(step_id)):
        return new
    leftovers = [item for item in t.flow.leftovers(step_id) if item.status is not ItemStatus.COMPENSATED]
    pairs = _pair(t, carry_over, leftovers, new)
    used = {item.token for item in pairs.values()}
    if any(map(doubt.may_be_undone, pairs.values())):
        raise Unresolved("its earlier work may or may not have been undone; resolve that, and retry")
    known = set(carry_over.elements)
    has_new_elements = any(item.place not in pairs and digest(item.elements) not in known for item in new)
    unused = [item for item in leftovers if item.token not in used]
    if has_new_elements and _leaves_work_unresolved(t.world, unused, _unused_children(carry_over, new)):
        raise Unresolved("its for_each elements have changed; resolve its earlier work, and retry")
    carry_over.leftovers = [token for token in carry_over.leftovers if token not in used]
    return [
        _continue(t, item, pairs[item.place]) if item.place in pairs else _keep_token(t, carry_over, item)
        for item in new
    ]


def _pair(t: Transition, carry_over: CarryOver, leftovers: list[Item], new: list[Item]) -> dict[int, Item]:
    """The leftover that each new item continues, by the new item's place."""
    by_elements, by_inputs = defaultdict[str, list[Item]](list), defaultdict[str, list[Item]](list)
    for leftover in leftovers:
        # A tolerant Step's plain success counts only for the same inputs, and the same readings in its child.
        if leftover.status is ItemStatus.SUCCEEDED and not (leftover.attention or leftover.stands):
            if not stale_reads.child_is_stale(t, carry_over, leftover):
                by_inputs[_inputs_digest(t.flow, leftover, leftover.earlier_inputs or {})].append(leftover)
        else:
            by_elements[digest(leftover.elements)].append(leftover)
    pairs = {}
    for item in new if leftovers else ():
        inputs = _inputs_digest(t.flow, item, t.flow.item_inputs(item))
        if found := by_elements[digest(item.elements)] or by_inputs[inputs]:
            pairs[item.place] = found.pop(0)
    in_doubt = [each for unpaired in by_elements.values() for each in unpaired if each.outputs is None]
    return _pair_by_place(carry_over.elements, in_doubt, new) | pairs


def _inputs_digest(flow: Flow, item: Item, inputs: JsonObject) -> str:
    """Without the Feeds that its own work folds into, or that work would be its own reason to run again."""
    folded = flow.graph.folded_within(item.step)
    left_out = {each.name for each in flow.graph.steps[item.step].feed_inputs if each.feed_id in folded}
    return digest({name: value for name, value in inputs.items() if name not in left_out})


def _pair_by_place(earlier: list[str], in_doubt: list[Item], new: list[Item]) -> dict[int, Item]:
    """Work in doubt keeps its token even if its element has changed, provided the list kept its length."""
    known, pairs = set(earlier), dict[int, Item]()
    for leftover in in_doubt if len(earlier) == len(new) else ():
        place = leftover.place
        was_here = place < len(earlier) and earlier[place] == digest(leftover.elements)
        if was_here and digest(new[place].elements) not in known:
            pairs.setdefault(place, leftover)
    return pairs


def _continue(t: Transition, item: Item, leftover: Item) -> Item:
    needs_no_outputs = not t.graph.steps[item.step].item_outputs
    if doubt.is_standing(leftover) or (leftover.stands and needs_no_outputs):
        return as_succeeded(leftover, item.place)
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
        follow=leftover.follow and replace(leftover.follow, count=0, resumed=True),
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
        stands = child.stands_for == inputs and not upstream_ran(t.flow, item.step)
        item.earlier_child = child if stands else EarlierChild(child.flow_id)
    return item


def _unused_children(carry_over: CarryOver, new: list[Item]) -> Iterator[str]:
    wanted = Counter(digest(item.elements) for item in new)
    for elements, children in carry_over.children.items():
        yield from (child.flow_id for child in children[wanted[elements] :])


def _leaves_work_unresolved(world: World, items: list[Item], children: Iterator[str]) -> bool:
    return any(map(attention.kind_needed, items)) or any(_needs_attention(world, each) for each in children)


def _needs_attention(world: World, flow_id: str) -> bool:
    """Whether this earlier child has an entry, or a Flow that its retry would take over from has."""
    if not (flow := world.peek(flow_id)):
        return False
    below = [flow.child_id(item) for id in flow.graph.plan.children for item in flow.items(id) if item.child]
    for step_id in flow.graph.plan.children:
        below += _unused_children(flow.carry_over(step_id) or CarryOver(), [])
    return any(attention.entries(flow)) or any(_needs_attention(world, each) for each in below)
