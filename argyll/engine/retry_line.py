"""A line of retries: a Flow, the Flows that it retries, and those that retry it."""

from argyll.core.flows import retry
from argyll.engine.reading import unknown_flow
from argyll.model.errors import Conflict
from argyll.model.events import flow_key
from argyll.model.flows.state import Head
from argyll.store.interface import Store


def load(store: Store, flow_id: str) -> list[Head]:
    """The line of a failed root Flow, oldest first. Raises Conflict if a retry in it has been deleted."""
    if not (first := _head(store, flow_id)):
        raise unknown_flow(flow_id)
    retry.check_has_failed(first)
    while (earlier := _head(store, first.retry_of)) and _is_retry_of(first, earlier):
        first = earlier
    line = [first]
    while next_id := (last := line[-1]).retried_by:
        # Two Flows of a line may be retries of the same one.
        known = {id for head in line for id in (head.id, head.retry_of) if id}
        if not (later := _head(store, next_id)) or later.retry_of not in known:
            raise Conflict(f"flow {last.id!r} has been retried as {next_id!r}, which no longer exists")
        line.append(later)
    return line


def _is_retry_of(later: Head, earlier: Head) -> bool:
    """Ids alone don't tell, because that of a deleted Flow can be given to a new one."""
    is_linked = earlier.retried_by == later.id or earlier.created_at < later.created_at
    return later.retry_of == earlier.id and is_linked


def _head(store: Store, flow_id: str | None) -> Head | None:
    stored = store.load_flow(flow_key(flow_id)) if flow_id else None
    return stored.head if stored else None
