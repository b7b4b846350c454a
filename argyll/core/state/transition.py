"""One change to one Flow, as it is being decided."""

from collections.abc import Callable, Collection
from enum import IntEnum
from heapq import heapify, heappop, heappush
from itertools import count
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from argyll.core.state.flow import Flow
from argyll.core.state.graph import Graph
from argyll.core.state.masking import texts_of_flow
from argyll.model.audit import NOBODY
from argyll.model.calls.attempts import Shaped
from argyll.model.definitions.echoes import NO_SECRETS, Echoes
from argyll.model.definitions.feeds import FeedAddress
from argyll.model.definitions.plans import FlowRequest, Plan
from argyll.model.definitions.scripts import Site
from argyll.model.definitions.sensitive import NOTHING, Sensitive
from argyll.model.definitions.steps import Step
from argyll.model.events import Event, EventType
from argyll.model.flows.due import DueKey, DueKind, DueTime
from argyll.model.flows.effects import Effects, Post
from argyll.model.flows.failures import Failure
from argyll.model.flows.holds import Hold, Seat, Slot, Work
from argyll.model.flows.leases import Lease
from argyll.model.flows.messages import Letter
from argyll.model.flows.replanning import Changes, Replan
from argyll.model.flows.state import Item
from argyll.model.operations.policy import Policy
from argyll.model.values.json import Json, JsonObject, Missing
from argyll.model.waiting.signals import Address, Content, Pending, SignalStatus


class Revision(NamedTuple):
    """What a replan makes of one Flow."""

    graph: Graph  # the Flow's own, if nothing changes
    changes: Changes = Changes()
    problems: tuple[str, ...] = ()
    gains: bool = False  # its Feeds, sensitive names or inputs change, which `changes` does not tell


class World(Protocol):
    """All that the rules know beyond the Flow itself."""

    now: int
    policy: Policy
    can_encrypt: bool

    def evaluate(self, site: Site, values: JsonObject) -> Json | Missing:
        """Raises ScriptError."""

    def out_of_time(self) -> bool:
        """Whether this transition should commit what it has, and leave the rest to another."""

    def expect_long_work(self) -> None:
        """The rule that follows can't stop half-way. If others wait behind this transition, it raises."""

    def feed_values(self, addresses: Collection[FeedAddress]) -> dict[FeedAddress, Json]: ...

    def recall(self, memo_key: str) -> JsonObject | None: ...

    def current(self, step: Step) -> Step:
        """The catalog's definition, whose max_concurrency holds for every Flow. If it is gone, this one."""

    def admit(self, work: Work) -> Hold | list[Slot | Seat]:
        """The hold that keeps the work back. If there is none, the slots and any seat that it must take."""

    def is_heard(self, lease: int) -> bool:
        """Whether a runner has held it within its heartbeat."""

    def could_hear(self, sent_at: int, heartbeat: int) -> bool:
        """Whether web has been up since an attempt was sent, and for a whole heartbeat since any outage."""

    def is_paused(self, step_id: str) -> bool: ...

    def pending(self, address: Address) -> Pending:
        """Has every signal that was accepted before now, and whoever sends a later one sees these waits."""

    def signal_content(self, signal_id: str) -> Content: ...

    def signal_status(self, signal_id: str) -> SignalStatus | None: ...

    def first_in_queues(self, keys: tuple[str, ...]) -> dict[str, str]:
        """The id of the first Flow in the queue of each of these exclusive keys that has one."""

    def peek(self, flow_id: str) -> Flow | None:
        """Another Flow, to be read and never changed."""

    def has_letter(self, flow_id: str, key: DueKey) -> bool: ...

    def existing(self, flow_ids: Collection[str]) -> set[str]: ...

    def plan_to_start(self, request: FlowRequest, sensitive: Sensitive = NOTHING) -> Plan:
        """From today's catalog. Raises a Refusal if such a Flow can't start."""

    def revise(self, flow: Flow, request: Replan) -> Revision:
        """By today's catalog. Its plan is stored, unless it has problems."""


class Rule(IntEnum):
    """What may need another look. The lower number always goes first, and the numbers are stored."""

    REVIEW = 10  # has a Step's work come to an end?
    EXAMINE = 20  # is an input met?
    DECIDE = 30  # is a Step ready?
    PRUNE = 40
    JUDGE = 50  # has the goal set succeeded or failed?
    CARRY = 60
    START = 70
    RUN = 80
    TALLY = 90
    UNDO = 100


