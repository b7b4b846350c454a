"""The values of Feeds and the logs of events, for the store in memory."""

from bisect import bisect_right
from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from argyll.model.definitions.feeds import Feed, FeedAddress, FeedState, ValueQuery
from argyll.model.events import Aggregate, Event, Notice, RecordedEvent
from argyll.model.values.json import loads
from argyll.store.changes import FoldedFeed
from argyll.store.forms import feed_history
from argyll.store.forms.structs import encode
from argyll.store.memory.audit import MemoryAudit


class Commit(NamedTuple):
    end: int  # the sequence that follows its events
    at: int
    events: list[Event]


class MemoryEvents:
    def __init__(self, read_feeds: feed_history.ReadFeeds) -> None:
        self.logs: dict[Aggregate, list[Commit]] = {}
        self._read_feeds = read_feeds

    def append(self, aggregate: Aggregate, events: list[Event], now: int) -> Notice:
        first = self.end(aggregate)
        if events:
            self.logs.setdefault(aggregate, []).append(Commit(first + len(events), now, list(events)))
        return Notice(aggregate, first, first + len(events))

    def end(self, aggregate: Aggregate) -> int:
        return log[-1].end if (log := self.logs.get(aggregate)) else 0

    def read(self, aggregate: Aggregate, first: int, limit: int | None) -> list[RecordedEvent]:
        log, shared = (
            self.logs.get(aggregate, []),
            {"flow_id": aggregate.id} if aggregate.kind == "flow" else {},
        )
        found = (
            RecordedEvent(aggregate, sequence, at, kind.value, shared | loads(encode(data)))
            for end, at, events in log[bisect_right(log, first, key=lambda commit: commit.end) :]
            for sequence, (kind, data) in enumerate(events, end - len(events))
            if sequence >= first
        )
        return list(feed_history.with_latest_value(self._read_feeds, aggregate, islice(found, limit)))

    def next_sequences(self, aggregates: Collection[Aggregate]) -> dict[Aggregate, int]:
        return {aggregate: self.end(aggregate) for aggregate in aggregates}


class MemoryFeeds:
    def __init__(self, audit: MemoryAudit) -> None:
        self._audit = audit
        self.states: dict[FeedAddress, FeedState] = {}
        self.events = MemoryEvents(self.read)

    def seed(self, feed: Feed, now: int) -> None:
        address, seed = feed.address(), loads(feed.seed)
        state = self.states.get(address) or FeedState(feed.id, address.version, seed, now, 0, bool(feed.key))
        if state.keyed or not state.next_sequence:  # definitions with different seeds can share an address
            self.states[address] = replace(state, value=seed)

    def write(self, feed: FoldedFeed, now: int) -> None:
        address = feed.state.address
        self.states[address] = feed.state
        self.events.append(address.aggregate, list(map(feed_history.without_large_value, feed.events)), now)

    def read(self, keys: Collection[FeedAddress]) -> list[FeedState]:
        return [state for each in sorted(keys) if (state := self.states.get(each) or self._new_key(each))]

    def _new_key(self, address: FeedAddress) -> FeedState | None:
        seed = self.states.get(address._replace(key=""))
        return (
            replace(seed, key=address.key, next_sequence=0, failed_at=None) if seed and seed.keyed else None
        )

    def keyed_values(self, feed: FeedAddress, query: ValueQuery) -> list[FeedState]:
        own = (each for each in self.states if each[:2] == feed[:2] and each.key.startswith(query.prefix))
        return self.read(sorted(each for each in own if each.key > query.after)[: query.limit + 1])

    def failed_keys(self, feed: FeedAddress, since: int, limit: int) -> list[tuple[str, int]]:
        own = (state for each, state in sorted(self.states.items()) if each[:2] == feed[:2] and each.key)
        failed = [(each.key, each.failed_at) for each in own if each.failed_at and each.failed_at >= since]
        return sorted(failed, key=lambda each: -each[1])[:limit]

    def forget_key(self, feed_id: str, key: str) -> None:
        for address in [each for each in self.states if (each.id, each.key) == (feed_id, key)]:
            del self.states[address], self.events.logs[address.aggregate]
            self._audit.record_change()
