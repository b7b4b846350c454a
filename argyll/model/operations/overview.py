"""Figures about all Flows together. These are answers, as `model/answers.py` describes."""

from datetime import datetime
from typing import Annotated

from argyll.model.answers import Result
from argyll.model.flows.failures import Code


class Period(Result, frozen=True):
    """The root Flows that started from `since` and before `until`, by what has become of them."""

    since: datetime
    until: datetime
    active: int
    completed: int
    failed: Annotated[int, "With those that are rolling back, and without those that were cancelled"]
    cancelled: int


class Queue(Result, frozen=True):
    kind: Annotated[str, "What it waits for: a kind of waiting_for, or connection"]
    count: Annotated[int, "Of Work Items; for exclusive keys, of Flows"]
    since: Annotated[datetime, "Since when the oldest has waited"]
    flows: Annotated[list[str], "Up to three of the Flows that have waited longest"]
    step_id: str | None = None
    connection_id: Annotated[str | None, "In place of step_id, for work that a Connection holds"] = None


class RetryGroup(Result, frozen=True, kw_only=True):
    """The Work Items of one Step whose last attempts failed alike, and which are being tried again."""

    step_id: str
    action: Annotated[str, "invoke, or compensate"]
    http_status: int | None = None
    error: Annotated[str, "Of the item that began to fail last"]
    count: int
    since: Annotated[datetime, "When the oldest began to fail"]
    flows: Annotated[list[str], "Up to three of the Flows that have been retrying longest"]


class FailureGroup(Result, frozen=True, kw_only=True):
    """The root Flows that failed for one cause."""

    step_id: Annotated[str | None, "Of the root cause; in a sub-flow, the innermost"] = None
    code: Annotated[str, Code]
    http_status: int | None = None
    error: Annotated[str, "Of the latest"]
    count: int
    latest: Annotated[datetime, "When the latest failed"]


class Rollbacks(Result, frozen=True):
    count: Annotated[int, "Root Flows that have failed and have not deactivated"]
    since: Annotated[datetime, "When the oldest failed"]
    flows: Annotated[list[str], "Up to three of those that failed first"]


class Overview(Result, frozen=True, kw_only=True):
    active: Annotated[int, "Root Flows that have not deactivated"]
    attention: Annotated[int, "Root Flows that need attention"]
    waits: Annotated[int, "Work Items that wait for a signal"]
    overdue: Annotated[int, "Root Flows that are past their warn_after"]
    failed: Annotated[int, "Root Flows that failed during the periods, and were not cancelled or retried"]
    failures: Annotated[list[FailureGroup], "Those Flows by cause, the commonest first"]
    retrying: Annotated[list[RetryGroup], "The commonest first"]
    rollbacks: Annotated[Rollbacks | None, "Absent if none is under way"] = None
    periods: Annotated[list[Period], "Root Flows by when they started, oldest first"]
    queues: Annotated[list[Queue], "Work that is due but has not begun, oldest first"]
    incomplete: Annotated[bool, "Whether a count stopped at its bound"]