class Transition:
    """A rule never calls another Step's. It puts that on the agenda, so a long chain needs no deep stack."""

    def __init__(self, flow: Flow, world: World, claim: str | None = None, room: int = 1) -> None:
        self.flow = flow
        self.head = flow.head
        self.graph = flow.graph
        self.world = world
        self.now = max(world.now, flow.head.updated_at)
        self.claim = claim  # given by a worker that is free to make calls
        self._room = room  # how many calls
        self.for_runners = False  # the claim is for runners, and so begins no other work
        self.effects = Effects()
        self.actor = NOBODY  # whom the events name. A signal's sender does, from when it is taken
        self.must_commit = False  # before any more Steps start
        self.secrets = NO_SECRETS  # those of the call whose answer is being read
        self.claimable: list[Item] = []
        self.shaped: dict[str, Shaped | None] = {}  # by token, for the calls that have been prepared
        self.leases: dict[str, Lease] = {}  # by token, for the attempts that it hands to runners
        self.is_taken: dict[str, bool] = {}  # by the ids of detached Flows that have been looked up
        self.failures: dict[int, Failure] = {}  # by the places of the events that tell of them
        self._agenda: list[tuple[Rule, int, str, str]] = []
        self._listed: set[tuple[Rule, str, str]] = set()
        self._posted: set[tuple[str, str]] = set()
        self._numbers = count()
        self._echoes: Echoes | None = None
        self._masked: dict[str, str] = {}
        for rule, step_id, name in flow.head.agenda:
            self.add(Rule(rule), step_id, name)

    @property
    def may_claim(self) -> bool:
        return self.claim is not None and len(self.effects.attempts) < self._room

    def add(self, rule: Rule, step_id: str, name: str = "") -> None:
        if (rule, step_id, name) not in self._listed:
            self._listed.add((rule, step_id, name))
            heappush(self._agenda, (rule, next(self._numbers), step_id, name))

    @property
    def next_rule(self) -> Rule | None:
        return self._agenda[0][0] if self._agenda else None

    def take(self) -> tuple[Rule, str, str]:
        rule, _, step_id, name = heappop(self._agenda)
        self._listed.remove((rule, step_id, name))
        return rule, step_id, name

    def switch_to(self, graph: Graph, is_void: Callable[[Rule, str], bool]) -> None:
        """Goes on with another plan, and without the part of the agenda that is void under it."""
        self.effects.left_plan = self.head.plan
        self.flow.switch_to(graph)
        self.graph = graph
        self._agenda = [entry for entry in self._agenda if not is_void(entry[0], entry[2])]
        self._listed = {(rule, step_id, name) for rule, _, step_id, name in self._agenda}
        heapify(self._agenda)

    def left_over(self) -> tuple[tuple[int, str, str], ...]:
        return tuple((int(rule), step_id, name) for rule, _, step_id, name in sorted(self._agenda))

    def masked(self, error: str) -> str:
        """Without the Flow's sensitive texts. They are gathered only now, since that reads many records."""
        if self.flow.is_sensitive and error not in self._masked:
            if not self._echoes:
                items = [each for each in self.flow.touched() if isinstance(each, Item)]
                self._echoes = Echoes(texts_of_flow(self.flow, items))
            self._masked[error] = self._echoes.masked(error)
        return self._masked.get(error, error)

    def masked_failure(self, failure: Failure) -> Failure:
        """The ids of its Steps stay, since Flows are found by them."""
        return replace(failure, text=self.masked(failure.text))

    def gather_texts_again(self) -> None:
        """For `masked`, once the Flow may have gained sensitive values."""
        self._echoes, self._masked = None, {}

    def emit(self, type: EventType, **data: Json) -> None:
        self.effects.events.append(Event(type, data if self.actor is NOBODY else data | self.actor.data))

    def emit_for(self, item: Item, type: EventType, **data: Json) -> None:
        self.emit(type, step_id=item.step, token=item.token, **data)

    def emit_failure(self, type: EventType, failure: Failure, **data: Json) -> None:
        self.failures[len(self.effects.events)] = failure
        self.emit(type, **data, error=failure.error, code=failure.code.value)

    def owe(self, key: DueKey, owed: DueTime | None) -> None:
        self.effects.owed[key] = owed

    def post(self, flow_id: str, name: str, letter: Letter) -> None:
        """Several rules may have reason to send the same letter. The first is sent."""
        if (flow_id, name) not in self._posted:
            self._posted.add((flow_id, name))
            self.effects.posts.append(Post(flow_id, DueKey(DueKind.LETTER, name), letter))
