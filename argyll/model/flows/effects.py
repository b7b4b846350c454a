"""What a transition asks for besides its new state. All of it is committed together or not at all."""

from typing import NamedTuple

from msgspec import Struct

from argyll.model.audit import Deed
from argyll.model.calls.attempts import Call, Result
from argyll.model.calls.traces import AttemptSpan
from argyll.model.definitions.feeds import Feed, FeedAddress
from argyll.model.definitions.steps import Step
from argyll.model.events import Aggregate, Event
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.due import DueKey, DueTime
from argyll.model.flows.holds import Place, Slot
from argyll.model.flows.labels import Label
from argyll.model.flows.leases import BeatAnswer, Lease, Reported
from argyll.model.flows.messages import Ended, Letter
from argyll.model.flows.replanning import Changes
from argyll.model.flows.state import Head
from argyll.model.values.json import JsonObject
from argyll.model.waiting.exclusive import KeyChange
from argyll.model.waiting.signals import EndedWait, OpenWait, SignalUse


class Post(NamedTuple):
    flow_id: str
    key: DueKey  # unique among all that the Flow ever receives
    letter: Letter


class NewFlow(NamedTuple):
    """A Flow that its first transition has yet to begin."""

    head: Head
    records: dict[str, object]
    queues: KeyChange | None = None  # how it joins those of its exclusive keys


class Contribution(NamedTuple):
    feed: Feed
    step_id: str
    outputs: JsonObject
    key: str = ""
    key_error: str | None = None  # why it has no key, though its Feed needs one
    places: tuple[int, ...] = ()  # of the Work Items that gave the outputs

    @property
    def address(self) -> FeedAddress:
        return self.feed.address(self.key)


class Memo(NamedTuple):
    key: str
    expires_at: int
    outputs: JsonObject


class Attempt(NamedTuple):
    """A claimed call, which the claimant must make or give back."""

    call: Call
    claim: str
    claimed_at: int
    timeout: int
    lease: Lease | None = None  # if a runner makes it
    step: Step | None = None  # likewise: as its Flow was planned with it

    @property
    def place(self) -> Place:
        return Place(self.claim, self.call.token)

    def ended(self, result: Result | None, sent_at: int = 0) -> Ended:
        """The message that reports on this attempt. With no result, it gives the claim back."""
        call = self.call
        return Ended(call.token, call.action, self.claim, result, sent_at, call.late, call.follow)


class Effects(Struct):
    events: list[Event] = []
    owed: dict[DueKey, DueTime | None] = {}  # None deletes the row
    posts: list[Post] = []
    new_flows: dict[str, NewFlow] = {}  # by id
    contributions: list[Contribution] = []
    memos: list[Memo] = []
    slots_taken: list[Slot] = []
    slots_freed: list[Slot] = []
    attention: dict[tuple[str, str], AttentionKind | None] = {}  # by Flow id and token; None ends the entry
    waits: dict[str, OpenWait | None] = {}  # by token; None closes the wait
    waits_ended: list[EndedWait] = []
    signals_used: list[SignalUse] = []
    labels: list[tuple[str, Label]] = []  # each with its Flow's id
    labels_ended: list[Label] = []  # of earlier commits
    exclusive: dict[str, KeyChange] = {}  # by Flow id
    left_plan: str | None = None  # the one that it was loaded with, if it is replanned or deactivates
    deeds: list[Deed] = []  # for the audit log

    # These are not stored. They are for the sender of the message, once the rest is committed.
    attempts: list[Attempt] = []
    spans: list[AttemptSpan] = []
    handed_over: dict[str, object] | None = None  # the answer to a HandOver
    replanned: Changes = Changes()  # the answer to a Replan
    to_beat: BeatAnswer | None = None  # if a callback brought progress
    heard: list[Reported] = []  # the reports whose attempts were under way
    unknown_leases: list[Lease] = []
    news: list[Aggregate] = []  # for the runners that wait

    def join_queues(self, *new_flows: NewFlow) -> None:
        self.exclusive.update((new.head.id, new.queues) for new in new_flows if new.queues)
