"""What a Step reads from Feeds. A key is read when the Flow first needs it, and never again."""

from collections.abc import Iterator

from argyll.core.items import copies
from argyll.core.state.transition import Transition
from argyll.model.definitions.feeds import BadKey, FeedAddress, as_key
from argyll.model.definitions.steps import Attribute, Step
from argyll.model.values.json import MISSING, JsonObject


def read_plain_feeds(t: Transition) -> None:
    """Those with no key are read together, before the first Step. A replan adds those that are new."""
    plain = (feed for feed in t.graph.feeds_read if not feed.key)
    if addresses := [feed.address() for feed in plain if feed.id not in t.flow.feeds()]:
        values = t.world.feed_values(addresses)
        t.flow.set_feeds(t.flow.feeds() | {each.id: value for each, value in values.items()})


def awaits_own_fold(t: Transition, step: Step, given: JsonObject) -> bool:
    """Whether it would miss what this very transition folds, which is stored only by its commit."""
    return not _unread(t, step, given).isdisjoint(each.address for each in t.effects.contributions)


def read(t: Transition, step: Step, given: JsonObject) -> JsonObject:
    """The Step's Feed inputs, from its other inputs. Raises BadKey.

    One whose key is a for_each input has an object, with the value of each element's key.
    """
    if unread := _unread(t, step, given):
        known = dict(t.flow.feeds())
        for feed_id in sorted({each.id for each in unread}):
            known[feed_id] = dict(known.get(feed_id, {}))
        for address, value in t.world.feed_values(unread).items():
            known[address.id][address.key] = value
        t.flow.set_feeds(known)
    found: JsonObject = {}
    for attribute in step.feed_inputs:
        values = t.flow.feeds().get(attribute.feed_id or "", {})
        if attribute.name in step.item_feeds:
            found[attribute.name] = {key: values[key] for key in _keys(step, attribute, given)}
        elif attribute.feed_key:
            found[attribute.name] = values[next(_keys(step, attribute, given))]
        else:
            found[attribute.name] = values
    return found


def of_item(step: Step, spread: JsonObject, elements: JsonObject) -> JsonObject:
    """The values that one item has from the objects that `read` gave."""
    return {name: spread[name][as_key(key, elements[key])] for name, key in step.item_feeds.items()}


def _unread(t: Transition, step: Step, given: JsonObject) -> set[FeedAddress]:
    keys = (step.key_input(each) for each in step.feed_inputs if each.feed_key)
    if t.head.found and (problem := copies.why_no_key(t.flow, filter(None, keys))):
        raise BadKey(problem)
    return {
        t.graph.plan.feeds[attribute.feed_id].feed.address(key)
        for attribute in step.feed_inputs
        if attribute.feed_id and attribute.feed_key
        for key in _keys(step, attribute, given)
        if key not in t.flow.feeds().get(attribute.feed_id, {})
    }


def _keys(step: Step, attribute: Attribute, given: JsonObject) -> Iterator[str]:
    source = step.key_input(attribute)
    assert source and attribute.feed_key
    value = given.get(source.invocation_name, MISSING)
    try:
        for each in value if source.for_each and isinstance(value, list) else [value]:
            yield as_key(attribute.feed_key, each)
    except BadKey as error:
        raise BadKey(f"feed input {attribute.name}: {error}") from None
