"""A Feed's log keeps no large value, only its size and hash, so it grows by little with each fold."""

from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256

from msgspec.structs import replace

from argyll.model.definitions.feeds import FeedAddress, FeedState
from argyll.model.events import Aggregate, Event, EventType, RecordedEvent
from argyll.model.values.json import dumps
from argyll.store.forms.large_values import LARGE_BYTES

ReadFeeds = Callable[[list[FeedAddress]], list[FeedState]]

_HASH = "value_sha256"
_MOST_HELD_BACK = 100


def without_large_value(event: Event) -> Event:
    if event.type is not EventType.FEED_FOLDED or len(text := dumps(event.data["value"])) < LARGE_BYTES:
        return event
    others = {name: each for name, each in event.data.items() if name != "value"}
    return Event(event.type, others | {"value_bytes": len(text), _HASH: _hash(text)})


def lacks_value(event: Event | RecordedEvent) -> bool:
    return _HASH in event.data


def with_latest_value(
    read: ReadFeeds, aggregate: Aggregate, events: Iterable[RecordedEvent]
) -> Iterator[RecordedEvent]:
    """Gives the last fold among these its value back, if the Feed has that value now."""
    if aggregate.kind != "feed":
        yield from events
        return
    held: list[RecordedEvent] = []  # a fold that may be the last, and the failures since
    for event in events:
        if event.type == EventType.FEED_FOLDED:
            yield from held
            held = []
        elif len(held) >= _MOST_HELD_BACK:
            yield from _release(read, aggregate, held)
            held = []
        if held or lacks_value(event):
            held.append(event)
        else:
            yield event
    if held:
        yield from _release(read, aggregate, held)


def _release(read: ReadFeeds, aggregate: Aggregate, held: list[RecordedEvent]) -> list[RecordedEvent]:
    fold, *failures = held
    [state] = read([FeedAddress.of(aggregate)])
    if _hash(dumps(state.value)) == fold.data[_HASH]:
        fold = replace(fold, data=fold.data | {"value": state.value})
    return [fold, *failures]


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()
