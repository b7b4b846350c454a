"""The state of a Flow: a small head, and records that a transition reads only if it needs them.

Instants are Unix milliseconds by the database's clock. Field names and defaults are the stored
form: add fields, with a default, but never change a stored name or a default.
"""

import re
from enum import StrEnum

from msgspec import Struct, field

from argyll.model.calls.attempts import Action, Follow
from argyll.model.calls.traces import OpenSpan, Trace
from argyll.model.definitions.steps import Step
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.failures import Failure, from_text
from argyll.model.flows.holds import Hold
from argyll.model.values.json import JsonObject
from argyll.model.waiting.priority import Priority

_BLAME = re.compile(r"step ([\w.+-]+) failed: ", re.ASCII)
BLAMES = re.compile(f"(?:{_BLAME.pattern})*", re.ASCII)


class FlowStatus(StrEnum):
    ACTIVE = "active"
    COMPLETED = "completed"
    FAILED = "failed"


class StepStatus(StrEnum):
    PENDING = "pending"
    ACTIVE = "active"
    COMPLETED = "completed"
    FAILED = "failed"
    SKIPPED = "skipped"


class ItemStatus(StrEnum):
    PENDING = "pending"
    ACTIVE = "active"
    NOT_COMPLETED = "not_completed"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    COMPENSATE_PENDING = "compensate_pending"
    COMPENSATING = "compensating"
    COMPENSATED = "compensated"
    COMPENSATE_FAILED = "compensate_failed"


_I = ItemStatus
ITEM_MOVES: dict[ItemStatus, set[ItemStatus]] = {
    _I.PENDING: {_I.ACTIVE, _I.SUCCEEDED, _I.FAILED},
    _I.ACTIVE: {_I.PENDING, _I.NOT_COMPLETED, _I.SUCCEEDED, _I.FAILED},
    _I.NOT_COMPLETED: {_I.ACTIVE, _I.SUCCEEDED, _I.FAILED},
    _I.SUCCEEDED: {_I.COMPENSATE_PENDING},
    _I.FAILED: {_I.COMPENSATE_PENDING, _I.COMPENSATED},  # work in doubt, or a late success
    _I.COMPENSATE_PENDING: {_I.COMPENSATING, _I.COMPENSATED, _I.COMPENSATE_FAILED},
    _I.COMPENSATING: {_I.COMPENSATE_PENDING, _I.COMPENSATED, _I.COMPENSATE_FAILED},
    _I.COMPENSATED: {_I.COMPENSATE_PENDING},  # a late success
    _I.COMPENSATE_FAILED: {_I.COMPENSATE_PENDING, _I.COMPENSATED},
}
UNSETTLED = frozenset({_I.PENDING, _I.ACTIVE, _I.NOT_COMPLETED})
BEING_UNDONE = frozenset({_I.COMPENSATE_PENDING, _I.COMPENSATING})
UNDER_WAY = frozenset({_I.ACTIVE, _I.COMPENSATING})
WAITING = frozenset({_I.PENDING, _I.NOT_COMPLETED, _I.COMPENSATE_PENDING})


class Turn(StrEnum):
    """Where a Work Item stands towards its Step's parallelism."""

    NONE = "none"
    IN_LINE = "in_line"
    ADMITTED = "admitted"


class Stage(StrEnum):
    """How far a child Flow has come, in this order."""

    RUNNING = "running"
    ENDED = "ended"
    QUIET = "quiet"
    DEACTIVATED = "deactivated"

    @property
    def rank(self) -> int:
        return list(Stage).index(self)


class UndoOf(StrEnum):
    """What an item's compensation undoes, which decides what it sends."""

    SUCCESS = "success"
    DOUBT = "doubt"  # it has no outputs to send
    LATE_SUCCESS = "late_success"  # reported after the doubt was undone, so it needs another key


class Parent(Struct, frozen=True):
    flow_id: str
    step_id: str
    token: str


class EarlierChild(Struct, frozen=True):
    """A child of a failed Flow, which a child of its retry takes over from."""

    flow_id: str
    stands_for: str | None = None  # a digest of its inputs, or None if its results are out of date


