"""The state of a Flow: a small head, and records that a transition reads only if it needs them.

What applies only for a time, or only to some Flows, is a struct of its own that exists only then. Instants
are Unix milliseconds by the database's clock. Field names and defaults are the stored form, so a released one
changes only together with `store/forms/upgrading.py`.
"""

from enum import Flag, StrEnum
from typing import Any

from msgspec import UNSET, Struct, UnsetType, field
from msgspec.structs import replace

from argyll.model.audit import NOBODY, Actor
from argyll.model.calls.attempts import Action, Follow
from argyll.model.calls.traces import OpenSpan, Trace
from argyll.model.definitions.steps import Step
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.due import Leased
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.holds import Hold
from argyll.model.values.json import Json, JsonObject
from argyll.model.waiting.priority import Priority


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
    _I.SUCCEEDED: {_I.COMPENSATE_PENDING, _I.COMPENSATED},
    _I.FAILED: {_I.COMPENSATE_PENDING, _I.COMPENSATED},  # work in doubt, or a late success
    _I.COMPENSATE_PENDING: {_I.COMPENSATING, _I.COMPENSATED, _I.COMPENSATE_FAILED, _I.SUCCEEDED, _I.FAILED},
    _I.COMPENSATING: {_I.COMPENSATE_PENDING, _I.COMPENSATED, _I.COMPENSATE_FAILED},
    _I.COMPENSATED: {_I.COMPENSATE_PENDING, _I.FAILED},  # a late success
    _I.COMPENSATE_FAILED: {_I.COMPENSATE_PENDING, _I.COMPENSATED},
}
UNSETTLED = frozenset({_I.PENDING, _I.ACTIVE, _I.NOT_COMPLETED})
BEING_UNDONE = frozenset({_I.COMPENSATE_PENDING, _I.COMPENSATING})
UNDER_WAY = frozenset({_I.ACTIVE, _I.COMPENSATING})
WAITING = frozenset({_I.PENDING, _I.NOT_COMPLETED, _I.COMPENSATE_PENDING})


# A Flow


class Stage(StrEnum):
    """How far a child Flow has come, in this order."""

    RUNNING = "running"
    ENDED = "ended"
    QUIET = "quiet"
    DEACTIVATED = "deactivated"

    @property
    def rank(self) -> int:
        return list(Stage).index(self)


class Remains(Flag):
    """What work has left in the world. The numbers are stored."""

    FINAL = 1  # final work that was done, or may have been
    IN_DOUBT = 2  # work with no compensation that may have been done, and of which the Flow has no result
    OPEN = 4  # such work, or work that a late success would make such
    LISTED = 8  # work that is listed as in doubt, kept or not undone
    UNDONE = 16  # a success that was undone, or that a person may yet undo after the engine failed to


NO_REMAINS = Remains(0)


class KeyState(StrEnum):
    """Where a Flow stands with its exclusive keys, which are a record."""

    NONE = "none"
    QUEUED = "queued"
    TAKEN = "taken"  # in a child: by its root


class Start(Struct, frozen=True, omit_defaults=True):
    """What a root Flow keeps of the request that started it. A child has what its detached Flows inherit."""

    fingerprint: str = ""  # that of a request with sensitive values is a record
    space_id: str | None = None
    tags: tuple[str, ...] = ()
    chain: tuple[str, ...] = ()  # the `events` Triggers that led to it, in order. None fires for it
    started_by: str | None = None  # the Flow that it is detached from
    warn_after: int | None = None
    timeout: int | None = None


class Parent(Struct, omit_defaults=True):
    """Whose child a Flow is, and what the two have told each other."""

    flow_id: str
    step_id: str
    token: str
    pass_number: int | None = None  # in the nearest loop above it
    afresh: bool = False  # the child has tokens from the one that it retries, but no results
    waits_stopped: str | None = None  # why the parent will wait for it no longer
    upholds: str | None = None  # a Step above whose final work was built on that of the child it retries
    has_earlier_final_work: bool = False  # a child that it retries did some, in a Step that its plan lacks
    released: bool = False  # the parent has no more to ask of it
    rolls_back: bool = False  # it was released with an order to undo its work
    awaits_listing: bool = False  # the parent has yet to hear that the child has listed its work in doubt
    reported: Stage = Stage.RUNNING
    undo_failure: Failure | None = None  # of the child's first compensation that failed for good


class Children(Struct, omit_defaults=True):
    live: int = 0  # not yet deactivated
    aborted: bool = False
    released: bool = False


