"""The rounds of a worker: hints and results go in, and commits and attempts come out."""

import logging
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Executor

from argyll.engine.commit.committer import PLAIN
from argyll.engine.holds.queues import Claim, Queues
from argyll.engine.use_cases import UseCases
from argyll.engine.worker import failures
from argyll.engine.worker.attempts import Claimed, Done, Sender
from argyll.engine.worker.backlog import Backlog
from argyll.engine.worker.helpers import Helpers, QuickDecisions
from argyll.engine.worker.jobs import Jobs, RoundJob
from argyll.model.errors import Outage
from argyll.model.flows.due import AnyHint, Hint
from argyll.model.flows.holds import Hold
from argyll.model.flows.messages import Renew

log = logging.getLogger(__name__)

MOST_WITH_HELPERS = 256

_MOST_FLOWS = 128
_MOST_HINTS = 64
_FEWEST_HINTS = 8
_MOST_CLAIMS = 64  # in one transition; hints offer the rest of a fan-out to every worker
_SLOW_SECONDS = 0.1  # a helper thread then commits what it has decided
_LONGEST_WAIT_SECONDS = 0.5


class Rounds:
    """One thread at a time plays them. Any thread may hand something in."""

    def __init__(
        self,
        engine: UseCases,
        queues: Queues,
        sender: Sender,
        executor: Executor,
        clock: Callable[[], int],
        pass_on: Callable[[list[AnyHint]], None],
    ) -> None:
        """`pass_on` offers hints to other workers, once this one is stopping."""
        self._store = engine.store
        self._transitions = engine.transitions
        self._queues = queues
        self._sender = sender
        self._clock = clock
        self._pass_on = pass_on
        self._quickly = QuickDecisions(engine.transitions, engine.policy.limits)
        self._slow_jobs = Helpers(executor, self._decide_slowly)
        self._slow_commits = Helpers(executor, self._write_slowly)
        self._jobs = Jobs()
        self._with_helpers: Counter[str] = Counter()  # jobs, by the Step that brought each
        self._outage_until = 0
        self.stopping = False

        self._arrived = threading.Condition(threading.Lock())  # guards all that follows
        self._backlog = Backlog()
        self._holds: list[Hold] = []
        self._done: list[Done] = []
        self._tried: list[RoundJob] = []  # by helper threads
        self.running = False

    @property
    def room_for_sweep(self) -> int:
        return self._backlog.room_for_sweep

    def add(self, hints: Iterable[AnyHint], swept: bool = False) -> None:
        with self._arrived:
            for hint in hints:
                if isinstance(hint, Hold):
                    self._holds.append(hint)
                else:
                    self._backlog.add(hint, swept)
            self._arrived.notify_all()

    def stop(self) -> None:
        """Nothing more is claimed or sent, and the calls under way are still settled. Takes no lock."""
        self.stopping = True
        self._sender.stop()

    def run(self) -> None:
        """Plays rounds until the worker is quiet. If another thread does already, it returns at once."""
        with self._arrived:
            if self.running:
                return
            self.running = True
        while True:
            try:
                self.play()
            except Exception:
                log.exception("a round raised")
                time.sleep(failures.PAUSE_MS / 1000)
            if not self._await_work():
                return

    def join(self) -> None:
        with self._arrived:
            self._arrived.wait_for(lambda: not self.running)

    def play(self) -> None:
        """One round. It waits for Postgres, and for nothing else."""
        with self._arrived:
            done, self._done = self._done, []
            tried, self._tried = self._tried, []
            holds, self._holds = self._holds, []
        self._count_with_helpers(tried, -1)
        self._settle(tried)
        self._queues.free([place for _, place, report in done if not isinstance(report, Renew)])
        for flow, _, report in done:
            if report:
                self._jobs.next_for(flow).messages.append(report)
            self._jobs.call_ended(flow)
        for hint in self._take_hints(holds):
            self._jobs.next_for(hint.flow, hint.step_id if hint.needs_worker else "").hints[hint.key] = hint

        quick = []
        for job in self._jobs.take(self._clock(), _MOST_FLOWS):
            job.claim = job.claim or Claim(secrets.token_hex(8), self._queues)
            job.claim.most = 0 if self.stopping else _MOST_CLAIMS + len(job.claim.in_doubt)
            if job.is_contended or job.plan_if_slow:
                self._count_with_helpers([job], 1)
                self._slow_jobs.put(None if job.is_contended else job.plan_if_slow, [job])
            else:
                quick.append(job)
        self._decide_quickly(quick)

    def next_at(self) -> int | None:
        """When there will be something to play, if nothing more arrives."""
        if self._done or self._tried or self._holds or (self.stopping and self._backlog):
            return 0
        times = [] if self.stopping else [self._backlog.next_at, self._queues.next_at(self._clock())]
        times = [max(at, self._outage_until) for at in times if at is not None]
        return min((at for at in (*times, self._jobs.next_at) if at is not None), default=None)

    def _take_hints(self, holds: list[Hold]) -> list[Hint]:
        now = self._clock()
        if self.stopping:
            with self._arrived:
                left, self._backlog = self._backlog, Backlog()
            self._pass_on([*left, *holds])
            return []
        self._queues.look_at(holds)
        if now < self._outage_until:
            return []
        released: list[Hint] = []
        try:
            released += self._queues.release(now)
        except Outage:
            self._outage_until = now + failures.PAUSE_MS
        except Exception:
            log.exception("a queue of held work could not be read")
        # Work that is under way goes first, but never so far that nothing new begins.
        count = max(_MOST_HINTS - self._sender.unsent - self._jobs.ready, _FEWEST_HINTS)
        with self._arrived:
            for hint in released:
                self._backlog.add(hint, swept=True)
            return self._backlog.take(now, count)

    def _decide_quickly(self, jobs: list[RoundJob]) -> None:
        self._transitions.load(jobs)
        for job in _until_outage(jobs):
            self._quickly.decide(job)
        groups = self._transitions.by_group(jobs)
        unchanged, plain = groups.pop(None, []), groups.pop(PLAIN, [])
        for group, members in groups.items():
            self._count_with_helpers(members, 1)
            self._slow_commits.put(group, members, family=group and group.without_keys)
        self._transitions.write(plain)
        self._settle(plain + unchanged)

    def _decide_slowly(self, jobs: list[RoundJob]) -> None:
        began = time.monotonic()
        self._transitions.load(jobs)
        for job in _until_outage(jobs):
            self._transitions.decide(job)
            if time.monotonic() - began > _SLOW_SECONDS:
                break
        for members in self._transitions.by_group(jobs).values():
            self._write_slowly(members)

    def _write_slowly(self, jobs: list[RoundJob]) -> None:
        self._transitions.write(jobs)
        self._hand_in(tried=jobs)

    def _count_with_helpers(self, jobs: Iterable[RoundJob], change: int) -> None:
        """A Step begins no more work while its Flows pile up there, or results would miss their deadlines."""
        for step_id in filter(None, (job.brought_by for job in jobs)):
            self._with_helpers[step_id] += change
            if self._with_helpers[step_id] >= MOST_WITH_HELPERS:
                self._backlog.skipped.add(step_id)
            else:
                self._backlog.skipped.discard(step_id)

    def _hand_in(self, done: Iterable[Done] = (), tried: Iterable[RoundJob] = ()) -> None:
        with self._arrived:
            self._done += done
            self._tried += tried
            self._arrived.notify_all()

    def _settle(self, jobs: list[RoundJob]) -> None:
        now, claimed = self._clock(), []
        for job in jobs:
            if (pause := self._transitions.settle(job)) is not None:
                self._jobs.retry(job, now + pause)
            elif job.error or not job.decision:
                self._fail(job, now)
            else:
                attempts = job.decision.effects.attempts
                claimed += [Claimed(job.flow, attempt, job.decision.at) for attempt in attempts]
                self._jobs.finish(job, now, len(attempts))
                if self.stopping:
                    self._pass_on([hint for hint in job.hints.values() if hint.needs_worker])
        if claimed:
            self._sender.send(claimed, self._hand_in)

    def _fail(self, job: RoundJob, now: int) -> None:
        if isinstance(job.error, Outage):
            self._outage_until = now + failures.PAUSE_MS
        if (pause := failures.retry_in(job, self._store, self.stopping)) is None:
            job.end()
            self._jobs.finish(job, now)
        else:
            self._jobs.retry(job, now + pause)

    def _await_work(self) -> bool:
        """Returns False if the worker is quiet, and the rounds have therefore ended."""
        with self._arrived:
            while (next_at := self.next_at()) is not None or not self._jobs.is_quiet:
                seconds = _LONGEST_WAIT_SECONDS if next_at is None else (next_at - self._clock()) / 1000
                if seconds <= 0 or not self._arrived.wait(min(seconds, _LONGEST_WAIT_SECONDS)):
                    return True
            self.running = False
            self._arrived.notify_all()
            return False


def _until_outage(jobs: list[RoundJob]) -> Iterable[RoundJob]:
    """Once one has met an outage, each of the others would wait for Postgres in turn."""
    for job in jobs:
        yield job
        if isinstance(job.error, Outage):
            for each in jobs:
                each.decision, each.error = None, job.error
            return
