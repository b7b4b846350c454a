"""What the API answers. Each class is the one declaration of its fields.

The SDK returns these classes, and `schemas/answers.py` makes from them the schemas that write answers and
describe them in OpenAPI. A use case may return any object or dict that has the fields, with its instants in
Unix milliseconds. Nothing else of that object is shown.

A field with a default is left out while it has that default. Beside its type, `Annotated` may give it:

    a text              its description
    an enum             the values that it can have. Its type stays `str`, since a later engine may add some
    a Kind, GoalSets    that it is written as users send such a thing
    datetime            that this whole number is an instant, in a class that the SDK does not return
    From("name")        the name that it has in the use case's object
"""

from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

import msgspec
from msgspec import UNSET, field

from argyll.model.audit import AuditAction
from argyll.model.calls.attempts import Action
from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.steps import GoalSets
from argyll.model.flows.attention import AttentionKind, Remedy
from argyll.model.flows.batches import BatchAction
from argyll.model.flows.failures import Code
from argyll.model.flows.state import ItemStatus
from argyll.model.flows.views import Phase, WaitKind
from argyll.model.values.json import Json, JsonObject, LongDecimal, dumps, loads
from argyll.model.waiting.priority import Priority


class From(NamedTuple):
    name: str


FlowStatus: TypeAlias = Literal["active", "completed", "failed"]
RoleName: TypeAlias = Literal["approver", "reader", "operator", "runner", "admin"]
HealthStatus: TypeAlias = Literal["healthy", "unhealthy", "unknown"]


class Result(msgspec.Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True):
    def to_json(self) -> JsonObject:
        """Plain JSON, under the API's names."""
        plain: JsonObject = loads(dumps(msgspec.to_builtins(self, builtin_types=[LongDecimal])))
        return plain


def filled(answer: type[Result], /, **fields: object) -> Any:
    """An answer as a use case gives it to the schemas, with the model's own values in its fields."""
    return answer(**fields)


# Plans


class Wire(Result, frozen=True):
    providers: list[str]
    consumers: list[str]


class PlannedFeed(Result, frozen=True):
    feed: Annotated[JsonObject, Kind.FEED]
    sources: Annotated[list[str], "The planned Steps that fold into it"]


class Excluded(Result, frozen=True):
    missing: Annotated[dict[str, list[str]], "Steps whose inputs nothing provides"]
    satisfied: Annotated[dict[str, list[str]], "Steps that the given values make needless"]
    blocked: Annotated[dict[str, list[str]], "Steps that need a given value to be absent"]


class Plan(Result, frozen=True):
    goals: Annotated[JsonObject, GoalSets]
    required: Annotated[list[str], "The inputs that a start must still give"]
    steps: dict[str, Annotated[JsonObject, Kind.STEP]]
    attributes: dict[str, Wire]
    children: Annotated[dict[str, "Plan"], "By flow Step"]
    detached: Annotated[dict[str, "Plan"], "By the Step that starts them, as its work or as reminders"]
    feeds: dict[str, PlannedFeed]
    excluded: Excluded


# Flows


class Wait(Result, frozen=True):
    kind: Annotated[str, WaitKind]
    text: Annotated[str, 'Completes "It waits for ..."']
    attribute: str | None = None
    steps: list[str] = field(default_factory=list)
    until: datetime | None = None
    flow_id: str | None = None
    signal: str | None = None
    key: str | None = None
    connection: str | None = None


class WorkItem(Result, frozen=True, kw_only=True):
    status: Annotated[str, ItemStatus]
    started_at: datetime | None = None
    completed_at: datetime | None = None
    inputs: Annotated[JsonObject | None, "Of a for_each Step, only the item's own elements"] = None
    outputs: JsonObject | None = None
    error: str | None = None
    code: Annotated[str | None, Code, "Why it failed"] = None
    retry_count: int
    next_retry_at: datetime | None = None
    max_retries: Annotated[int | None, "While it is being retried, if their number is limited"] = None
    gives_up_at: Annotated[datetime | None, "About when its retries end, if each fails at once"] = None
    next_reminder_at: datetime | None = None
    assignee: Annotated[str | None, "Of a wait: the name or group that alone may answer"] = None
    progress: Annotated[Json, "The last that an attempt reported"] = None
    child_flow_id: str | None = None
    in_doubt: Annotated[bool, "It failed, but its service may have done the work"] = False
    carried_over: Annotated[bool, "Its work was done by an earlier Flow"] = False
    waiting_for: list[Wait] = field(default_factory=list)


