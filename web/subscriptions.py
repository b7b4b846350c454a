"""One client's subscriptions. Each keeps its place in an aggregate and reads on from there in Postgres,
so nothing is queued for a client, and a hint that is lost or repeated makes no gap and no repeat."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from argyll.api import streaming
from argyll.engine.engine import Engine
from argyll.engine.live import Watch
from argyll.model.answers import Catalog, FeedState, Flow
from argyll.model.definitions.feeds import FeedAddress
from argyll.model.errors import Invalid, NotFound, Refusal
from argyll.model.events import CATALOG, CLUSTER, Aggregate, Notice
from argyll.model.values.json import JsonObject, dumps, parse
from argyll.schemas.answers import CLUSTER_STATE, view_of
from argyll.schemas.base import write
from argyll.schemas.subscriptions import Subscribe, dump_event, load_message

_EVENTS_AT_A_TIME = 32
_MOST_SUBSCRIPTIONS = 1000
_MOST_NAMED = 10_000  # over all of one client's subscriptions
_MOST_UNNAMED = 2000  # places kept by a subscription to everything


class _Subscription:
    def __init__(self, wanted: Subscribe, places: dict[Aggregate, int]) -> None:
        self.wanted = wanted
        self.places = places  # the sequence of the next event to send
        self.owed: dict[Aggregate, None] = {}  # those that may have unsent events, longest owed first

    def hear(self, notice: Notice) -> None:
        aggregate = notice.aggregate
        if not self.wanted.aggregate_ids and aggregate not in self.places:
            if len(self.places) >= _MOST_UNNAMED:
                oldest = next(iter(self.places))
                del self.places[oldest]
                self.owed.pop(oldest, None)
            self.places[aggregate] = notice.first
        if self.places.get(aggregate, notice.next_sequence) < notice.next_sequence:
            self.owed[aggregate] = None


class Subscriptions:
    def __init__(self, engine: Engine, watch: Watch, send: Callable[[Iterable[str]], None]) -> None:
        """`send` takes the pieces of one message."""
        self._engine = engine
        self._watch = watch
        self._send = send
        self._active: dict[str, _Subscription] = {}

    def obey(self, text: str | bytes) -> None:
        """A message that is refused changes nothing."""
        try:
            message = load_message(self._parse(text))
            if isinstance(message, Subscribe):
                self._subscribe(message)
            else:
                self._active.pop(message.sub_id, None)
        except Refusal as refusal:
            self._send([dumps({"type": "error", "error": str(refusal)})])
        self._follow([each.wanted for each in self._active.values()])

    def hear(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            for subscription in self._active.values():
                subscription.hear(notice)

    def catch_up(self) -> bool:
        """Sends each subscription some of what it is owed, and says whether more is."""
        for subscription in self._active.values():
            if subscription.owed:
                self._send_some(subscription, next(iter(subscription.owed)))
        return any(subscription.owed for subscription in self._active.values())

    def _parse(self, text: str | bytes) -> JsonObject:
        try:
            message: JsonObject = parse(text, self._engine.settings.policy.limits.json_depth)
        except Invalid as error:
            raise Invalid(f"the message is {error}") from None
        return message

    def _subscribe(self, wanted: Subscribe) -> None:
        together = [each.wanted for id, each in self._active.items() if id != wanted.sub_id] + [wanted]
        if len(together) > _MOST_SUBSCRIPTIONS:
            raise Invalid(f"one socket may have at most {_MOST_SUBSCRIPTIONS} subscriptions")
        if sum(len(each.aggregate_ids) for each in together) > _MOST_NAMED:
            raise Invalid(f"one socket's subscriptions may name at most {_MOST_NAMED} aggregates")
        # Listen before reading, so that no event falls between the two.
        self._follow([wanted, *(each.wanted for each in self._active.values())])
        named = list(wanted.aggregate_ids)
        places = self._engine.reading.next_sequences(named) if named else {}

        def states() -> Iterator[tuple[Aggregate, JsonObject, int]]:
            for aggregate in named if wanted.include_state else ():
                if found := _state_of(self._engine, aggregate):
                    state, places[aggregate] = found
                    yield aggregate, state, places[aggregate]

        self._send(streaming.of_subscribed(wanted.sub_id, states()))
        subscription = self._active[wanted.sub_id] = _Subscription(wanted, places)
        if wanted.from_sequence is not None:
            places[named[0]] = wanted.from_sequence
            subscription.owed[named[0]] = None

    def _follow(self, wanted: list[Subscribe]) -> None:
        named = {aggregate for each in wanted for aggregate in each.aggregate_ids}
        self._engine.live.follow(
            self._watch, named, everything=any(not each.aggregate_ids for each in wanted)
        )

    def _send_some(self, subscription: _Subscription, aggregate: Aggregate) -> None:
        wanted = subscription.wanted
        first = subscription.places[aggregate]
        sent = 0
        with suppress(NotFound):  # a Flow that expires meanwhile has no more events
            for event in self._engine.reading.each_event(aggregate, first, _EVENTS_AT_A_TIME):
                sent += 1
                if not wanted.event_types or event.type in wanted.event_types:
                    self._send([dumps(dump_event(wanted.sub_id, event))])
                subscription.places[aggregate] = event.sequence + 1
        del subscription.owed[aggregate]
        if sent == _EVENTS_AT_A_TIME:
            subscription.owed[aggregate] = None  # at the back, so that a busy one starves no other


def _state_of(engine: Engine, aggregate: Aggregate) -> tuple[JsonObject, int] | None:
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


def _between_events(engine: Engine, aggregate: Aggregate, read: Callable[[], object]) -> tuple[object, int]:
    """Reads until no event has landed during the reading."""
    before = engine.reading.next_sequences([aggregate])
    while True:
        state = read()
        after = engine.reading.next_sequences([aggregate])
        if after == before:
            return state, after[aggregate]
        before = after
