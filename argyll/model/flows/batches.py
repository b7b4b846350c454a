"""A batch: one action on each Flow of a fixed list, which the workers carry out."""

from enum import StrEnum
from typing import Any, NamedTuple

from msgspec import Struct

from argyll.model.audit import Actor
from argyll.model.flows.state import FlowStatus
from argyll.model.flows.views import FlowQuery
from argyll.model.values.json import JsonObject

MOST_FLOWS = 100_000
USUAL_RATE = 10
LEAST_RATE = 0.001


class BatchAction(StrEnum):
    RETRY = "retry"
    CANCEL = "cancel"
    RESOLVE = "resolve"
    REPLAN = "replan"
    ERASE = "erase"


class BatchStatus(StrEnum):
    RUNNING = "running"
    STOPPED = "stopped"
    FINISHED = "finished"


class Fit(NamedTuple):
    """The filters that an action adds to those given."""

    filters: dict[str, Any]
    why: str

    def contradicts(self, given: dict[str, Any]) -> bool:
        return any(
            not set(value) <= set(given[name]) if isinstance(value, tuple) else value != given[name]
            for name, value in self.filters.items()
            if given.get(name) not in (None, ())
        )


FITS = {
    BatchAction.RETRY: Fit(
        {"statuses": (FlowStatus.FAILED,), "retried": False},
        "only failed Flows that have no retry yet are retried",
    ),
    BatchAction.CANCEL: Fit({"statuses": (FlowStatus.ACTIVE,)}, "only active Flows are cancelled"),
    BatchAction.RESOLVE: Fit({"attention": True}, "only Flows that need attention are resolved"),
    BatchAction.REPLAN: Fit({"statuses": (FlowStatus.ACTIVE,)}, "only active Flows are replanned"),
    BatchAction.ERASE: Fit({}, ""),
}


class BatchRequest(NamedTuple):
    id: str
    action: BatchAction
    query: FlowQuery
    filter: JsonObject  # the query as it was sent
    options: JsonObject  # as they were sent
    rate: float = USUAL_RATE
    expect: int | None = None
    dry_run: bool = False
    sample: int = 10


class Batch(Struct, frozen=True, omit_defaults=True):
    """A stored form. Its Flows are dealt with one at a time, in the order of their places."""

    id: str
    action: BatchAction
    options: JsonObject  # only those that hold none of a user's values
    rate: float
    by: Actor
    seed: str  # fixes the ids of its retries and of its entries in the audit log
    created_at: int
    matched: int
    filter: JsonObject | None = None  # until one of its Flows is erased
    token_made_at: int | None = None  # if its caller's token is one that can be revoked
    version: int = 0
    status: BatchStatus = BatchStatus.RUNNING
    done: int = 0
    refused: int = 0
    in_hand: bool = False  # a worker has taken the next Flow, and has yet to say what came of it
    due_at: int | None = None  # when a worker may take the next Flow, or take it over
    ended_at: int | None = None
    error: str | None = None  # why the engine stopped it, or what it waits for

    @property
    def next_place(self) -> int:
        return self.done + self.refused


class Progress(StrEnum):
    PENDING = "pending"
    DONE = "done"
    REFUSED = "refused"


class BatchFlow(Struct, frozen=True):
    place: int  # from 0
    flow_id: str
    created_at: int  # tells it from a later Flow that has been given its id
    status: Progress = Progress.PENDING
    error: str | None = None  # until the Flow is erased
    answer: JsonObject | None = None
    retry_id: str | None = None
    # If it was to be undone: the tokens of its entries that the action was not about.
    other_entries: tuple[str, ...] | None = None


class Outcomes(NamedTuple):
    completed: int = 0
    failed: int = 0
    active: int = 0