class Execution(Result, frozen=True, kw_only=True):
    status: Literal["pending", "active", "completed", "failed", "skipped"]
    phase: Annotated[str, Phase, "What became of it, its rollback included"]
    started_at: datetime | None = None
    duration: Annotated[int | None, "In milliseconds"] = None
    inputs: JsonObject | None = None
    outputs: JsonObject | None = None
    error: Annotated[str | None, "Why it failed, or was skipped"] = None
    code: Annotated[str | None, Code, "Why it failed"] = None
    unsatisfied: Annotated[list[str], "The inputs that could not be met"] = field(default_factory=list)
    carried_over: Annotated[bool, "Its outputs come from the Flow that this one retries"] = False
    work_items: Annotated[dict[str, WorkItem], "By receipt token"]
    waiting_for: list[Wait] = field(default_factory=list)


class Candidate(Result, frozen=True, kw_only=True):
    value: Json
    step: Annotated[str | None, "Absent for a value that the Flow was started with"] = None
    set_at: datetime


class LastCall(Result, frozen=True):
    """Of a Work Item."""

    action: Annotated[str, Action]
    call: Annotated[str, "As it is defined, with any placeholders"]
    key: Annotated[str, "Its idempotency key"]
    at: Annotated[datetime | None, "When that key was first sent"] = None


class Choice(Result, frozen=True):
    action: Annotated[str, Remedy]
    text: Annotated[str, "What it would do"]
    needs: Annotated[list[str], "Which of outputs, fresh_key and force"] = field(default_factory=list)


class Attention(Result, frozen=True):
    """Work that a person must see to. `flow_id` is the root's, or a child's."""

    kind: Annotated[str, AttentionKind]
    flow_id: str
    step_id: str
    token: str
    error: str
    trying_until: Annotated[datetime | None, "The engine keeps calling the compensation until then"] = None
    inputs: Annotated[JsonObject | None, "Of a for_each Step, only the item's own elements"] = None
    outputs: JsonObject | None = None
    sent: LastCall | None = None
    choices: Annotated[list[Choice], "The actions that resolve would take now"] = field(default_factory=list)


class Flow(Result, frozen=True, kw_only=True):
    id: str
    status: FlowStatus
    created_at: datetime
    last_updated: datetime
    completed_at: datetime | None = None
    deactivated_at: datetime | None = None
    error: str | None = None
    code: Annotated[str | None, Code, "Why it failed"] = None
    failed_step: Annotated[str | None, "The Step of the root cause"] = None
    failed_child: Annotated[str | None, "The child of that Step in which the root cause is"] = None
    result: JsonObject | None = None
    plan: Plan
    tags: list[str]
    exclusive: Annotated[list[str], "The keys that it holds or queues for"] = field(default_factory=list)
    priority: Annotated[str, Priority]
    tenant: str | None = None
    warn_after: Annotated[int | None, "In milliseconds from its start"] = None
    timeout: Annotated[int | None, "In milliseconds from its start"] = None
    overdue: Annotated[bool | None, "True from its warn_after until it deactivates"] = None
    metadata: dict[str, str]
    feeds: Annotated[JsonObject, "What it has read: each Feed's value, or for a keyed Feed its values by key"]
    attributes: dict[str, list[Candidate]]
    executions: dict[str, Execution]
    attention: Annotated[list[Attention], "Its own, and its children's"] = field(default_factory=list)
    retried_by: str | None = None


class FlowSummary(Result, frozen=True, kw_only=True):
    id: str
    status: Annotated[FlowStatus, "active until the Flow deactivates"]
    phase: Annotated[str, Phase, "working, done, undoing while it rolls back, or failed"]
    timestamp: Annotated[datetime, "When it started"]
    tags: list[str]
    error: str | None = None
    code: Annotated[str | None, Code, "Why it failed"] = None
    goals: Annotated[list[str], "Of all its goal sets"]
    failed_step: Annotated[str | None, "The Step of the root cause"] = None
    retried_by: str | None = None
    attention: Annotated[int, "How many entries need attention"]
    overdue: Annotated[bool | None, "True from its warn_after until it deactivates"] = None