class FlowEnd(Struct, omit_defaults=True):
    at: int
    failure: Failure | None = None  # None if it completed
    cancelled: bool = False  # a cancel has been accepted, so a repeat of it is too
    final_if_done: tuple[str, ...] = ()  # Goals, until it is known whether the cancel came too late
    deactivated_at: int | None = None


class Fallback(Struct, omit_defaults=True):
    """Why a set of Goals failed, while the next set waits for the work that served only earlier ones."""

    failure: Failure
    awaits: str = ""  # a Step with such work


class Head(Struct, omit_defaults=True):
    id: str
    plan: str  # its hash
    seed: str  # the secret behind receipt tokens and callback signatures
    created_at: int
    updated_at: int
    start: Start = Start()
    parent: Parent | None = None
    priority: Priority = Priority.NORMAL
    tenant: str | None = None
    trace: Trace | None = None
    keys: KeyState = KeyState.NONE
    key_ids: tuple[str, ...] = ()  # of the encryption keys that its records need
    found: bool = False  # it has the record `Found`, since more is sensitive in it than its plan says
    indexed: tuple[str, ...] = ()  # the tags that it has from indexed Attributes

    retry_of: str | None = None
    retried_by: str | None = None
    line_id: str | None = None  # in a retry and its children: the first Flow of the line
    line_key: str | None = None  # the same in each retry of a line, so that an index leads to the last
    shared_with: tuple[str, ...] = ()  # retries that were given its results, but not its entries

    begun: bool = False
    asked_by: Actor = NOBODY  # in a retry until it has begun, which a worker sees to
    warned: bool = False  # its `warn_after` has passed
    undo_waived: bool = False  # by a cancel of its root
    resolved_in: tuple[str, ...] = ()  # the `once` of each Resolve that had one
    goal_set: int = 0
    goals_done: int = 0  # of that set, from its first goal on
    goals_met: bool = False
    fallback: Fallback | None = None
    ended_steps: int = 0
    busy_steps: int = 0
    agenda: tuple[tuple[int, str, str], ...] = ()  # what a transition had no time for
    children: Children | None = None
    end: FlowEnd | None = None

    @property
    def root_id(self) -> str:
        """A child's id begins with its parent's and a colon, which no root's id has."""
        return self.id.partition(":")[0]

    @property
    def is_made_by_flow(self) -> bool:
        """Such a root is stored by that Flow's commit, with its labels and its place in the queues."""
        return bool(self.retry_of or self.start.started_by)

    @property
    def all_tags(self) -> tuple[str, ...]:
        return tuple(sorted({*self.start.tags, *self.indexed})) if self.indexed else self.start.tags

    @property
    def status(self) -> FlowStatus:
        if self.end is None:
            return FlowStatus.ACTIVE
        return FlowStatus.FAILED if self.end.failure else FlowStatus.COMPLETED

    @property
    def listed_status(self) -> FlowStatus:
        """Lists show a Flow as active until it deactivates."""
        return FlowStatus.ACTIVE if self.deactivated_at is None else self.status

    @property
    def deactivated_at(self) -> int | None:
        return self.end.deactivated_at if self.end else None

    @property
    def is_overdue(self) -> bool:
        return self.warned and self.deactivated_at is None

    @property
    def failure(self) -> Failure | None:
        return self.end.failure if self.end else None

    @property
    def error(self) -> str | None:
        return self.failure.error if self.failure else None

    @property
    def code(self) -> Code | None:
        return self.failure.code if self.failure else None

    @property
    def failed_steps(self) -> tuple[str, ...]:
        return self.failure.steps if self.failure else ()

    @property
    def waits_stopped(self) -> str | None:
        return self.parent.waits_stopped if self.parent else None


# A Step


class Intake(Struct, omit_defaults=True):
    """What a pending Step has made of one input's candidates."""

    seen: int = 0
    passed: list[int] = []
    met: bool | None = None  # None while undecided
    until: int | None = None  # when an optional input stops waiting


class Gathering(Struct, omit_defaults=True):
    """What a Step keeps track of while it is pending."""

    intakes: dict[str, Intake] = {}
    unwanted: int = 0  # a bit for each goal set that planned the Step and no longer needs it
    window: int | None = None  # when its due row for optional inputs falls due
    tested: int | None = None  # would-be items that the predicate has seen, once inputs are mapped
    accepted: list[int] = []


class ItemQueue(Struct, omit_defaults=True):
    """Lets a Step's items through in order, `parallelism` at a time."""

    admitted: int = 0
    under_way: int = 0  # of those admitted
    next: int = 0  # the first item that has not been looked at
    joined: int = 0  # how many have come back to queue for a turn
    served: int = 0  # of those


