"""What a runner and the engine say to each other. A lease names one attempt that a runner was handed."""

import re
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from argyll.model.audit import NOBODY, Actor
from argyll.model.calls.attempts import Action, Success
from argyll.model.events import Aggregate
from argyll.model.values.json import Json

LONGEST_WAIT_MS = 25_000  # platforms' routers cut a silent request at 30 s
MOST_PROGRESS_BYTES = 64 * 1024

_FORM = re.compile(
    r"([0-9a-f]{32})\.(\w{1,64})\.([icl])\.([1-9]\d{0,12})\.([1-9]\d{0,14})\.([0-9a-f]{6})\.([0-9a-f]{32})",
    re.ASCII,
)
_LONGEST = 200
_MOST_SLACK_MS = 1000


class Lease(NamedTuple):
    """It says all that is needed to find its item, and to judge a report after its attempt has ended."""

    flow: bytes
    token: str
    action: Action
    late: bool  # as in its Call
    heartbeat: int
    given_at: int
    salt: str  # tells it from another that was given for the item in the same millisecond
    proof: str = ""  # made of all the rest, with the Flow's secret

    @classmethod
    def parse(cls, text: str) -> "Lease | None":
        return _parse(text) if len(text) <= _LONGEST else None

    def __str__(self) -> str:
        return f"{self.terms}.{self.proof}"

    @property
    def terms(self) -> str:
        action = "i" if self.action is Action.INVOKE else "l" if self.late else "c"
        return f"{self.flow.hex()}.{self.token}.{action}.{self.heartbeat}.{self.given_at}.{self.salt}"

    @property
    def number(self) -> int:
        """What the store knows it by."""
        return int(self.proof[:15], 16)

    @property
    def needs_beats_from(self) -> int:
        """Until then it counts as heard, so work that is soon done costs no heartbeat."""
        return self.given_at + min(self.heartbeat // 10, _MOST_SLACK_MS)


@lru_cache(16_384)
def _parse(text: str) -> Lease | None:
    if not (found := _FORM.fullmatch(text)):
        return None
    flow, token, kind, heartbeat, given_at, salt, proof = found.groups()
    action = Action.INVOKE if kind == "i" else Action.COMPENSATE
    return Lease(bytes.fromhex(flow), token, action, kind == "l", int(heartbeat), int(given_at), salt, proof)


class Progress(Struct, frozen=True):
    """An attempt goes on, and may be silent for `within` milliseconds."""

    within: int = 0
    value: Json = None  # None leaves the checkpoint as it is


class BeatAnswer(NamedTuple):
    stop: bool  # the attempt has ended, or it is an invocation whose Flow has failed
    ended: bool  # another attempt may be running already


class Failed(Struct, frozen=True):
    text: str
    is_final: bool  # or it ends only the attempt
    in_doubt: bool = True  # of an attempt: it may have done the work


class NotBegun(Struct, frozen=True):
    reason: str | None  # why its runner released it. None if it never reached its runner


Word: TypeAlias = Success | Failed | NotBegun | Progress


class Reported(Struct, frozen=True):
    """A message to a Flow."""

    lease: Lease
    word: Word
    by: Actor = NOBODY  # since one transition may hear several runners


class Refused(NamedTuple):
    lease: str | None
    error: str


class Ask(Struct, frozen=True):
    """One request of a runner."""

    runner: str
    steps: frozenset[str] | None = None  # None leaves those that it listed before
    room: int = 0
    wait: int = 0
    holding: dict[str, Lease | None] = {}  # None for a text that is no lease
    reports: tuple[Reported | Refused, ...] = ()

    @property
    def shortest_heartbeat(self) -> int | None:
        return min((lease.heartbeat for lease in self.holding.values() if lease), default=None)


def names_nothing(lease: Lease | str) -> Refused:
    return Refused(str(lease), "this lease names no attempt of any Flow that the engine has")


# News for the requests that wait travels as notices about these.
WORK_OF_STEP = "work"  # its queue may have gained work or room
STOP_OF_RUNNER = "stop"  # it holds work that should stop
END_OF_RUNNER = "end"  # it takes no more work
NEWS_FOR_RUNNERS = (WORK_OF_STEP, STOP_OF_RUNNER, END_OF_RUNNER)


def work_of(step_id: str) -> Aggregate:
    return Aggregate(WORK_OF_STEP, step_id)
