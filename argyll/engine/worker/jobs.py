"""What each Flow has to decide, and which Flows go into the next round."""

from collections import Counter, OrderedDict
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import islice
from typing import NamedTuple

from argyll.engine.transitions import Job, Opened

_MOST_MESSAGES = 64
_KEPT_MS = 2000  # a slower call dwarfs the cost of loading its Flow again, and there may be thousands


@dataclass(slots=True)
class RoundJob(Job):
    """Its messages are the worker's reports on its own attempts."""

    brought_by: str = ""  # the Step whose hint brought the Flow to this worker
    plan_if_slow: str | None = None  # set if it needs a helper thread; Flows of one plan share a queue
    stays_slow: bool = True  # the Flow's next job needs one too
    singly: bool = False  # one of its messages has raised, and must not take the others with it
    runner_failures: int = 0

    def __len__(self) -> int:
        return len(self.messages) + len(self.hints)

    def split(self) -> "RoundJob | None":
        """Keeps what one transition should take on, reports first, and returns any that is left."""
        if len(self) <= (most := 1 if self.singly else _MOST_MESSAGES):
            return None
        rest = RoundJob(self.flow, self.messages[most:], self.hints, brought_by=self.brought_by)
        self.messages, rest.singly = self.messages[:most], self.singly
        first = list(islice(rest.hints, most - len(self.messages)))
        self.hints = {key: rest.hints.pop(key) for key in first}
        return rest


class _Kept(NamedTuple):
    opened: Opened
    plan_if_slow: str | None
    since: int


class Jobs:
    """A Flow has at most one job out at a time. What comes for it meanwhile waits for the next."""

    def __init__(self) -> None:
        self._ready: dict[bytes, RoundJob] = {}
        self._out: dict[bytes, RoundJob] = {}
        self._later: dict[bytes, RoundJob] = {}  # the next jobs of Flows that are out
        self._paused: list[tuple[int, bytes, RoundJob]] = []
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

    def next_for(self, flow: bytes, step_id: str = "") -> RoundJob:
        """The job to which the Flow's new messages are added."""
        if flow in self._out:
            if flow not in self._later:
                self._later[flow] = RoundJob(flow, brought_by=self._out[flow].brought_by)
            return self._later[flow]
        if flow not in self._ready:
            self._ready[flow] = RoundJob(flow, brought_by=self._brought_by.get(flow, step_id))
        return self._ready[flow]

    def take(self, now: int, count: int) -> list[RoundJob]:
        """Each must come back through `finish` or `retry`."""
        while self._paused and self._paused[0][0] <= now:
            self._come_back(heappop(self._paused)[2])
        while self._kept and next(iter(self._kept.values())).since < now - _KEPT_MS:
            self._kept.popitem(last=False)
        jobs = [self._ready.pop(flow) for flow in list(islice(self._ready, count))]
        for job in jobs:
            self._out[job.flow] = job
            if rest := job.split():
                self._later[job.flow] = rest
            if kept := self._kept.pop(job.flow, None):
                job.kept, job.plan_if_slow = kept.opened, kept.plan_if_slow
        return jobs

    def finish(self, job: RoundJob, now: int, calls: int = 0) -> None:
        del self._out[job.flow]
        if later := self._later.pop(job.flow, None):
            self._ready[job.flow] = later
        if calls:
            self._calls[job.flow] += calls
            self._brought_by[job.flow] = job.brought_by
        if job.opened and not job.error and (later or job.flow in self._calls):
            self._kept[job.flow] = _Kept(job.opened, job.plan_if_slow if job.stays_slow else None, now)

    def retry(self, job: RoundJob, at: int) -> None:
        heappush(self._paused, (at, job.flow, job))

    def call_ended(self, flow: bytes) -> None:
        self._calls[flow] -= 1
        if not self._calls[flow]:
            del self._calls[flow], self._brought_by[flow]
            if flow not in self._ready:  # it awaits a callback, which another process will commit
                self._kept.pop(flow, None)

    def _come_back(self, job: RoundJob) -> None:
        del self._out[job.flow]
        if later := self._later.pop(job.flow, None):
            job.messages += later.messages
            job.hints |= later.hints
        self._ready[job.flow] = job
