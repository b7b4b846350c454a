"""A line of retries: a Flow, the Flows that it retries, and those that retry it."""

from collections.abc import Callable

from argyll.model.errors import Conflict
from argyll.model.flows.state import FlowStatus, Head


def check_has_failed(head: Head) -> None:
    if head.parent:
        raise Conflict(f"flow {head.id!r} is a child: retry its root instead")
    if head.status is not FlowStatus.FAILED:
        raise Conflict(f"flow {head.id!r} is {head.status}, and only a failed flow can be retried")


def line_of(failed: Head, head_of: Callable[[str], Head | None]) -> list[Head]:
    """Oldest first. Raises Conflict if a retry in it has been deleted."""
    check_has_failed(first := failed)
    while first.retry_of and (earlier := head_of(first.retry_of)) and _is_retry_of(first, earlier):
        first = earlier
    line = [first]
    while next_id := (last := line[-1]).retried_by:
        # Two Flows of a line may be retries of the same one.
        known = {id for head in line for id in (head.id, head.retry_of) if id}
        if not (later := head_of(next_id)) or later.retry_of not in known:
            raise Conflict(f"flow {last.id!r} has been retried as {next_id!r}, which no longer exists")
        line.append(later)
    return line


def _is_retry_of(later: Head, earlier: Head) -> bool:
    """Ids alone don't tell, because that of a deleted Flow can be given to a new one."""
    is_linked = earlier.retried_by == later.id or earlier.created_at < later.created_at
    return later.retry_of == earlier.id and is_linked
