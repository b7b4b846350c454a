"""One client's subscriptions. Each keeps its place in an aggregate and reads on from there in Postgres,
so nothing is queued for a client, and a hint that is lost or repeated makes no gap and no repeat."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Protocol

from argyll.api import streaming
from argyll.engine.live import Watch
from argyll.engine.reading import Reading
from argyll.engine.use_cases import UseCases
from argyll.model.answers import Catalog, FeedState, Flow
from argyll.model.definitions.feeds import FeedAddress
from argyll.model.errors import Invalid, NotFound, Refusal
from argyll.model.events import CATALOG, CLUSTER, Aggregate, Notice
from argyll.model.limits import MIB
from argyll.model.values.json import JsonObject, dumps, parse
from argyll.schemas.answers import CLUSTER_STATE, view_of
from argyll.schemas.base import write
from argyll.schemas.subscriptions import Subscribe, Unsubscribe, dump_event, load_message
from web.lanes import Threads

_EVENTS_AT_A_TIME = 32
_MOST_SUBSCRIPTIONS = 1000
_MOST_NAMED = 10_000  # over all of one client's subscriptions
_MOST_UNNAMED = 2000  # places kept by a subscription to everything
_KEPT_SECONDS = 2
_KEPT_BYTES = 16 * MIB


class Sender(Protocol):
    async def send(self, messages: Iterable[bytes]) -> None: ...

    async def stream(self, pieces: Iterable[str]) -> None:
        """The pieces of one message. They may take long to make."""


class _Event(NamedTuple):
    sequence: int
    type: str
    members: bytes  # its message after the opening brace, without the sub_id
    read_at: float


class Recent:
    """The events that were read a moment ago, so that one read serves all of a process's sockets."""

    def __init__(self, reading: Reading, threads: Threads) -> None:
        self.threads = threads
        self._reading = reading
        self._kept: dict[tuple[Aggregate, int], _Event] = {}
        self._kept_bytes = 0
        self._reads: dict[Aggregate, asyncio.Event] = {}  # under way

    async def events(self, aggregate: Aggregate, first: int, since: float) -> list[_Event]:
        """Some events from `first` on. None was read before `since`, when the id may have been another's."""
        while not (found := self._found(aggregate, first, since)) and aggregate in self._reads:
            await self._reads[aggregate].wait()
        if found:
            return found
        self._reads[aggregate] = asyncio.Event()
        try:
            found = await self.threads.run(partial(self._read, aggregate, first))
        finally:
            self._reads.pop(aggregate).set()
        self._keep(aggregate, found)
        return found

    def _found(self, aggregate: Aggregate, first: int, since: float) -> list[_Event]:
        found: list[_Event] = []
        size = 0
        while (
            size < MIB
            and (event := self._kept.get((aggregate, first + len(found))))
            and event.read_at > since
        ):
            found.append(event)
            size += len(event.members)
        return found

    def _read(self, aggregate: Aggregate, first: int) -> list[_Event]:
        found, size, now = [], 0, time.monotonic()
        with suppress(NotFound):  # a Flow that expires meanwhile has no more events
            for event in self._reading.each_event(aggregate, first, _EVENTS_AT_A_TIME):
                found.append(_Event(event.sequence, event.type, dumps(dump_event(event))[1:].encode(), now))
                if (size := size + len(found[-1].members)) > MIB:
                    break
        return found

    def _keep(self, aggregate: Aggregate, events: list[_Event]) -> None:
        if self._kept_bytes > _KEPT_BYTES:
            self._forget()
        if events and not self._kept:
            asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._forget)
        self._kept.update(((aggregate, each.sequence), each) for each in events)
        self._kept_bytes += sum(len(each.members) for each in events)

    def _forget(self) -> None:
        self._kept, self._kept_bytes = {}, 0


class _Subscription:
    def __init__(self, wanted: Subscribe) -> None:
        self.wanted = wanted
        self.began = time.monotonic()
        self.opening = f'{{"sub_id":{dumps(wanted.sub_id)},'.encode()
        self.places: dict[Aggregate, int] = {}  # the sequence of the next event to send
        self.owed: dict[Aggregate, int] = {}  # the sequence before which events exist, longest owed first

    def hear(self, notice: Notice) -> None:
        aggregate = notice.aggregate
        if not self.wanted.aggregate_ids and aggregate not in self.places:
            if len(self.places) >= _MOST_UNNAMED:
                oldest = next(iter(self.places))
                del self.places[oldest]
                self.owed.pop(oldest, None)
            self.places[aggregate] = notice.first
        if self.places.get(aggregate, notice.next_sequence) < notice.next_sequence:
            self.owed[aggregate] = max(notice.next_sequence, self.owed.get(aggregate, 0))


