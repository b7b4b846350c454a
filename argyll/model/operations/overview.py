"""Figures about all Flows together. The API's answer is made from these, as `model/answers.py` describes."""

from datetime import datetime
from typing import Annotated

from msgspec import Struct


class Period(Struct, frozen=True):
    """The root Flows that started from `since` and before `until`, by the status that lists give them."""

    since: Annotated[int, datetime]
    until: Annotated[int, datetime]
    active: int
    completed: int
    failed: Annotated[int, "Without those that were cancelled"]
    cancelled: int


class Queue(Struct, frozen=True):
    kind: Annotated[str, "What it waits for: a kind of waiting_for, or connection"]
    count: Annotated[int, "Of Work Items; for exclusive keys, of Flows"]
    since: Annotated[int, datetime, "Since when the oldest has waited"]
    flows: Annotated[list[str], "Up to three of the Flows that have waited longest"]
    step_id: str | None = None
    connection_id: Annotated[str | None, "In place of step_id, for work that a Connection holds"] = None


class Overview(Struct, frozen=True):
    active: Annotated[int, "Root Flows that have not deactivated"]
    attention: Annotated[int, "Root Flows that need attention"]
    waits: Annotated[int, "Work Items that wait for a signal"]
    periods: Annotated[list[Period], "Root Flows by when they started, oldest first"]
    queues: Annotated[list[Queue], "Work that is due but has not begun, oldest first"]
    incomplete: Annotated[bool, "Whether a count stopped at its bound"]
