"""What is too slow for a round, and the few threads that do it."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from typing import Generic, TypeVar

from msgspec.structs import replace

from argyll.engine.transitions import Job, Transitions
from argyll.engine.world import Hurry
from argyll.loops import TooSlow
from argyll.model.definitions.scripts import ScriptError, Site
from argyll.model.limits import Limits
from argyll.model.values.json import Json, JsonObject, Missing
from argyll.scripts import Scripts

T = TypeVar("T")

QUICK_SECONDS = 0.05

_QUICK_SCRIPT_MS = 5
_SLOW_PLAN_SECONDS = 60
_THREADS_FOR_A_QUEUE = 2
_THREADS_FOR_A_FAMILY = 3
_LARGEST_BATCH = 64


class QuickDecisions:
    """Decides a job within a round, or ends its try with TooSlow."""

    def __init__(self, transitions: Transitions, limits: Limits) -> None:
        self._transitions = transitions
        self._scripts = Scripts(replace(limits, script_ms=_QUICK_SCRIPT_MS))
        self._slow_until: dict[str, float] = {}  # by plan

    def decide(self, job: Job) -> None:
        if job.error or not job.opened:
            return
        plan, began = job.opened.flow.head.plan, time.thread_time()
        if self._slow_until.get(plan, 0) > time.monotonic():
            job.error = TooSlow()
            return
        self._transitions.decide(job, Hurry(self._evaluate, QUICK_SECONDS))
        # The start of a wide fan-out can't stop half-way, and the plan's next Flow will be alike.
        if job.decision and time.thread_time() - began > 2 * QUICK_SECONDS:
            self._slow_until[plan] = time.monotonic() + _SLOW_PLAN_SECONDS

    def _evaluate(self, site: Site, values: JsonObject) -> Json | Missing:
        """A failure may be due to the short limit, so it is tried again with the real one."""
        if site.script.language != "lua":  # which runs in another process, and may have to wait for one
            with suppress(ScriptError):
                return self._scripts.evaluate(site, values)
        raise TooSlow


class Helpers(Generic[T]):
    """Items that are slow for the same reason share a queue, so that no reason takes every thread.

    Queues that may all be slow together, such as those of one Feed's keys, share the threads of a family.
    """

    def __init__(self, executor: Executor, process: Callable[[list[T]], None]) -> None:
        self._executor = executor
        self._process = process
        self._lock = threading.Lock()
        self._families: dict[Hashable, dict[Hashable, list[T]]] = {}
        self._family_threads: Counter[Hashable] = Counter()
        self._queue_threads: Counter[Hashable] = Counter()

    def put(self, queue: Hashable, items: Sequence[T], family: Hashable = None) -> None:
        family = family or queue
        with self._lock:
            self._families.setdefault(family, {}).setdefault(queue, []).extend(items)
            if self._family_threads[family] == _THREADS_FOR_A_FAMILY:
                return
            self._family_threads[family] += 1
        self._executor.submit(self._serve, family)

    def _serve(self, family: Hashable) -> None:
        """Takes one batch, and then lets the other queues go first."""
        with self._lock:
            queues = self._families.get(family, {})
            free = [each for each in queues if self._queue_threads[each] < _THREADS_FOR_A_QUEUE]
            if not free:  # any queue that is left has threads, which will come back for it
                self._family_threads -= Counter([family])
                return
            waiting = queues.pop(queue := free[0])
            if rest := waiting[_LARGEST_BATCH:]:
                queues[queue] = rest
            if not queues:
                del self._families[family]
            self._queue_threads[queue] += 1
        try:
            self._process(waiting[:_LARGEST_BATCH])
        finally:
            with self._lock:
                self._queue_threads -= Counter([queue])
            self._executor.submit(self._serve, family)
