"""Figures about all Flows together. Instants are Unix milliseconds."""

from msgspec import Struct


class Period(Struct, frozen=True):
    """The root Flows that started from `since` and before `until`, by the status that lists give them."""

    since: int
    until: int
    active: int
    completed: int
    failed: int


class Queue(Struct, frozen=True):
    kind: str  # what it waits for, as `waiting_for` names it
    count: int
    since: int
    flows: list[str]  # a few of those that have waited longest
    step_id: str | None = None
    connection_id: str | None = None


class Overview(Struct, frozen=True):
    active: int
    attention: int
    waits: int
    periods: list[Period]
    queues: list[Queue]
    incomplete: bool  # some count stopped at its bound
