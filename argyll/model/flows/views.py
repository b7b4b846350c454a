"""Flows as users see them. None stands for what has no value yet, and instants are Unix milliseconds."""

from enum import StrEnum

from msgspec import Struct

from argyll.model.definitions.plans import Plan
from argyll.model.flows.attention import Entry
from argyll.model.flows.failures import Code
from argyll.model.flows.holds import HoldKind
from argyll.model.flows.state import FlowStatus, ItemStatus, StepStatus
from argyll.model.values.json import Json, JsonObject
from argyll.model.waiting.priority import Priority


class WaitKind(StrEnum):
    INPUT = "input"  # with `attribute`, `steps`, and `until` if it is optional
    GOAL_SET = "goal_set"
    TURN = "turn"
    WORKER = "worker"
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
    HoldKind.THREAD: Wait(WaitKind.WORKER, "a free worker"),
}
"""For the holds of a Step. Those of a Connection name it."""


class ItemView(Struct, frozen=True):
    status: ItemStatus
    started_at: int | None
    completed_at: int | None
    inputs: JsonObject  # of a for_each Step, only the item's own elements
    outputs: JsonObject | None
    error: str | None
    code: Code | None
    retry_count: int
    next_retry_at: int | None
    child_flow_id: str | None
    in_doubt: bool | None
    carried_over: bool | None
    waiting_for: list[Wait] | None


class Execution(Struct, frozen=True):
    status: StepStatus
    started_at: int | None
    duration: int | None
    inputs: JsonObject | None
    outputs: JsonObject | None
    error: str | None
    code: Code | None
    unsatisfied: tuple[str, ...] | None
    carried_over: bool | None
    work_items: dict[str, ItemView]  # by token, in item order
    waiting_for: list[Wait] | None


class Candidate(Struct, frozen=True):
    value: Json  # None is JSON's null here
    step: str | None
    set_at: int


class FlowView(Struct, frozen=True):
    id: str
    status: FlowStatus
    created_at: int
    last_updated: int
    completed_at: int | None
    deactivated_at: int | None
    error: str | None
    code: Code | None
    failed_step: str | None
    result: JsonObject | None
    plan: Plan
    tags: tuple[str, ...]
    exclusive: tuple[str, ...] | None
    priority: Priority
    metadata: dict[str, str]
    feeds: JsonObject
    attributes: dict[str, list[Candidate]]
    executions: dict[str, Execution]
    attention: list[Entry] | None  # its own, and that of the Flows below it
    retried_by: str | None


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


class FlowSummary(Struct, frozen=True):
    id: str
    status: FlowStatus  # active until the Flow deactivates
    timestamp: int  # of its start
    tags: tuple[str, ...]
    error: str | None
    code: Code | None
    goals: tuple[str, ...]  # of all its goal sets
    failed_step: str | None
    retried_by: str | None
    attention: int


class FlowPage(Struct, frozen=True):
    flows: list[FlowSummary]
    next_cursor: str | None  # None on the last page
