"""A line of retries: a Flow, the Flows that it retries, and those that retry it."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias

from argyll.model.errors import Conflict
from argyll.model.flows.state import FlowStatus, Head
from argyll.model.values.digests import digest

Find: TypeAlias = Callable[[str], Head | None]


def check_has_failed(head: Head) -> None:
    if head.parent:
        raise Conflict(f"flow {head.id!r} is a child: retry its root instead")
    if head.status is not FlowStatus.FAILED:
        raise Conflict(f"flow {head.id!r} is {head.status}, and only a failed flow can be retried")


def key_of(head: Head) -> str:
    """What its retry takes as its `line_key`. An id would not do, since it can be used again."""
    return head.line_key or digest(head.id, head.created_at, head.seed)[:32]


def line_of(failed: Head, head_of: Find, newest_with_key: Find) -> list[Head]:
    """Some of its Flows, up to the last. Raises Conflict if a retry that leads there has been deleted.

    Retries that have a key are passed over. Those that 0.1 and 0.2 made have none, and are all read.
    """
    check_has_failed(first := failed)
    while first.retry_of and not first.line_key:
        if not ((earlier := head_of(first.retry_of)) and is_retry_of(first, earlier)):
            break
        first = earlier
    line = [first]
    while next_id := (last := line[-1]).retried_by:
        # Two Flows of a line may be retries of the same one.
        known = {id for head in line for id in (head.id, head.retry_of) if id}
        if not (later := head_of(next_id)) or later.retry_of not in known:
            raise Conflict(f"flow {last.id!r} has been retried as {next_id!r}, which no longer exists")
        line.append((later.retried_by and later.line_key and newest_with_key(later.line_key)) or later)
    return line


def is_in_line(head: Head, last: Head, head_of: Find, newest_with_key: Find) -> bool:
    if head.retried_by and not head.line_key:
        with suppress(Conflict):
            head = line_of(head, head_of, newest_with_key)[-1]
    return key_of(head) == key_of(last)


def is_retry_of(later: Head, earlier: Head) -> bool:
    """Ids alone don't tell, because that of a deleted Flow can be given to a new one."""
    is_linked = earlier.retried_by == later.id or earlier.created_at < later.created_at
    return later.retry_of == earlier.id and is_linked