class Resolved(Result, frozen=True):
    resolved: Annotated[int, "How many entries the action applied to"]
    folded: Annotated[list[str], "The Feeds that keep a contribution of it"] = field(default_factory=list)


class Replanned(Result, frozen=True):
    """The ids of Steps. One inside a flow Step is written FLOW_STEP/STEP."""

    changed: list[str]
    added: list[str]
    removed: list[str]
    kept: Annotated[list[str], "Their definitions differ today, and were not taken"]


class ReplanGroup(Result, frozen=True):
    """Flows whose replan has the same answer, or is refused for the same reason."""

    count: int
    flow_ids: Annotated[list[str], "A few of them"]
    answer: Replanned | None = None
    refusal: str | None = None


class Event(Result, frozen=True):
    sequence: Annotated[int, "From 0 within its aggregate, with no gap"]
    timestamp: Annotated[datetime, From("at")]
    type: str
    aggregate_id: Annotated[list[str], From("aggregate")]
    data: JsonObject


# Batches


class BatchPreview(Result, frozen=True):
    matched: int
    sample: list[FlowSummary]
    groups: list[ReplanGroup] = field(default_factory=list)


class BatchSummary(Result, frozen=True, kw_only=True):
    id: str
    action: Annotated[str, BatchAction]
    filter: Annotated[JsonObject | None, "Until one of its Flows is erased"] = None
    options: Annotated[JsonObject, "Without any inputs, note or reason"]
    rate: Annotated[float, "At most so many Flows a second"]
    actor: Annotated[str | None, "The name of the caller that started it"] = None
    on_behalf_of: str | None = None
    status: Literal["running", "stopped", "finished"]
    error: Annotated[str | None, "Why the engine stopped it, or what it waits for"] = None
    created_at: datetime
    ended_at: Annotated[datetime | None, "From then on its counts are final"] = None
    matched: int
    done: int
    refused: int


class BatchFlow(Result, frozen=True):
    flow_id: str
    status: Literal["pending", "done", "refused"]
    error: Annotated[str | None, "Why it was refused"] = None
    answer: Annotated[JsonObject | None, "What the action answered; for a retry, `retried_by`"] = None


class Outcomes(Result, frozen=True):
    """How the retries or undos that a batch began have gone since."""

    completed: int
    failed: int
    active: int


class Batch(BatchSummary, frozen=True, kw_only=True):
    refusals: Annotated[list[BatchFlow], "The first 100"]
    outcomes: Outcomes


# Signals


class SignalState(Result, frozen=True, kw_only=True):
    id: str
    name: str
    key: str
    fail: str | None = None
    status: Literal["kept", "used", "expired"]
    accepted_at: datetime
    expires_at: datetime
    flow_id: Annotated[str | None, "That used it"] = None
    step_id: str | None = None


class AskedValue(Result, frozen=True):
    name: str
    type: str
    required: Annotated[bool, "The Flow can't go on without it"] = False
    sensitive: bool = False


class OpenWait(Result, frozen=True, kw_only=True):
    """A Work Item that waits for a signal."""

    flow_id: str
    step_id: str
    token: str
    signal: str
    key: str
    since: datetime
    until: datetime | None = None
    inputs: JsonObject
    assignee: Annotated[str | None, "The name or group that alone may answer"] = None
    name: Annotated[str, "Its Step's"] = ""
    description: Annotated[str | None, "Its Step's"] = None
    require: Annotated[str | None, "The script that the answer must make true"] = None
    takes: Annotated[list[AskedValue] | None, "Absent if a mapping script may read any value"] = None


# Triggers


class TriggerFailure(Result, frozen=True):
    """A failed delivery or firing, which is kept to be replayed."""

    id: str
    at: datetime
    error: str
    flow_id: Annotated[str | None, "The Flow that a firing was about"] = None


class Replayed(Result, frozen=True):
    replayed: int
    failed: Annotated[int, "How many failed again, and are still kept"]


# The catalog and Feeds


class ApplyWarning(Result, frozen=True):
    """What is allowed, but may surprise."""

    id: Annotated[str, 'The definition, named like "step/charge"']
    text: str