class Head(Struct, omit_defaults=True):
    id: str
    plan: str  # its hash
    seed: str  # the secret behind receipt tokens and callback signatures
    created_at: int
    updated_at: int
    fingerprint: str = ""
    space_id: str | None = None
    tags: tuple[str, ...] = ()
    exact: bool = False  # the fingerprint covers decimals, and none was rounded as the first release did
    parent: Parent | None = None
    retry_of: str | None = None
    afresh: bool = False  # a child that has tokens from that Flow, but no results
    begun: bool = False
    trace: Trace | None = None

    status: FlowStatus = FlowStatus.ACTIVE
    error: str | None = None
    cancelled: bool = False
    completed_at: int | None = None
    deactivated_at: int | None = None

    goal_set: int = 0
    goals_done: int = 0  # of that set, from its first goal on
    goals_met: bool = False
    ended_steps: int = 0
    busy_steps: int = 0
    agenda: tuple[tuple[int, str, str], ...] = ()  # what a transition had no time for

    live_children: int = 0  # not yet deactivated
    children_aborted: bool = False
    children_released: bool = False
    released: bool = False  # by its parent
    reported: Stage = Stage.RUNNING  # to its parent
    undo_error: str | None = None  # of the first compensation that failed for good

    retried_by: str | None = None
    triggered_by: str | None = None  # the `events` Trigger that started it, or the first Flow of its line
    indexed: tuple[str, ...] = ()  # the tags that it has from indexed Attributes
    line_id: str | None = None  # in a retry and its children: the first Flow of the line
    waits_stopped: str | None = None  # why a child's parent will wait for it no longer
    exclusive: bool = False  # it has exclusive keys, which are a record
    took_keys: bool = False  # or, in a child, its root did
    priority: Priority = Priority.NORMAL
    key_ids: tuple[str, ...] = ()  # of the encryption keys that its records need
    shared_with: tuple[str, ...] = ()  # retries that were given its results, but not its entries

    @property
    def root_id(self) -> str:
        """A child's id begins with its parent's and a colon, which no root's id has."""
        return self.id.partition(":")[0]

    @property
    def all_tags(self) -> tuple[str, ...]:
        return tuple(sorted({*self.tags, *self.indexed})) if self.indexed else self.tags

    @property
    def failure(self) -> Failure | None:
        return None if self.error is None else from_text(self.error)

    @property
    def failed_steps(self) -> tuple[str, ...]:
        return self.failure.steps if self.failure else ()

    @property
    def listed_status(self) -> FlowStatus:
        """Lists show a Flow as active until it deactivates."""
        return FlowStatus.ACTIVE if self.deactivated_at is None else self.status


class Intake(Struct, omit_defaults=True):
    """What a pending Step has made of one input's candidates."""

    seen: int = 0
    passed: list[int] = []
    met: bool | None = None  # None while undecided
    until: int | None = None  # when an optional input stops waiting


class ItemQueue(Struct, omit_defaults=True):
    """Lets a Step's items through in order, `parallelism` at a time."""

    admitted: int = 0
    under_way: int = 0  # of those admitted
    next: int = 0  # the first item that has not been looked at
    joined: int = 0  # how many have come back to wait in line for a turn
    served: int = 0  # of those


class StepState(Struct, omit_defaults=True):
    status: StepStatus = StepStatus.PENDING
    started_at: int | None = None
    ended_at: int | None = None
    order: int = 0  # among the Flow's ended Steps
    error: str | None = None
    unsatisfied: tuple[str, ...] = ()
    cause: str | None = None  # the Step whose failure led to this end
    carried: bool = False  # over from the Flow that this one retries

    intakes: dict[str, Intake] = {}
    unwanted: int = 0  # a bit for each goal set that planned the Step and no longer needs it
    window: int | None = None  # when its due row for optional inputs falls due
    tested: int | None = None  # would-be items that the predicate has seen, once inputs are mapped
    accepted: list[int] = []

    items: int = 0
    unsettled: int = 0
    busy_children: int = field(default=0, name="restless")  # children that are not quiet
    output_bytes: int = 0
    work: ItemQueue | None = None
    busy: bool = False

    must_undo: bool = field(default=False, name="doomed")  # whatever of it succeeds is undone
    standing: int = 0  # succeeded items whose compensation has not ended
    undone: int = 0
    undoing_alone: int = 0  # items being undone that `standing` does not count
    undo: ItemQueue | None = None
    blocking: bool = False  # it, or a Step downstream, must be undone before those upstream
    blockers: int = 0  # its direct consumers that are blocking