class StepWork(ItemQueue):
    """The queue of a Step's invocations, and the counts that spare a search through its items."""

    items: int = 0
    unsettled: int = 0
    standing: int = 0  # succeeded items whose compensation has not ended
    busy_children: int = 0  # that are not quiet, or have yet to list what they were told to
    output_bytes: int = 0
    kept_passes: int = 0  # how many of a loop's came before one with final work
    require_changed: bool = False  # by a replan, so some results may not have been judged by it


class StepUndo(ItemQueue):
    """The queue of a Step's compensations."""

    whole: bool = False  # whatever of the Step succeeds is undone
    kept: str | None = None  # why it is kept instead
    is_given_up: bool = False  # the Step was owed an undo, even if it has been kept since
    alone: int = 0  # items being undone that `standing` does not count


class Skip(StrEnum):
    """Why a Step was skipped, as users read it."""

    NO_MATCH = "required match did not match"
    REJECTED = "predicate returned false"
    NOT_NEEDED = "outputs not needed"
    FLOW_FAILED = "the flow failed"


class StepEnd(Struct, frozen=True, omit_defaults=True):
    at: int
    order: int  # among the Flow's ended Steps
    skip: Skip | None = None
    unsatisfied: tuple[str, ...] = ()
    cause: str | None = None  # the Step whose failure led to this end, which may be this one
    starved_by: str | None = None  # the Step whose failure may be why it was skipped, for `after`


class StepState(Struct, omit_defaults=True):
    status: StepStatus = StepStatus.PENDING
    gathering: Gathering | None = None
    started_at: int | None = None
    carried: bool = False  # over from the Flow that this one retries
    work: StepWork | None = None
    failure: Failure | None = None  # the first; an active Step fails with it when it is next reviewed
    tolerated: Failure | None = None  # of an item, for `after`: the first
    said_no: bool = False
    end: StepEnd | None = None
    undo: StepUndo | None = None
    busy: bool = False
    blocking: bool = False  # it, or a Step downstream, must come to rest before those upstream are undone
    blockers: int = 0  # its direct consumers that are blocking
    final: bool = False  # because a cancel came too late
    upholds: str | None = None  # a Step downstream whose final work was done, or may have been
    lists_doubt: bool = False  # its work in doubt needs attention, although it has no compensation

    @property
    def items(self) -> int:
        return self.work.items if self.work else 0

    @property
    def must_undo(self) -> bool:
        return self.undo is not None and self.undo.whole

    @property
    def kept(self) -> str | None:
        return self.undo.kept if self.undo else None

    @property
    def cause(self) -> str | None:
        return self.end.cause if self.end else None

    def intake(self, name: str) -> Intake | None:
        return self.gathering.intakes.get(name) if self.gathering else None

    def gather(self) -> Gathering:
        self.gathering = self.gathering or Gathering()
        return self.gathering


# A Work Item


class Turn(StrEnum):
    """Where a Work Item stands towards its Step's parallelism."""

    NONE = "none"
    QUEUED = "queued"
    ADMITTED = "admitted"
    UNDER_WAY = "under_way"  # during an attempt, and between follows


HAS_TURN = frozenset({Turn.ADMITTED, Turn.UNDER_WAY})


class Doubt(StrEnum):
    """Whether the service may have acted although no answer said so."""

    NONE = "none"
    OPEN = "open"
    ENDED = "ended"  # by an answer, but an earlier attempt may yet report a success


class Released(Struct, frozen=True, omit_defaults=True):
    """Runners have given an item back, and none has begun it since."""

    reason: str  # of the last
    since: int
    not_to: dict[str, int] = {}  # by runner: until when it is not offered the item


class ActionState(Struct, omit_defaults=True):
    """An item's invocation or its compensation, over all of its attempts."""

    sent: bool = False  # by this Flow
    retries: int = 0
    failing_since: int | None = None  # when the first of those retries was scheduled
    failure: Failure | None = None  # of its last attempt, or the one with which it ended
    doubt: Doubt = Doubt.NONE
    unanswered: bool = False  # it, or an earlier Flow's, failed without a last word from the service
    follow: Follow | None = None  # the last one asked for; a failed item keeps it for a retry of its Flow
    first_sent_at: int | None = None  # of its key; for an invocation, only if an earlier Flow sent that
    token_refused_at: int | None = None  # when the call was sent that it repeats because of a 401
    progress: Json = None  # the last that an attempt reported, and so the next one's checkpoint
    progress_told_at: int = 0  # by an event
    released: Released | None = None
    may_call_back: bool = False  # it was sent as async, by a definition that a replan has replaced

    @property
    def in_doubt(self) -> bool:
        return self.doubt is Doubt.OPEN


