"""What each Flow has to decide, and which Flows go into the next round."""

from collections import Counter, OrderedDict
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import islice
from typing import NamedTuple, TypeAlias

from argyll.engine.transitions import Opened
from argyll.engine.worker.admission import Place
from argyll.model.flows.due import DueKey, Hint
from argyll.model.flows.messages import Ended, Renew

Report: TypeAlias = Ended | Renew
"""A worker's word on one of its own attempts. Unlike a hint, nothing else would bring it again."""

_MOST_MESSAGES = 64
_KEPT_MS = 2000  # a slower call dwarfs the cost of loading its Flow again, and there may be thousands


@dataclass(slots=True)
class Doubt:
    """A commit that claimed this work got no answer. The same claim finds out whether it was written."""

    claim: str
    keys: set[DueKey]


@dataclass(slots=True)
class Job:
    flow: bytes
    brought_by: str = ""  # the Step whose hint brought the Flow to this worker
    reports: list[Report] = field(default_factory=list)
    hints: dict[DueKey, Hint] = field(default_factory=dict)
    doubt: Doubt | None = None
    kept: Opened | None = None  # the Flow as this worker last committed it, which may be out of date
    plan_if_slow: str | None = None  # set if it needs a helper thread; Flows of one plan share a line
    singly: bool = False  # one of its messages has raised, and must not take the others with it
    losses: int = 0  # races lost in a row
    last_try_ms: int = 0
    runner_failures: int = 0

    def __len__(self) -> int:
        return len(self.reports) + len(self.hints)

    @property
    def places(self) -> set[Place]:
        """Those of attempts that it may yet send."""
        places = {Place(each.claim, each.token) for each in self.reports if isinstance(each, Renew)}
        if self.doubt:
            places.update(Place(self.doubt.claim, key.subject) for key in self.doubt.keys)
        return places

    def split(self) -> "Job | None":
        """Keeps what one transition should take on, reports first, and returns any that is left."""
        most = 1 if self.singly else _MOST_MESSAGES
        if len(self) <= most:
            return None
        rest = Job(self.flow, self.brought_by, self.reports[most:], self.hints, singly=self.singly)
        self.reports = self.reports[:most]
        self.hints = {key: rest.hints.pop(key) for key in list(islice(rest.hints, most - len(self.reports)))}
        return rest

    def add(self, later: "Job") -> None:
        self.reports += later.reports
        self.hints |= later.hints


class _Kept(NamedTuple):
    opened: Opened
    plan_if_slow: str | None
    since: int


class Jobs:
    """A Flow has at most one job out at a time. What comes for it meanwhile waits for the next."""

    def __init__(self) -> None:
        self._ready: dict[bytes, Job] = {}
        self._out: dict[bytes, Job] = {}  # for each Flow that is out, its next job
        self._paused: list[tuple[int, bytes, Job]] = []
        self._calls: Counter[bytes] = Counter()
        self._brought_by: dict[bytes, str] = {}  # of the Flows that have calls out
        self._kept: OrderedDict[bytes, _Kept] = OrderedDict()

    @property
    def is_quiet(self) -> bool:
        return not (self._ready or self._out or self._calls)

    @property
    def ready(self) -> int:
        return len(self._ready)

    @property
    def next_at(self) -> int | None:
        """When `take` will next have something, unless more is added."""
        if self._ready:
            return 0
        return self._paused[0][0] if self._paused else None

    def next_for(self, flow: bytes, step_id: str = "") -> Job:
        """The job to which the Flow's new messages are added."""
        if flow in self._out:
            return self._out[flow]
        if flow not in self._ready:
            self._ready[flow] = Job(flow, self._brought_by.get(flow, step_id))
        return self._ready[flow]

    def take(self, now: int, count: int) -> list[Job]:
        """Each must come back through `finish` or `retry`."""
        while self._paused and self._paused[0][0] <= now:
            self._come_back(heappop(self._paused)[2])
        while self._kept and next(iter(self._kept.values())).since < now - _KEPT_MS:
            self._kept.popitem(last=False)
        jobs = [self._ready.pop(flow) for flow in list(islice(self._ready, count))]
        for job in jobs:
            self._out[job.flow] = job.split() or Job(job.flow, job.brought_by)
            if kept := self._kept.pop(job.flow, None):
                job.kept, job.plan_if_slow = kept.opened, kept.plan_if_slow
        return jobs

    def finish(self, job: Job, now: int, opened: Opened | None = None, calls: int = 0) -> None:
        if later := self._out.pop(job.flow):
            self._ready[job.flow] = later
        if calls:
            self._calls[job.flow] += calls
            self._brought_by[job.flow] = job.brought_by
        if opened and (later or job.flow in self._calls):
            self._kept[job.flow] = _Kept(opened, job.plan_if_slow, now)

    def retry(self, job: Job, at: int) -> None:
        heappush(self._paused, (at, job.flow, job))

    def call_ended(self, flow: bytes) -> None:
        self._calls[flow] -= 1
        if not self._calls[flow]:
            del self._calls[flow], self._brought_by[flow]
            if flow not in self._ready:  # it awaits a callback, which another process will commit
                self._kept.pop(flow, None)

    def _come_back(self, job: Job) -> None:
        job.add(self._out.pop(job.flow))
        self._ready[job.flow] = job