class Item(Struct, omit_defaults=True):
    token: str
    step: str
    place: int = 0
    elements: JsonObject = {}  # its share of the for_each inputs
    status: ItemStatus = ItemStatus.PENDING
    started_at: int | None = None
    completed_at: int | None = None
    outputs: JsonObject | None = None
    error: str | None = None

    turn: Turn = Turn.NONE
    due_at: int | None = None  # of its next attempt, or the deadline of the one under way
    retries: int = 0
    hold: Hold | None = None
    slot: int | None = None
    connection_slot: int | None = None
    claim: str | None = None  # names the attempt under way
    span: OpenSpan | None = None
    sent: bool = False
    undo_sent: bool = False

    unanswered: bool = False  # failed without a last word from its service
    handed_to: str | None = field(default=None, name="heir")  # the retry that was given its token
    early_success: JsonObject | None = None  # reported to the Flow from which it has its token
    child: Stage | None = None
    earlier_child: EarlierChild | None = field(default=None, name="forebear")

    # Whether the service may have acted although no answer said so. None until there is something to say.
    doubt: bool | None = None
    undo_doubt: bool | None = None

    failure: str | None = None  # the invocation's error, once `error` is about a compensation
    undo_of: UndoOf = UndoOf.SUCCESS
    undo_alone: bool = False  # whether or not its Step must be undone
    undo_definition: Step | None = None  # a later one than the plan's, which a person had it undone with
    attention: AttentionKind | None = None
    stands: bool = False  # a person has accepted its work
    earlier_inputs: JsonObject | None = None  # with which an earlier Flow used its token
    folded: bool = False  # by an earlier Flow
    feed_values: JsonObject = {}  # its inputs from Feeds that are keyed by its elements
    signal_key: str | None = None  # while it waits for a signal
    signals_refused: tuple[str, ...] = ()
    follow: Follow | None = None  # the last one asked for; a failed item keeps it for a retry of its Flow
    between_follows: bool = False
    due_since: int | None = None  # while claimed through a Connection: its place in that line
    token_refused_at: int | None = None  # when the call was sent that it repeats because of a 401
    abandoned: bool = False  # while a call was under way, whose answer must not be followed

    @property
    def has_failed(self) -> bool:
        """Its invocation failed, whatever has become of it since."""
        return self.status is ItemStatus.FAILED or self.failure is not None

    @property
    def succeeded_after_doubt(self) -> bool:
        """Its last compensation had no outputs, and so does not cover the success that came since."""
        return self.undo_of is UndoOf.DOUBT and self.outputs is not None

    @property
    def is_following(self) -> bool:
        """Its current or next attempt is a follow."""
        return self.follow is not None and self.status in UNSETTLED

    @property
    def action(self) -> Action:
        """What its current or next attempt does."""
        return Action.COMPENSATE if self.status in BEING_UNDONE else Action.INVOKE

    def move(self, status: ItemStatus) -> None:
        assert status in ITEM_MOVES[self.status], f"a Work Item cannot go from {self.status} to {status}"
        self.status = status


class Supply(Struct, frozen=True):
    """The planned providers of an Attribute: those that supplied it, in order, and how many have ended."""

    steps: tuple[str, ...] = ()
    ended: int = 0


class Kept(Struct, frozen=True):
    inputs: JsonObject
    outputs: JsonObject


class CarryOver(Struct, omit_defaults=True):
    """What a retry has from one Step of the failed Flow."""

    kept: Kept | None = None
    tokens: dict[str, list[str]] = {}  # of unanswered items, by a digest of their inputs
    children: dict[str, list[EarlierChild]] = {}  # by a digest of their items' for_each elements
    handed_to: str | None = field(default=None, name="heir")  # the next retry, which got the unused tokens
    leftovers: list[str] = []  # the tokens of items that it took over, until the Step has a place for them
    elements: list[str] = []  # a digest of each earlier item's for_each elements, in order
