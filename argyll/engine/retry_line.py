"""A line of retries: a Flow, the Flows that it retries, and those that retry it."""

from argyll.core.flows import retry
from argyll.engine.reading import unknown_flow
from argyll.model.errors import Conflict
from argyll.model.events import flow_key
from argyll.model.flows.state import FlowStatus, Head
from argyll.store.interface import Store


def load(store: Store, flow_id: str) -> list[Head]:
    """The line of a failed root Flow, oldest first. Raises Conflict if a retry in it has been deleted."""
    if not (first := _head(store, flow_id)):
        raise unknown_flow(flow_id)
    retry.check_has_failed(first)
    while (earlier := _head(store, first.retry_of)) and _is_retry_of(first, earlier):
        first = earlier
    line = [first]
    for head in line:  # it grows as it is read
        retries = [each for each in _retries_named(store, head) if _is_retry_of(each, head)]
        if head.retried_by and all(each.id != head.retried_by for each in retries):
            raise Conflict(
                f"flow {head.id!r} has been retried as {head.retried_by!r}, which no longer exists"
            )
        line += retries
    return line


def last_of(line: list[Head]) -> Head:
    """The first release let a line branch. A Flow that runs or has completed then stands for all of it."""
    unfinished = [
        head for head in line if head.status is not FlowStatus.FAILED or head.deactivated_at is None
    ]
    retried = {head.retry_of for head in line[1:]}
    return max(
        unfinished or [head for head in line if head.id not in retried], key=lambda head: head.created_at
    )


def _retries_named(store: Store, head: Head) -> list[Head]:
    ids = dict.fromkeys([*store.finding.first_release_retries(head.id), head.retried_by])
    return [found for id in ids if (found := _head(store, id))]


def _is_retry_of(later: Head, earlier: Head) -> bool:
    """Ids alone don't tell, because that of a deleted Flow can be given to a new one."""
    is_linked = earlier.retried_by == later.id or earlier.created_at < later.created_at
    return later.retry_of == earlier.id and is_linked


def _head(store: Store, flow_id: str | None) -> Head | None:
    stored = store.load_flow(flow_key(flow_id)) if flow_id else None
    return stored.head if stored else None
