"""What is folded into Feeds, and when."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from argyll.core.items import outputs, requests
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition, World
from argyll.model.definitions.feeds import BadKey, Feed, FeedState, as_key
from argyll.model.definitions.scripts import Evaluate, ScriptError
from argyll.model.definitions.steps import called
from argyll.model.events import Aggregate, Event, EventType
from argyll.model.flows.effects import Contribution
from argyll.model.flows.state import Item, ItemStatus, KeyState, StepStatus
from argyll.model.limits import Limits
from argyll.model.values.decimals import with_numbers
from argyll.model.values.json import MISSING, JsonObject, dumps, same


def contribute(t: Transition, step_id: str, items: list[Item]) -> None:
    """Folds these items of a completed Step, but for those that an earlier Flow has folded."""
    if step_id not in t.graph.folds_into:
        return
    results = (item for item in items if not item.went_on)
    unfolded = [item for item in results if not _goes_on_with_folded_work(t.world, t.flow, item)]
    if unfolded or not items:
        t.effects.contributions += contributions(t.flow, t.graph.folds_into[step_id], step_id, unfolded)


def _goes_on_with_folded_work(world: World, flow: Flow, item: Item) -> bool:
    """A retry gives a flow Step a new item, even if all that its child does is to carry work over."""
    if item.earlier.folded or item.has_failed or not has_folded_earlier(item):
        return item.earlier.folded
    if not (child := item.child and world.peek(flow.child_id(item))):
        return False
    completed = (id for id, state in child.steps().items() if state.status is StepStatus.COMPLETED)
    return any(_goes_on_with_folded_work(world, child, each) for id in completed for each in child.items(id))


def has_folded_earlier(item: Item) -> bool:
    return item.earlier.folded or bool(item.earlier.child and item.earlier.child.folded)


def contributions(flow: Flow, feeds: Sequence[Feed], step_id: str, items: list[Item]) -> list[Contribution]:
    """A keyed Feed gets one from each item, and any other one from them all."""
    step, places = flow.graph.steps[step_id], tuple(item.place for item in items)
    produced = outputs.combine(step, items)
    plain = [feed for feed in _watching(feeds, produced) if not feed.key]
    found = [Contribution(feed, step_id, produced, places=places) for feed in plain]
    for item in items:
        own = produced if not step.for_each else {} if item.has_failed else item.outputs or {}
        found += [_with_key(flow, feed, item, own) for feed in _watching(feeds, own) if feed.key]
    if decimals := step.decimal_outputs:
        return [each._replace(outputs=with_numbers(each.outputs, decimals)) for each in found]
    return found


def _with_key(flow: Flow, feed: Feed, item: Item, produced: JsonObject) -> Contribution:
    assert feed.key
    step, given = (
        flow.graph.steps[item.step],
        requests.meta_inputs(flow, item) | flow.item_inputs(item) | flow.inputs_of_work(item),
    )
    found = [produced.get(each.name, MISSING) for each in called(feed.key, step.outputs)]
    found += [given.get(each.invocation_name, MISSING) for each in called(feed.key, step.inputs)]
    try:
        key = as_key(feed.key, next((each for each in found if each is not MISSING), MISSING))
    except BadKey as error:
        return Contribution(feed, item.step, produced, key_error=str(error), places=(item.place,))
    return Contribution(feed, item.step, produced, key, places=(item.place,))


def contribute_what_stood(t: Transition) -> None:
    """At deactivation, completed Steps that could have been undone fold the items that were not."""
    for step_id in sorted(t.graph.undoable.intersection(t.graph.folds_into), key=t.flow.order_of_end):
        if (state := t.flow.step(step_id)).status is StepStatus.COMPLETED:
            items = []
            for item in t.flow.items(step_id):
                # No fold can be retracted. But the next holder of a key must see all that may stand.
                if item.trying_until and not item.has_failed and t.head.keys is KeyState.NONE:
                    item.undo.fold_held = True
                elif item.has_failed or item.status is not ItemStatus.COMPENSATED:
                    items.append(item)
            is_given_up = state.undo and (state.undo.whole or state.undo.is_given_up)
            nothing_stood = is_given_up and all(item.has_failed for item in items)
            if items and not nothing_stood:
                contribute(t, step_id, items)


def contribute_held(t: Transition, item: Item) -> None:
    """The item's compensation is tried no more, so its work stands."""
    if item.undo.fold_held:
        item.undo.fold_held = False
        contribute(t, item.step, [item])


