"""The state of any aggregate, for a subscriber to start from."""

from collections.abc import Callable
from contextlib import suppress

from argyll.engine.engine import Engine
from argyll.model.definitions.feeds import FeedAddress
from argyll.model.errors import NotFound
from argyll.model.events import CATALOG, CLUSTER, Aggregate
from argyll.model.values.json import JsonObject
from argyll.schemas.base import write
from argyll.schemas.feeds import FeedStateSchema
from argyll.schemas.flows import FlowSchema
from argyll.schemas.health import ClusterSchema
from argyll.schemas.plans import CatalogSchema

_FLOW, _FEED, _CATALOG, _CLUSTER = FlowSchema(), FeedStateSchema(), CatalogSchema(), ClusterSchema()


def state_of(engine: Engine, aggregate: Aggregate) -> tuple[JsonObject, int] | None:
    """The state and the sequence of the first event that it does not reflect; None if there is none."""
    if aggregate == CATALOG:
        catalog, sequence = _between_events(engine, CATALOG, engine.catalog.current)
        return write(_CATALOG, catalog), sequence
    if aggregate == CLUSTER:
        nodes, sequence = _between_events(engine, CLUSTER, engine.health.cluster)
        return write(_CLUSTER, {"nodes": nodes}), sequence
    if aggregate.kind == "feed":
        address = FeedAddress.of(aggregate)
        # Postgres takes no NUL and no lone surrogate as text, and no Feed's id or version has either.
        is_valid = (address.id + address.version).isprintable() and address.aggregate == aggregate
        feed = engine.reading.feed_state(address) if is_valid else None
        return (write(_FEED, feed), feed.next_sequence) if feed else None
    with suppress(NotFound):
        flow, sequence = engine.reading.state(aggregate.id)
        return write(_FLOW, flow), sequence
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
