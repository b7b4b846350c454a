"""Folds that failed. Each is an entry of attention, until a person has it folded again or lets it stand.

An entry names Work Items and holds no values, so today's Feed may have another key or other Attributes.
It stays with its Flow: a retry carries the work over and does not fold it.

Work that is undone after it was folded is listed in the same way, and can only stand.
"""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from argyll.core.items import attention, folds
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.definitions.feeds import Feed
from argyll.model.events import Event, EventType
from argyll.model.flows.attention import AttentionKind, Entry, FailedFold, Remedy, Unfolded
from argyll.model.flows.effects import Contribution
from argyll.model.flows.messages import Resolve
from argyll.model.flows.state import BEING_UNDONE, Item, ItemStatus


def entries(flow: Flow) -> Iterator[Entry]:
    return (_entry(flow, token, failed) for token, failed in flow.unfolded().failed.items())


def list_failed(t: Transition, earlier: list[Event], failures: list[tuple[Contribution, Event]]) -> None:
    """Follows the transition that asked for these folds, and begins with that one's events."""
    record, added = t.flow.unfolded(), {}
    for each, event in failures:
        token = t.flow.secret(f"fold/{each.feed.id}/{each.step_id}/{min(each.places, default=0)}")
        added[token] = FailedFold(each.feed.id, each.step_id, each.places, event.data["error"])
    t.flow.set_unfolded(replace(record, failed=record.failed | added))

    # One that was folded again, and failed again, has not been resolved and is no news.
    again = added.keys() & map(_token_resolved, earlier)
    t.effects.events += [event for event in earlier if _token_resolved(event) not in again]
    t.effects.events += [event for _, event in failures]
    for token, failed in added.items():
        if token in again:
            t.effects.attention[t.head.id, token] = AttentionKind.NOT_FOLDED
        else:
            attention.list_entry(t, _entry(t.flow, token, failed))


def list_undone_in_children(t: Transition) -> None:
    """At deactivation a flow Step folds if its child left work standing, though that may be undone by now."""
    for step_id in sorted(t.graph.undoable.intersection(t.graph.children, t.graph.folds_into)):
        for item in t.flow.items(step_id):
            if item.undone_inside and not folds.has_folded_earlier(item):
                list_undone(t, item, folds.feeds_holding_child(t.flow, item))


def list_undone(t: Transition, item: Item, feeds: Iterable[Feed]) -> None:
    """These Feeds are now wrong, and only a person can correct them."""
    for feed in feeds:
        error = "it still counts this work, which has been undone since; correct the Feed, and say stands"
        token, record = t.flow.secret(f"undone/{feed.id}/{item.token}"), t.flow.unfolded()
        failed = FailedFold(feed.id, item.step, (item.place,), error, is_undo=True)
        t.flow.set_unfolded(replace(record, failed=record.failed | {token: failed}))
        attention.list_entry(t, _entry(t.flow, token, failed))


def to_resolve(flow: Flow, message: Resolve) -> dict[str, FailedFold]:
    """By token. `fold` needs the Feed to exist, and waits to see whether an undo under way succeeds."""

    def fits(failed: FailedFold) -> bool:
        if said.action is not Remedy.FOLD or failed.is_undo:
            return said.action is Remedy.STANDS and said.outputs is None
        items = (flow.item_at(failed.step_id, place) for place in failed.places)
        return failed.feed_id in message.feeds and not any(item.status in BEING_UNDONE for item in items)

    said = message.resolution
    return {
        token: failed
        for token, failed in flow.unfolded().failed.items()
        if said.covers(_entry(flow, token, failed)) and fits(failed)
    }


def resolve(t: Transition, message: Resolve) -> None:
    if not (chosen := to_resolve(t.flow, message)):
        return
    said, record, again = message.resolution, t.flow.unfolded(), list[Contribution]()
    note = {"note": said.note} if said.note else {}
    for token, failed in chosen.items():
        step_id = failed.step_id
        t.emit(EventType.ATTENTION_RESOLVED, step_id=step_id, token=token, action=said.action.value, **note)
        t.effects.attention[t.head.id, token] = None
        if said.action is Remedy.FOLD:
            items = [t.flow.item_at(step_id, place) for place in failed.places]
            left = [item for item in items if item.has_failed or item.status is not ItemStatus.COMPENSATED]
            if left == items or not all(item.has_failed for item in left):
                again += folds.contributions(t.flow, [message.feeds[failed.feed_id]], step_id, left)
    t.effects.contributions += again
    failed_still = {token: failed for token, failed in record.failed.items() if token not in chosen}
    logs = {*record.logs, *(each.address.aggregate.id for each in again)}
    t.flow.set_unfolded(Unfolded(failed_still, tuple(sorted(logs))))


def _entry(flow: Flow, token: str, failed: FailedFold) -> Entry:
    error = f"feed {failed.feed_id}: {failed.error}"
    return Entry(AttentionKind.NOT_FOLDED, flow.head.id, failed.step_id, token, error)


def _token_resolved(event: Event) -> str | None:
    return event.data["token"] if event.type is EventType.ATTENTION_RESOLVED else None
