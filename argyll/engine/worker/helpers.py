"""What a round does not wait for, and how that takes turns."""

import time
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Generic, TypeAlias, TypeVar

from msgspec.structs import replace

from argyll.engine.transitions import Job, Transitions
from argyll.engine.world import Hurry
from argyll.loops import TooSlow, at_once, cpu_seconds
from argyll.model.definitions.scripts import ScriptError, Site
from argyll.model.limits import Limits
from argyll.model.values.json import Json, JsonObject, Missing
from argyll.scripts import Scripts

T = TypeVar("T")

QUICK_SECONDS = 0.05

_QUICK_SCRIPT_MS = 5
_SLOW_PLAN_SECONDS = 60
_HELPERS_FOR_A_FAMILY = 3
_LARGEST_BATCH = 64

Start: TypeAlias = Callable[..., object]
"""Runs a function with its arguments as a strand."""


class SlowPlan(TooSlow):
    """The Flow's next transitions are likely to be as slow as this one."""


class Quickly:
    """Takes the steps that run scripts on the loop, or ends a job's try with TooSlow."""

    def __init__(self, transitions: Transitions, limits: Limits) -> None:
        self._transitions = transitions
        self._scripts = Scripts(replace(limits, script_ms=_QUICK_SCRIPT_MS))
        self._slow_until: dict[str, float] = {}  # by plan

    def decide(self, job: Job) -> None:
        if job.error or not job.opened:
            return
        plan, began = job.opened.flow.head.plan, cpu_seconds()
        if self._slow_until.get(plan, 0) > time.monotonic():
            job.error = SlowPlan()
            return
        with at_once():
            self._transitions.decide(job, Hurry(self._evaluate, QUICK_SECONDS))
        # Not every rule can stop half-way, and the plan's next Flow will be alike.
        if job.decision and cpu_seconds() - began > 2 * QUICK_SECONDS:
            self._slow_until[plan] = time.monotonic() + _SLOW_PLAN_SECONDS

    def write(self, jobs: Sequence[Job]) -> None:
        """A job that is left with TooSlow keeps its decision, for a thread to write."""
        self._transitions.write(jobs, quickly=self._evaluate)

    def _evaluate(self, site: Site, values: JsonObject) -> Json | Missing:
        """A failure may be due to the short limit, so it is tried again with the real one."""
        if site.script.language != "lua":  # which runs in another process, and may have to wait for one
            with suppress(ScriptError):
                return self._scripts.evaluate(site, values)
        raise SlowPlan


class Helpers(Generic[T]):
    """Strands that serve queues in batches. Items that are slow for the same reason share a queue.

    Queues that may all be slow together, such as those of one Feed's keys, share the helpers of a family.
    So no one reason takes every thread, or every connection.
    """

    def __init__(self, start: Start, process: Callable[[list[T]], None], for_a_queue: int) -> None:
        self._start = start
        self._process = process
        self._for_a_queue = for_a_queue
        self._families: dict[Hashable, dict[Hashable, list[T]]] = {}
        self._in_family: Counter[Hashable] = Counter()
        self._at_queue: Counter[Hashable] = Counter()

    def put(self, queue: Hashable, items: Sequence[T], family: Hashable = None) -> None:
        family = queue if family is None else family
        self._families.setdefault(family, {}).setdefault(queue, []).extend(items)
        if self._in_family[family] < _HELPERS_FOR_A_FAMILY and self._at_queue[queue] < self._for_a_queue:
            self._in_family[family] += 1
            self._start(self._serve, family)

    def _serve(self, family: Hashable) -> None:
        """Ends when each queue that is left has its helpers, which will come back for it."""
        try:
            while free := [
                q for q in self._families.get(family, ()) if self._at_queue[q] < self._for_a_queue
            ]:
                self._serve_once(family, free[0])
        finally:
            self._in_family -= Counter([family])

    def _serve_once(self, family: Hashable, queue: Hashable) -> None:
        queues = self._families[family]
        waiting = queues.pop(queue)
        if rest := waiting[_LARGEST_BATCH:]:
            queues[queue] = rest  # behind the other queues
        if not queues:
            del self._families[family]
        self._at_queue[queue] += 1
        try:
            self._process(waiting[:_LARGEST_BATCH])
        finally:
            self._at_queue -= Counter([queue])