class Applied(Result, frozen=True):
    created: Annotated[list[str], 'Named like "step/charge"']
    updated: list[str]
    unchanged: list[str]
    warnings: list[ApplyWarning] = field(default_factory=list)
    deleted: Annotated[list[str] | None, "With prune"] = None
    changes: Annotated[dict[str, list[str]] | None, "In a dry run: the fields that would change"] = None
    outdated: Annotated[dict[str, int] | None, "By changed Step: active Flows with another version"] = None


class Catalog(Result, frozen=True):
    steps: dict[str, Annotated[JsonObject, Kind.STEP]]
    spaces: dict[str, Annotated[JsonObject, Kind.SPACE]]
    feeds: dict[str, Annotated[JsonObject, Kind.FEED]]
    attributes: dict[str, Wire]
    last_updated: datetime
    owners: Annotated[dict[str, str] | None, 'By definition, named like "step/charge"'] = None


class ActionTiming(Result, frozen=True, kw_only=True):
    """In milliseconds. Jitter adds up to a tenth to each delay, and a Retry-After may lengthen it."""

    timeout: int
    heartbeat: int | None = None
    max_retries: Annotated[int, "-1 has no end"]
    retry_on: list[int] = field(default_factory=list)
    delays: Annotated[list[int], "Before each of the first eight retries"]
    longest_delay: int | None = None
    total_delay: Annotated[int | None, "Before all its retries, unless those are more than 1,000"] = None
    keeps_trying_for: Annotated[int | None, "From its first attempt, though its retries are spent"] = None


class StepTiming(Result, frozen=True):
    invoke: Annotated[ActionTiming | None, "Absent if the Step makes no calls"] = None
    compensate: ActionTiming | None = None


class FeedState(Result, frozen=True):
    id: str
    version: str
    key: str | None = None
    value: Annotated[Json, "Absent for a keyed Feed, unless a key was asked for"] = UNSET
    last_updated: Annotated[datetime | None, From("updated_at")] = None
    failed_at: Annotated[datetime | None, "When a fold last failed, or one into any of `failed_keys`"] = None
    failed_keys: Annotated[list[str], "Up to ten whose folds failed in the last week, latest first"] = field(
        default_factory=list
    )


class FeedValue(Result, frozen=True):
    key: str
    value: Json
    last_updated: Annotated[datetime, From("updated_at")]
    failed_at: Annotated[datetime | None, "When a fold into it last failed"] = None


# The audit log


class AuditEntry(Result, frozen=True, kw_only=True):
    at: datetime
    actor: Annotated[str, "The caller's name"]
    on_behalf_of: Annotated[str | None, "The caller's word for who asked"] = None
    action: Annotated[str, AuditAction]
    target: Annotated[str, 'Such as "flow/order-17" or "step/charge"']
    note: str | None = None


# The overview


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


# Health


class StepHealth(Result, frozen=True):
    status: HealthStatus
    error: str | None = None
    paused: bool = False


class Node(Result, frozen=True):
    last_seen: datetime
    health: Annotated[dict[str, StepHealth], "By Step"]


class LiveRunner(Result, frozen=True):
    id: str
    steps: list[str]
    holding: Annotated[int, "How many leases it last said that it is working on"]
    last_seen: datetime


class HealthDetails(Result, frozen=True):
    postgres: Annotated[bool, "Whether it takes writes"]
    redis: Annotated[bool, "Whether it takes writes"]
    workers: Annotated[int | None, "How many are reporting"] = None
    last_beat: Annotated[datetime | None, "When a worker last heard from beat"] = None


class Health(Result, frozen=True):
    service: str
    status: HealthStatus
    details: HealthDetails


class Access(Result, frozen=True):
    name: str
    role: RoleName
    groups: list[str]
    namespaces: Annotated[list[str], "Those that the caller may use"]
    also_approver: Annotated[bool | None, "True for a reader who may answer their own waits"] = None


class Token(Result, frozen=True):
    name: str
    role: RoleName
    groups: list[str]
    created_at: datetime
    expires_at: datetime | None = None
    last_used: Annotated[datetime | None, "To within a minute"] = None


class NewToken(Token, frozen=True, kw_only=True):
    token: Annotated[str, "Only this answer has it"]

    def __repr__(self) -> str:
        return f"NewToken(name={self.name!r}, ...)"