class UndoOf(StrEnum):
    """What an item's compensation undoes, which decides what it sends."""

    SUCCESS = "success"
    DOUBT = "doubt"  # it has no outputs to send
    LATE_SUCCESS = "late_success"  # reported after the doubt was undone, so it needs another key


class Compensation(ActionState):
    of: UndoOf = UndoOf.SUCCESS
    alone: bool = False  # whether or not its Step must be undone
    definition: Step | None = None  # a later one than the plan's, which a person had it undone with
    fresh_key: int = 0  # the number of the one that it uses, if a person asked for one
    trying_until: int | None = None  # its retries are spent and it is listed, so nothing waits for it
    fold_held: bool = False  # its Flow deactivated while it was being tried, and has not folded the work

    def change_key(self, fresh_key: int) -> None:
        self.fresh_key, self.first_sent_at, self.follow = fresh_key, None, None


class Beating(Struct, omit_defaults=True):
    """Of an attempt whose service beats by callback. Its due row is the earlier of its two deadlines."""

    sent_at: int
    silent_at: int | None = None  # None until a task's first beat


class Reminding(Struct, frozen=True):
    """Of a wait whose due row is for a reminder."""

    until: int | None  # when its own time runs out


class OpenAttempt(Struct, omit_defaults=True):
    """The attempt under way, and what it holds."""

    claim: str | None = None  # of the worker that makes its call
    slot: int | None = None
    connection_slot: int | None = None
    due_since: int | None = None  # its place in its Connection's queue, should the claim be given back
    span: OpenSpan | None = None
    abandoned: bool = False  # its answer must not be followed
    extended: int = 0  # by how many milliseconds its service has put off its deadline
    beating: Beating | None = None
    runner: str | None = None
    lease: Leased | None = None
    reminding: Reminding | None = None
    definition: Step | None = None  # by which it was made, if a replan has brought another since


class Scheduled(Struct, frozen=True, omit_defaults=True):
    """An item's due row: for its next attempt, or the deadline of the one under way."""

    at: int
    hold: Hold | None = None


class AwaitedSignal(Struct, omit_defaults=True):
    key: str
    refused: tuple[str, ...] = ()  # the ids of those that did not fit


class EarlierChild(Struct, frozen=True, omit_defaults=True):
    """A child of a failed Flow, which a child of its retry takes over from."""

    flow_id: str
    stands_for: str | None = None  # a digest of its inputs, or None if its results are out of date
    remains: Remains = NO_REMAINS
    delivered: bool = False  # it completed for a final Step, so its results hold whatever has changed
    folded: bool = False  # the flow Step's outputs were, with work that stands inside it
    went_on: bool = False  # it is a pass, and its loop went on or was exhausted
    signalled: JsonObject = {}  # the inputs that signals had given to that pass
    for_each: tuple[str, ...] | None = None  # that of the Step which started it


class Earlier(Struct, frozen=True, omit_defaults=True):
    """What an item of a retry has from the Flows before it."""

    inputs: JsonObject | None = None  # with which its token was used
    success: JsonObject | None = None  # reported to the Flow from which it has its token
    child: EarlierChild | None = None
    folded: bool = False
    undo_key_used: bool = False  # to undo its doubt, so the undo of a success needs another
    definition: Step | None = None  # by which its token was used, if the plan's reaches another provider
    for_each: tuple[str, ...] | None = None  # that of the Step which made its elements


_NOTHING_EARLIER = Earlier()


