"""The values of Feeds and the logs of events, for the store in memory."""

from collections import defaultdict
from collections.abc import Collection

from msgspec.structs import replace

from argyll.model.definitions.feeds import Feed, FeedAddress, FeedState, ValueQuery
from argyll.model.events import Aggregate, Event, Notice, RecordedEvent
from argyll.model.values.json import loads
from argyll.store.forms.structs import encode


class MemoryEvents:
    def __init__(self) -> None:
        self.logs: dict[Aggregate, list[tuple[int, Event]]] = defaultdict(list)

    def append(self, aggregate: Aggregate, events: list[Event], now: int) -> Notice:
        log = self.logs[aggregate]
        log += [(now, event) for event in events]
        return Notice(aggregate, len(log) - len(events), len(log))

    def read(self, aggregate: Aggregate, first: int, limit: int | None) -> list[RecordedEvent]:
        shared = {"flow_id": aggregate.id} if aggregate.kind == "flow" else {}
        return [
            RecordedEvent(aggregate, sequence, at, kind.value, shared | loads(encode(data)))
            for sequence, (at, (kind, data)) in enumerate(self.logs[aggregate][first:][:limit], first)
        ]

    def next_sequences(self, aggregates: Collection[Aggregate]) -> dict[Aggregate, int]:
        return {aggregate: len(self.logs[aggregate]) for aggregate in aggregates}


class MemoryFeeds:
    def __init__(self, events: MemoryEvents) -> None:
        self.states: dict[FeedAddress, FeedState] = {}
        self._events = events

    def seed(self, feed: Feed, now: int) -> None:
        state = self.states.get(feed.address())
        if not state or not state.next_sequence:  # seeds that round to the same float share a version
            since = state.updated_at if state else now
            self.states[feed.address()] = FeedState(
                feed.id, feed.version, loads(feed.seed), since, 0, bool(feed.key)
            )

    def read(self, keys: Collection[FeedAddress]) -> list[FeedState]:
        return [state for each in sorted(keys) if (state := self.states.get(each) or self._new_key(each))]

    def _new_key(self, address: FeedAddress) -> FeedState | None:
        seed = self.states.get(address._replace(key=""))
        return replace(seed, key=address.key, next_sequence=0) if seed and seed.keyed else None

    def keyed_values(self, feed: FeedAddress, query: ValueQuery) -> list[FeedState]:
        own = (each for each in self.states if each[:2] == feed[:2] and each.key.startswith(query.prefix))
        return self.read(sorted(each for each in own if each.key > query.after)[: query.limit + 1])

    def forget_key(self, feed_id: str, key: str) -> None:
        for address in [each for each in self.states if (each.id, each.key) == (feed_id, key)]:
            del self.states[address], self._events.logs[address.aggregate]
