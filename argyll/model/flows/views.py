"""What users ask of Flows, and the parts of an answer that the engine reads too. Instants are Unix ms."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from argyll.model.flows.failures import Code
from argyll.model.flows.holds import HoldKind
from argyll.model.flows.state import FlowStatus
from argyll.model.values.json import JsonObject


class Phase(StrEnum):
    WAITING = "waiting"
    WORKING = "working"
    DONE = "done"
    SKIPPED = "skipped"
    NOT_RUN = "not_run"
    FAILED = "failed"
    IN_DOUBT = "in_doubt"
    UNDOING = "undoing"
    UNDONE = "undone"
    NOT_UNDONE = "not_undone"


class WaitKind(StrEnum):
    INPUT = "input"  # with `attribute`, `steps`, and `until` if it is optional
    AFTER = "after"  # with `steps`
    GOAL_SET = "goal_set"
    TURN = "turn"
    WORKER = "worker"
    RUNNER = "runner"
    RESPONSE = "response"  # with `until`
    CALLBACK = "callback"  # with `until`
    RETRY = "retry"  # with `until`
    FOLLOW = "follow"  # with `until`
    TIMER = "timer"  # with `until`
    SIGNAL = "signal"  # with `signal`, `key` and any `until`
    PAUSED = "paused"
    HEALTH = "health"
    SLOT = "slot"
    RATE = "rate"
    EXCLUSIVE = "exclusive"  # with `key` and `flow_id`
    ENCRYPTION_KEY = "encryption_key"
    CHILD = "child"  # with `flow_id`
    COMPENSATION = "compensation"  # with `steps`


class Wait(Struct, frozen=True):
    kind: WaitKind
    text: str  # completes "It waits for ..."
    attribute: str | None = None
    steps: tuple[str, ...] | None = None
    until: int | None = None
    flow_id: str | None = None
    signal: str | None = None
    key: str | None = None
    connection: str | None = None  # if that holds the work, and not the Step


WAIT_OF_HOLD = {
    HoldKind.PAUSED: Wait(WaitKind.PAUSED, "the step to be resumed"),
    HoldKind.HEALTH: Wait(WaitKind.HEALTH, "the service's health check to pass"),
    HoldKind.SLOT: Wait(WaitKind.SLOT, "a slot under the step's max_concurrency"),
    HoldKind.RUNNER: Wait(WaitKind.RUNNER, "a runner to take it"),
    HoldKind.THREAD: Wait(WaitKind.WORKER, "a free worker"),
}
"""For the holds of a Step. Those of a Connection name it."""


class Outcome(Struct, frozen=True):
    status: FlowStatus
    result: JsonObject | None = None
    error: str | None = None
    code: Code | None = None


class FlowQuery(Struct, frozen=True):
    id_prefix: str = ""
    tags: tuple[str, ...] = ()  # all of them
    statuses: tuple[FlowStatus, ...] = ()  # any of them
    limit: int = 100
    cursor: str | None = None
    goals: tuple[str, ...] = ()  # any of them
    failed_step: str | None = None
    since: int | None = None  # inclusive
    until: int | None = None
    attention: bool | None = None
    retried: bool | None = None
    codes: tuple[Code, ...] = ()  # any of them
    cancelled: bool | None = None
    overdue: bool | None = None
    outdated: bool | None = None
    outdated_step: str | None = None
    not_plans: tuple[str, ...] = ()  # by their hashes; never from the wire
    line_key: str | None = None
    failed_since: int | None = None  # inclusive
    http_status: int | None = None  # of its failure; 0 if that has none
    batch: str | None = None
    failed: bool | None = None  # from the moment of the failure, while it rolls back too
    search: str | None = None  # its id or a child's, a tag, or an indexed value


class FlowPage(Struct, frozen=True):
    flows: list[Any]  # each an answers.FlowSummary
    next_cursor: str | None  # None on the last page