class Item(Struct, omit_defaults=True):
    token: str
    step: str
    place: int = 0
    elements: JsonObject = {}  # its share of the for_each inputs, or a pass's own inputs
    feed_values: JsonObject = {}  # its inputs from Feeds that are keyed by its elements

    status: ItemStatus = ItemStatus.PENDING
    started_at: int | None = None
    completed_at: int | None = None
    outputs: JsonObject | None = None
    unmapped: bool = False  # some are lacking because their mapping raised, and the answer is not kept
    unusable: bool = False  # its work was done, but its outputs failed its Step, or its `require`
    went_on: bool = False  # it is a pass that did not end its loop, so its outputs are not its Step's
    signals_before: tuple[str, ...] = ()  # of a pass: those sent before it, but in its first millisecond
    invocation: ActionState = field(default_factory=ActionState)
    compensation: Compensation | None = None  # from when it must be undone

    turn: Turn = Turn.NONE
    due: Scheduled | None = None
    attempt: OpenAttempt | None = None
    signal: AwaitedSignal | None = None
    late_signals: dict[
        str, bool
    ] = {}  # by id, of a wait that has failed. False once a person has dismissed it
    child: Stage | None = None
    remains: Remains = NO_REMAINS  # of its child's work, once that is quiet
    awaits_listing: bool = False  # its child has been told to list its work in doubt
    undone_inside: bool = False  # work that its child had left standing has been undone since

    attention: AttentionKind | None = None
    fresh_keys: int = 0  # how many its compensations have had, in any Flow of its line
    stands: bool = False  # a person has accepted its work
    said_undone: bool = False  # by a person, before its late success. They may have undone it, or been wrong
    earlier: Earlier = _NOTHING_EARLIER
    handed_to: str | None = None  # the retry that was given its token

    @property
    def action(self) -> Action:
        """What its current or next attempt does."""
        return Action.COMPENSATE if self.status in BEING_UNDONE else Action.INVOKE

    @property
    def current(self) -> ActionState:
        """The state of that action."""
        return self.undo if self.status in BEING_UNDONE else self.invocation

    @property
    def undo(self) -> Compensation:
        """For where its status says that it has one."""
        assert self.compensation
        return self.compensation

    @property
    def undo_of(self) -> UndoOf | None:
        return self.compensation.of if self.compensation else None

    @property
    def trying_until(self) -> int | None:
        return self.compensation.trying_until if self.compensation else None

    @property
    def claim(self) -> str | None:
        return self.attempt.claim if self.attempt else None

    @property
    def due_at(self) -> int | None:
        return self.due.at if self.due else None

    @property
    def failure(self) -> Failure | None:
        """The latest, of either action."""
        return (self.compensation and self.compensation.failure) or self.invocation.failure

    @property
    def error(self) -> str | None:
        return self.failure.error if self.failure else None

    @property
    def has_failed(self) -> bool:
        """Its invocation failed, whatever has become of it since."""
        return self.invocation.failure is not None and self.status not in UNSETTLED

    @property
    def succeeded_after_doubt(self) -> bool:
        """Its last compensation had no outputs, and so does not cover the success that came since."""
        return self.undo_of is UndoOf.DOUBT and self.outputs is not None

    @property
    def is_following(self) -> bool:
        """Its current or next attempt is a follow."""
        return self.current.follow is not None and (self.status in UNSETTLED or self.status in BEING_UNDONE)

    @property
    def is_between_follows(self) -> bool:
        return self.turn is Turn.UNDER_WAY and self.status in WAITING

    def move(self, status: ItemStatus) -> None:
        assert status in ITEM_MOVES[self.status], f"a Work Item cannot go from {self.status} to {status}"
        self.status = status

    def change_earlier(self, **changes: Any) -> None:
        """Only the default itself is left out of the stored form."""
        earlier = replace(self.earlier, **changes)
        self.earlier = _NOTHING_EARLIER if earlier == _NOTHING_EARLIER else earlier


# Other records


class Supply(Struct, frozen=True):
    """The planned providers of an Attribute: those that supplied it, in order, and how many have ended."""

    steps: tuple[str, ...] = ()
    ended: int = 0


class Kept(Struct, frozen=True):
    """The whole result of a Step."""

    inputs: JsonObject
    outputs: JsonObject
    items: tuple[str, ...] = ()  # the leftovers whose work it is; any others are from Flows before that
    met: str | UnsetType = UNSET  # a digest of the `require` that it met
    for_each: tuple[str, ...] | UnsetType = UNSET  # by which it was made, if its Step has another now


class CarryOver(Struct, omit_defaults=True):
    """What a retry has from one Step of the failed Flow."""

    kept: Kept | None = None
    tokens: dict[str, list[str]] = {}  # of unanswered items, by a digest of their inputs
    children: dict[str, list[EarlierChild]] = {}  # by a digest of their items' for_each elements
    handed_to: str | None = None  # the next retry, which got the unused tokens
    leftovers: list[str] = []  # the tokens of items that it took over, until the Step has a place for them
    final: bool = False  # a cancel came too late for it
    upheld_by: list[str] = []  # the Steps whose final work was built on it, which today's plan may lack
    elements: list[str] = []  # a digest of each earlier item's for_each elements, in order
    uncounted: int = 0  # the passes that a loop's `max` leaves out, since it was exhausted after them
