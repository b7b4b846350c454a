"""Under exclusive keys, a retry does not carry over what was decided from a Feed's earlier value."""

from collections.abc import Iterable, Iterator
from itertools import chain

from argyll.core.retry import keeping
from argyll.core.state.flow import Flow
from argyll.core.state.graph import Graph
from argyll.core.state.transition import Transition, World
from argyll.core.steps import feed_inputs
from argyll.model.definitions.feeds import BadKey, FeedAddress
from argyll.model.flows.state import CarryOver, Item, Kept, KeyState
from argyll.model.values.digests import digest
from argyll.model.values.json import MISSING, Json, same


def is_stale(t: Transition, step_id: str, kept: Kept) -> bool:
    """Without keys a reading promises nothing, so it is no reason to repeat work."""
    if t.head.keys is not KeyState.TAKEN:
        return False
    return any(not _has_been_acted_on(t.flow, step_id, id) for id in set(_changed_feeds(t, step_id, kept)))


def child_is_stale(t: Transition, carry_over: CarryOver, success: Item) -> bool:
    """Of one item of a tolerant flow Step. A Feed that the Step itself folds into has counted its work."""
    graph = t.graph.children.get(success.step)
    if not (t.head.keys is KeyState.TAKEN and graph and graph.all_feeds_read):
        return False
    children = [each.flow_id for each in carry_over.children.get(digest(success.elements), ())]
    return not t.graph.folded_within(success.step).issuperset(_changed_in(t.world, graph, children))


def _has_been_acted_on(flow: Flow, step_id: str, feed_id: str) -> bool:
    """Whether all that folds into the Feed, from this Step on, is done and carried over.

    Then the Feed has counted that work, and to run the Step again would be to do and count it twice.
    """
    folding = [id for id in flow.graph.onward([step_id]) if feed_id in flow.graph.folded_within(id)]
    return bool(folding) and all(keeping.unused_result(flow, id) for id in folding)


def _changed_feeds(t: Transition, step_id: str, kept: Kept) -> Iterator[str]:
    step = t.graph.steps[step_id]
    try:
        now = feed_inputs.read(t, step, kept.inputs)
    except BadKey:  # its definition has changed
        now = {}
    for each in step.feed_inputs:
        earlier = kept.inputs.get(each.name, MISSING)
        if each.feed_id and (each.name not in now or earlier is MISSING or not same(earlier, now[each.name])):
            yield each.feed_id
    yield from _changed_in_children(t.world, t.flow, step_id)


def _changed_in_children(world: World, flow: Flow, step_id: str) -> Iterator[str]:
    graph = flow.graph.children.get(step_id)
    if not (graph and graph.all_feeds_read):
        return
    own = [flow.child_id(item) for item in flow.items(step_id) if item.child]
    earlier = chain(*(flow.carry_over(step_id) or CarryOver()).children.values())
    yield from _changed_in(world, graph, own or [each.flow_id for each in earlier])


def _changed_in(world: World, graph: Graph, child_ids: Iterable[str]) -> Iterator[str]:
    for child in map(world.peek, child_ids):
        if child is None:  # retention has deleted it, and with it what it read
            yield from graph.all_feeds_read
            continue
        then = dict(_readings(child))
        now = world.feed_values(then)
        for address, value in then.items():
            planned = graph.plan.feeds.get(address.id)
            if (planned and planned.feed.address(address.key) != address) or not same(value, now[address]):
                yield address.id
        for inner_id in child.graph.children:
            yield from _changed_in_children(world, child, inner_id)


def _readings(flow: Flow) -> Iterator[tuple[FeedAddress, Json]]:
    for feed_id, read in flow.feeds().items():
        feed = flow.graph.plan.feeds[feed_id].feed
        for key, value in read.items() if feed.key else [("", read)]:
            yield feed.address(key), value