def has_folded(flow: Flow, item: Item) -> bool:
    """Of an item whose work still stands."""
    is_settled = item.step not in flow.graph.undoable or flow.head.deactivated_at is not None
    is_own = not (
        flow.is_leftover(item) or item.went_on or (item.compensation and item.compensation.fold_held)
    )
    completed = flow.step(item.step).status is StepStatus.COMPLETED
    return item.earlier.folded or (completed and is_settled and is_own and not item.has_failed)


def feeds_holding(flow: Flow, item: Item) -> list[Feed]:
    """The Feeds that have folded the item's work, which nothing retracts."""
    if not has_folded(flow, item):
        return []
    failed = flow.unfolded().failed.values()
    lacking = {each.feed_id for each in failed if each.step_id == item.step and item.place in each.places}
    feeds = _watching(flow.graph.folds_into.get(item.step, ()), item.outputs or {})
    return [feed for feed in feeds if feed.id not in lacking]


def feeds_holding_child(flow: Flow, item: Item) -> Sequence[Feed]:
    """Those that have folded the outputs of a flow Step's item, or of the one that it goes on from."""
    if has_folded_earlier(item):
        return flow.graph.folds_into.get(item.step, ())
    return () if item.status is ItemStatus.COMPENSATED else feeds_holding(flow, item)


def logs_of(flow: Flow) -> Iterator[Aggregate]:
    """Those of the Feeds, and of their keys, that the Flow may have folded into."""
    yield from (Aggregate("feed", id) for id in flow.unfolded().logs)
    for step_id, feeds in flow.graph.folds_into.items():
        for feed in feeds:
            yield feed.address().aggregate
            for item in flow.items(step_id) if feed.key else ():
                yield feed.address(_with_key(flow, feed, item, item.outputs or {}).key).aggregate


def _watching(feeds: Sequence[Feed], produced: JsonObject) -> list[Feed]:
    return [feed for feed in feeds if any(name in produced for name in feed.attributes)]


def fold(
    state: FeedState, flow_id: str, contribution: Contribution, evaluate: Evaluate, limits: Limits, now: int
) -> tuple[FeedState, Event | None]:
    """The Feed after one contribution, and the event for its log unless nothing came of it."""
    feed, step_id, produced, key, key_error, _ = contribution
    watched = {name: produced[name] for name in feed.attributes if name in produced}
    named = {"feed_id": feed.id, "version": state.version, "flow_id": flow_id, "step_id": step_id}
    keyed = {"key": key} if key else {}
    try:
        if key_error:
            raise ScriptError(key_error)
        value = evaluate(feed.fold_site, {"feed": state.value, **keyed, **watched})
        if len(dumps(value)) > limits.body_bytes:
            raise ScriptError(f"the new value is larger than the limit of {limits.body_bytes} bytes")
    except ScriptError as error:
        failure = {"outputs": produced, "error": str(error)}
        return replace(state, next_sequence=state.next_sequence + 1, failed_at=now), Event(
            EventType.FEED_FOLD_FAILED, named | keyed | failure
        )
    if same(value, state.value):
        return state, None
    folded = replace(state, value=value, updated_at=now, next_sequence=state.next_sequence + 1)
    return folded, Event(EventType.FEED_FOLDED, named | keyed | {"value": value})
