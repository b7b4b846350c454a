"""The rounds of a worker: hints and results go in, and commits and attempts come out."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Executor

from argyll.engine.commit.committer import PLAIN
from argyll.engine.transitions import LOSSES_BEFORE_RESERVING
from argyll.engine.use_cases import UseCases
from argyll.engine.worker import failures
from argyll.engine.worker.admission import Place
from argyll.engine.worker.attempts import Claimed, Done, Sender
from argyll.engine.worker.backlog import Backlog
from argyll.engine.worker.deciding import Decider, Outcome
from argyll.engine.worker.gates import WorkerGates
from argyll.engine.worker.helpers import Helpers
from argyll.engine.worker.jobs import Job, Jobs
from argyll.model.errors import Outage
from argyll.model.flows.due import Hint
from argyll.model.flows.messages import Renew

log = logging.getLogger(__name__)

MOST_WITH_HELPERS = 256

_MOST_FLOWS = 128
_MOST_HINTS = 64
_FEWEST_HINTS = 8
_LONGEST_WAIT_SECONDS = 0.5


class Rounds:
    """One thread at a time plays them. Any thread may hand something in."""

    def __init__(
        self,
        engine: UseCases,
        gates: WorkerGates,
        sender: Sender,
        executor: Executor,
        clock: Callable[[], int],
        pass_on: Callable[[list[Hint]], None],
    ) -> None:
        """`pass_on` offers hints to other workers, once this one is stopping."""
        self._store = engine.store
        self._admission = gates.admission
        self._connections = gates.connections
        self._sender = sender
        self._clock = clock
        self._pass_on = pass_on
        self._decider = Decider(engine, gates)
        self._slow_jobs = Helpers(executor, self._decide_slowly)
        self._slow_commits = Helpers(executor, self._commit_slowly)
        self._jobs = Jobs()
        self._with_helpers: Counter[str] = Counter()  # jobs, by the Step that brought each
        self._outage_until = 0
        self.stopping = False

        self._arrived = threading.Condition(threading.Lock())  # guards all that follows
        self._backlog = Backlog()
        self._done: list[Done] = []
        self._outcomes: list[Outcome] = []
        self.running = False

    @property
    def room_for_sweep(self) -> int:
        return self._backlog.room_for_sweep

    def add(self, hints: Iterable[Hint], swept: bool = False) -> None:
        with self._arrived:
            for hint in hints:
                self._backlog.add(hint, swept)
            self._arrived.notify_all()

    def stop(self) -> None:
        """Nothing more is claimed or sent, and the calls under way are still settled. Takes no lock."""
        self.stopping = True
        self._decider.claims = False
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
            outcomes, self._outcomes = self._outcomes, []
        self._count_with_helpers((outcome.job for outcome in outcomes), -1)
        self._conclude(outcomes)
        self._admission.free(place for _, place, report in done if not isinstance(report, Renew))
        for flow, _, report in done:
            if report:
                self._jobs.next_for(flow).reports.append(report)
            self._jobs.call_ended(flow)
        for hint in self._take_hints():
            self._jobs.next_for(hint.flow, hint.step_id if hint.needs_worker else "").hints[hint.key] = hint

        quick = []
        for job in self._jobs.take(self._clock(), _MOST_FLOWS):
            is_contended = job.losses >= LOSSES_BEFORE_RESERVING  # a reservation may wait for the Flow's lock
            if is_contended or job.plan_if_slow:
                self._count_with_helpers([job], 1)
                self._slow_jobs.put(None if is_contended else job.plan_if_slow, [job])
            else:
                quick.append(job)
        self._decide_quickly(quick)

    def _take_hints(self) -> list[Hint]:
        now = self._clock()
        if self.stopping:
            with self._arrived:
                left, self._backlog = self._backlog, Backlog()
            self._pass_on(list(left))
            return []
        if now < self._outage_until:
            return []
        # Work that is under way goes first, but never so far that nothing new begins.
        count = max(_MOST_HINTS - self._sender.unsent - self._jobs.ready, _FEWEST_HINTS)
        try:
            released = self._admission.release_next()
        except Outage:
            self._outage_until = now + failures.PAUSE_MS
            return []
        with self._arrived:
            return released + self._backlog.take(now, count)

    def _decide_quickly(self, jobs: list[Job]) -> None:
        groups = self._decider.by_group(self._decider.decide(jobs, quickly=True))
        finished, plain = groups.pop(None, []), groups.pop(PLAIN, [])
        for group, outcomes in groups.items():
            self._count_with_helpers((outcome.job for outcome in outcomes), 1)
            self._slow_commits.put(group, outcomes, family=group and group.without_keys)
        self._decider.commit(plain)
        self._conclude(plain + finished)

    def _count_with_helpers(self, jobs: Iterable[Job], change: int) -> None:
        """A Step begins no more work while its Flows pile up there, or results would miss their deadlines."""
        for step_id in filter(None, (job.brought_by for job in jobs)):
            self._with_helpers[step_id] += change
            if self._with_helpers[step_id] >= MOST_WITH_HELPERS:
                self._backlog.skipped.add(step_id)
            else:
                self._backlog.skipped.discard(step_id)

    def _decide_slowly(self, jobs: list[Job]) -> None:
        for group, outcomes in self._decider.by_group(self._decider.decide(jobs, quickly=False)).items():
            if group:
                self._decider.commit(outcomes)
            self._hand_in(outcomes=outcomes)

    def _commit_slowly(self, outcomes: list[Outcome]) -> None:
        self._decider.commit(outcomes)
        self._hand_in(outcomes=outcomes)

    def _hand_in(self, done: Iterable[Done] = (), outcomes: Iterable[Outcome] = ()) -> None:
        with self._arrived:
            self._done += done
            self._outcomes += outcomes
            self._arrived.notify_all()

    def _conclude(self, outcomes: list[Outcome]) -> None:
        now, claimed = self._clock(), []
        for outcome in outcomes:
            job, decision = outcome.job, outcome.decision
            if outcome.error or not decision:
                self._try_again(outcome, now)
                continue
            attempts = decision.effects.attempts
            outcome.grants.settle(job.places, keeps={Place(each.claim, each.call.token) for each in attempts})
            self._connections.after(decision.effects)
            claimed += [Claimed(job.flow, attempt, decision.at) for attempt in attempts]
            self._jobs.finish(job, now, outcome.opened, len(attempts))
            if self.stopping:
                self._pass_on([hint for hint in job.hints.values() if hint.needs_worker])
        if claimed:
            self._sender.send(claimed, self._hand_in)

    def _try_again(self, outcome: Outcome, now: int) -> None:
        job, delay = outcome.job, failures.retry_in(outcome, self._store)
        if isinstance(outcome.error, Outage):
            self._outage_until = now + failures.PAUSE_MS
            if self.stopping and not (job.reports or job.doubt):
                delay = None
        outcome.grants.settle(job.places, keeps=set() if delay is None else job.places)
        if delay is None:
            self._jobs.finish(job, now)
        else:
            self._jobs.retry(job, now + delay)

    def _await_work(self) -> bool:
        """Returns False if the worker is quiet, and the rounds have therefore ended."""
        with self._arrived:
            while not (self._done or self._outcomes):
                next_at = self._next_at()
                if next_at is None and self._jobs.is_quiet:
                    self.running = False
                    self._arrived.notify_all()
                    return False
                seconds = _LONGEST_WAIT_SECONDS if next_at is None else (next_at - self._clock()) / 1000
                if seconds <= 0:
                    break
                if not self._arrived.wait(min(seconds, _LONGEST_WAIT_SECONDS)):
                    break
            return True

    def _next_at(self) -> int | None:
        """When there will be something to play, if nothing more arrives."""
        if self.stopping:
            return 0 if self._backlog else self._jobs.next_at
        hints_at = 0 if self._admission.can_release else self._backlog.next_at
        if hints_at is None:
            return self._jobs.next_at
        hints_at = max(hints_at, self._outage_until)
        return hints_at if self._jobs.next_at is None else min(hints_at, self._jobs.next_at)
