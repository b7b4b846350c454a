"""What a transition asks for besides its new state. All of it is committed together or not at all."""

from typing import NamedTuple

from msgspec import Struct

from argyll.model.calls import Call
from argyll.model.digests import digest
from argyll.model.events import Event
from argyll.model.feeds import Feed
from argyll.model.flows import Head
from argyll.model.messages import Letter
from argyll.model.steps import Step
from argyll.model.values import JsonObject


class Owed(NamedTuple):
    """A due row."""

    at: int
    pooled: bool  # it may take long, so a Celery task handles it and not the housekeeping threads
    hold: str | None = None


class Post(NamedTuple):
    flow_id: str
    name: str  # unique among all that the Flow ever receives
    letter: Letter


class NewFlow(NamedTuple):
    """A child or a retry, which its first transition will begin."""

    head: Head
    records: dict[str, object]


class Contribution(NamedTuple):
    feed: Feed
    step_id: str
    outputs: JsonObject


class Memo(NamedTuple):
    key: str
    expires_at: int
    outputs: JsonObject


class Slot(NamedTuple):
    step_id: str
    number: int
    cap: int


class Attempt(NamedTuple):
    """A claimed call, which the claimant must make or give back."""

    call: Call
    number: int
    claim: str
    claimed_at: int
    timeout: int


class Effects(Struct):
    events: list[Event] = []
    owed: dict[str, Owed | None] = {}  # None deletes the row
    posts: list[Post] = []
    new_flows: list[NewFlow] = []
    contributions: list[Contribution] = []
    memos: list[Memo] = []
    slots_taken: list[Slot] = []
    slots_freed: list[Slot] = []
    attempt: Attempt | None = None


RESUME = "resume"
"""The due row of a Flow that has more to decide."""


def health_hold(step: Step) -> str:
    """Named after the URL too, because a plan may hold an older one than the catalog."""
    return f"health/{step.id}/{digest(step.http and step.http.health)[:16]}"


def slot_hold(step_id: str, cap: int) -> str:
    return f"slot/{step_id}/{cap}"


def thread_hold(step_id: str) -> str:
    return f"thread/{step_id}"
