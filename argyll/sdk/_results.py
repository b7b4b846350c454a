"""The engine's answers. Definitions and users' values stay plain JSON."""

from datetime import datetime
from typing import Any, Literal, TypeAlias, TypeVar, cast

import msgspec
from msgspec import UNSET, field

from argyll.model.values.json import Json, JsonObject
from argyll.sdk._converters import converter
from argyll.sdk._errors import ArgyllError
from argyll.sdk._types import to_json

T = TypeVar("T")

FlowStatus: TypeAlias = Literal["active", "completed", "failed"]
HealthStatus: TypeAlias = Literal["healthy", "unhealthy", "unknown"]
Resolution: TypeAlias = Literal["undo", "undone", "stands"]


class Result(msgspec.Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True):
    def to_json(self) -> JsonObject:
        """Plain JSON, under the API's names."""
        plain: JsonObject = to_json(self)
        return plain


class Wire(Result, frozen=True):
    providers: list[str]
    consumers: list[str]


class PlannedFeed(Result, frozen=True):
    feed: JsonObject
    sources: list[str]


class Excluded(Result, frozen=True):
    missing: dict[str, list[str]]
    satisfied: dict[str, list[str]]
    blocked: dict[str, list[str]]


class Plan(Result, frozen=True):
    goals: JsonObject
    required: list[str]
    steps: dict[str, JsonObject]
    attributes: dict[str, Wire]
    children: dict[str, "Plan"]
    feeds: dict[str, PlannedFeed]
    excluded: Excluded


class Wait(Result, frozen=True):
    kind: str
    text: str
    attribute: str | None = None
    steps: list[str] = field(default_factory=list)
    until: datetime | None = None
    flow_id: str | None = None
    signal: str | None = None
    key: str | None = None
    connection: str | None = None


class WorkItem(Result, frozen=True):
    status: str
    retry_count: int
    started_at: datetime | None = None
    completed_at: datetime | None = None
    inputs: JsonObject | None = None
    outputs: JsonObject | None = None
    error: str | None = None
    next_retry_at: datetime | None = None
    child_flow_id: str | None = None
    waiting_for: list[Wait] = field(default_factory=list)
    in_doubt: bool = False
    carried_over: bool = False
    code: str | None = None


class Execution(Result, frozen=True):
    status: Literal["pending", "active", "completed", "failed", "skipped"]
    work_items: dict[str, WorkItem]
    started_at: datetime | None = None
    duration: int | None = None
    inputs: JsonObject | None = None
    outputs: JsonObject | None = None
    error: str | None = None
    unsatisfied: list[str] = field(default_factory=list)
    carried_over: bool = False
    waiting_for: list[Wait] = field(default_factory=list)
    code: str | None = None


class Candidate(Result, frozen=True):
    value: Json
    set_at: datetime
    step: str | None = None


class Attention(Result, frozen=True):
    """Work that a person must see to. `flow_id` is the root's, or a child's."""

    kind: str
    flow_id: str
    step_id: str
    token: str
    error: str | None = None


class Flow(Result, frozen=True):
    id: str
    status: FlowStatus
    created_at: datetime
    last_updated: datetime
    plan: Plan
    tags: list[str]
    metadata: dict[str, str]
    feeds: JsonObject
    attributes: dict[str, list[Candidate]]
    executions: dict[str, Execution]
    completed_at: datetime | None = None
    deactivated_at: datetime | None = None
    error: str | None = None
    result: JsonObject | None = None
    attention: list[Attention] = field(default_factory=list)
    retried_by: str | None = None
    priority: str = "normal"
    exclusive: list[str] = field(default_factory=list)
    code: str | None = None
    failed_step: str | None = None

    def result_as(self, kind: type[T]) -> T:
        """The result of a completed Flow as a Pydantic model, a dataclass or a TypedDict."""
        if self.result is None:
            why = f"{self.error} (code: {self.code})" if self.code else self.error or f"it is {self.status}"
            raise ArgyllError(f"flow {self.id!r} has no result: {why}")
        reader = converter(kind, "the type of a result")
        try:
            return cast(T, reader.read(self.result))
        except ValueError as error:
            raise ArgyllError(f"the result of flow {self.id!r} is no {kind.__name__}: {error}") from None


class FlowSummary(Result, frozen=True):
    id: str
    status: FlowStatus
    timestamp: datetime
    tags: list[str]
    error: str | None = None
    goals: list[str] = field(default_factory=list)
    failed_step: str | None = None
    retried_by: str | None = None
    attention: int = 0
    code: str | None = None


class FlowPage(Result, frozen=True):
    flows: list[FlowSummary]
    next_cursor: str | None = None


class Event(Result, frozen=True):
    sequence: int
    timestamp: datetime
    type: str
    aggregate_id: list[str]
    data: dict[str, Any]


class Resolved(Result, frozen=True):
    resolved: int
    folded: list[str] = field(default_factory=list)


class ApplyWarning(Result, frozen=True):
    id: str
    text: str


class Applied(Result, frozen=True):
    created: list[str]
    updated: list[str]
    unchanged: list[str]
    warnings: list[ApplyWarning] = field(default_factory=list)


class Catalog(Result, frozen=True):
    steps: dict[str, JsonObject]
    spaces: dict[str, JsonObject]
    feeds: dict[str, JsonObject]
    attributes: dict[str, Wire]
    last_updated: datetime


class FeedState(Result, frozen=True):
    id: str
    version: str
    value: Json = UNSET  # a keyed Feed has a value only for each key
    last_updated: datetime | None = None
    key: str | None = None


class FeedValue(Result, frozen=True):
    key: str
    value: Json
    last_updated: datetime


class SignalState(Result, frozen=True):
    id: str
    name: str
    key: str
    status: Literal["kept", "used", "expired"]
    accepted_at: datetime
    expires_at: datetime
    fail: str | None = None
    flow_id: str | None = None
    step_id: str | None = None


class OpenWait(Result, frozen=True):
    """A Work Item that waits for a signal."""

    flow_id: str
    step_id: str
    token: str
    signal: str
    key: str
    since: datetime
    inputs: JsonObject
    until: datetime | None = None


class StepHealth(Result, frozen=True):
    status: HealthStatus
    error: str | None = None
    paused: bool = False


class Node(Result, frozen=True):
    last_seen: datetime
    health: dict[str, StepHealth]


class HealthDetails(Result, frozen=True):
    postgres: bool
    redis: bool
    workers: int | None = None
    last_beat: datetime | None = None


class Health(Result, frozen=True):
    service: str
    status: HealthStatus
    details: HealthDetails