class Subscriptions:
    def __init__(self, engine: UseCases, watch: Watch, recent: Recent, sender: Sender) -> None:
        self._engine = engine
        self._watch = watch
        self._recent = recent
        self._sender = sender
        self._active: dict[str, _Subscription] = {}

    async def obey(self, text: str | bytes) -> None:
        """A message that is refused changes nothing."""
        try:
            message = await self._recent.threads.run(partial(self._load, text))
            if isinstance(message, Subscribe):
                await self._subscribe(message)
            else:
                self._active.pop(message.sub_id, None)
        except Refusal as refusal:
            await self._sender.send([dumps({"type": "error", "error": str(refusal)}).encode()])
        self._follow([each.wanted for each in self._active.values()])

    def hear(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            for subscription in self._active.values():
                subscription.hear(notice)

    async def catch_up(self) -> bool:
        """Sends each subscription some of what it is owed, and says whether more is."""
        for subscription in self._active.values():
            if subscription.owed:
                await self._send_some(subscription, next(iter(subscription.owed)))
        return any(subscription.owed for subscription in self._active.values())

    def _load(self, text: str | bytes) -> Subscribe | Unsubscribe:
        try:
            message: JsonObject = parse(text, self._engine.policy.limits.json_depth)
        except Invalid as error:
            raise Invalid(f"the message is {error}") from None
        return load_message(message)

    async def _subscribe(self, wanted: Subscribe) -> None:
        together = [each.wanted for id, each in self._active.items() if id != wanted.sub_id] + [wanted]
        if len(together) > _MOST_SUBSCRIPTIONS:
            raise Invalid(f"one socket may have at most {_MOST_SUBSCRIPTIONS} subscriptions")
        if sum(len(each.aggregate_ids) for each in together) > _MOST_NAMED:
            raise Invalid(f"one socket's subscriptions may name at most {_MOST_NAMED} aggregates")
        # Listen before reading, so that no event falls between the two.
        self._follow([wanted, *(each.wanted for each in self._active.values())])
        named, subscription = list(wanted.aggregate_ids), _Subscription(wanted)
        places = subscription.places

        def states() -> Iterator[tuple[Aggregate, JsonObject, int]]:
            places.update(self._engine.reading.next_sequences(named) if named else {})
            for aggregate in named if wanted.include_state else ():
                if found := _state_of(self._engine, aggregate):
                    state, places[aggregate] = found
                    yield aggregate, state, places[aggregate]

        await self._sender.stream(streaming.of_subscribed(wanted.sub_id, states()))
        self._active[wanted.sub_id] = subscription
        if wanted.from_sequence is not None:
            subscription.owed[named[0]], places[named[0]] = places[named[0]], wanted.from_sequence

    def _follow(self, wanted: list[Subscribe]) -> None:
        named = {aggregate for each in wanted for aggregate in each.aggregate_ids}
        self._engine.live.follow(
            self._watch, named, everything=any(not each.aggregate_ids for each in wanted)
        )

    async def _send_some(self, subscription: _Subscription, aggregate: Aggregate) -> None:
        events = await self._recent.events(aggregate, subscription.places[aggregate], subscription.began)
        types = subscription.wanted.event_types
        if wanted := [each for each in events if not types or each.type in types]:
            await self._sender.send(subscription.opening + each.members for each in wanted)
        end = subscription.owed.pop(aggregate)
        if events:
            subscription.places[aggregate] = events[-1].sequence + 1
            if subscription.places[aggregate] < end:
                subscription.owed[aggregate] = end  # at the back, so that a busy one starves no other


def _state_of(engine: UseCases, aggregate: Aggregate) -> tuple[JsonObject, int] | None:
    """The state and the sequence of the first event that it does not reflect; None if there is none."""
    if aggregate == CATALOG:
        catalog, sequence = _between_events(engine, CATALOG, engine.catalog.current)
        return write(view_of(Catalog), catalog), sequence
    if aggregate == CLUSTER:
        nodes, sequence = _between_events(engine, CLUSTER, engine.health.cluster)
        return write(CLUSTER_STATE, {"nodes": nodes}), sequence
    if aggregate.kind == "feed":
        address = FeedAddress.of(aggregate)
        # Postgres takes no NUL and no lone surrogate as text, and no Feed's id or version has either.
        is_valid = (address.id + address.version).isprintable() and address.aggregate == aggregate
        feed = engine.reading.feed_state(address) if is_valid else None
        return (write(view_of(FeedState), feed), feed.next_sequence) if feed else None
    with suppress(NotFound):
        flow, sequence = engine.reading.state(aggregate.id)
        return write(view_of(Flow), flow), sequence
    return None


def _between_events(engine: UseCases, aggregate: Aggregate, read: Callable[[], object]) -> tuple[object, int]:
    """Reads until no event has landed during the reading."""
    before = engine.reading.next_sequences([aggregate])
    while True:
        state = read()
        after = engine.reading.next_sequences([aggregate])
        if after == before:
            return state, after[aggregate]
        before = after
