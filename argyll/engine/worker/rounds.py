"""The rounds of a worker: hints and results go in, and commits and attempts come out."""

import logging
import math
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

from argyll import loops
from argyll.engine.commit.committer import PLAIN, Group, feeds_of
from argyll.engine.holds.queues import Claim, Queues
from argyll.engine.transitions import Job
from argyll.engine.use_cases import UseCases
from argyll.engine.worker import failures
from argyll.engine.worker.attempts import Claimed, Done, Sender
from argyll.engine.worker.backlog import Backlog
from argyll.engine.worker.helpers import Helpers, Quickly, Start
from argyll.engine.worker.jobs import Jobs, RoundJob
from argyll.model.errors import Outage
from argyll.model.flows.due import AnyHint, Hint
from argyll.model.flows.holds import Hold
from argyll.model.flows.messages import Renew
from argyll.scripts.language import RunnerUnavailable

log = logging.getLogger(__name__)

MOST_WITH_HELPERS = 256

_ROUNDS_AT_ONCE = 2  # one is decided while Postgres commits the other
_ROUNDS_OF_ALL_NAMESPACES = _ROUNDS_AT_ONCE + 1  # more would only queue for connections
_WORTH_A_SECOND_ROUND = 8  # results and hints. Fewer wait for the first to end, and so share a commit
_HELPER_THREADS = 16
_DECIDING_STRANDS = 3  # so that the queries of a round's rules overlap
_MOST_FLOWS = 128
_MOST_HINTS = 64
_FEWEST_HINTS = 8
_MOST_CLAIMS = 64  # in one transition; hints offer the rest of a fan-out to every worker
_SLOW_SECONDS = 0.1  # a helper thread then hands back what it has decided
_LONGEST_WAIT_SECONDS = 0.5
_IDLE_SECONDS = 60
_TURNS_FOR_CALLS = 3  # of the loop: to send them, to read the answers that are there, and to report those


class Sharing:
    """What the rounds of all of a worker's namespaces take turns at."""

    def __init__(self) -> None:
        self.playing = loops.Places(_ROUNDS_OF_ALL_NAMESPACES)
        self.threads = ThreadPoolExecutor(_HELPER_THREADS, "helper")


class Rounds:
    """Those of one namespace. Only code on their loop may call anything here but `stop`."""

    def __init__(
        self,
        engine: UseCases,
        queues: Queues,
        sender: Sender,
        start: Start,
        clock: Callable[[], int],
        pass_on: Callable[[list[AnyHint]], None],
        sharing: Sharing | None = None,
    ) -> None:
        """`pass_on` offers hints to other workers, once this one is stopping."""
        self._store = engine.store
        self._transitions = engine.transitions
        self._queues = queues
        self._sender = sender
        self._start = start
        self._clock = clock
        self._pass_on = pass_on
        self._quickly = Quickly(engine.transitions, engine.policy.limits)
        self._sharing = sharing or Sharing()
        self._slow_jobs = Helpers(start, self._decide_slowly, for_a_queue=2)
        self._commits = Helpers(start, self._write_quickly, for_a_queue=1)
        self._slow_commits = Helpers(start, self._write_slowly, for_a_queue=2)
        self._jobs = Jobs()
        self._claim_ids = map(
            "{:016x}".format, count(secrets.randbits(63))
        )  # no other worker comes near these
        self._with_helpers: Counter[str] = Counter()  # jobs, by the Step that brought each
        self._under_way = 0  # rounds
        self._outage_until = 0
        self._is_ending = False
        self.stopping = False

        self._arrived = loops.Bell()  # for all that follows
        self._backlog = Backlog()
        self._holds: list[Hold] = []
        self._done: list[Done] = []
        self._tried: list[RoundJob] = []  # by helpers

    @property
    def room_for_sweep(self) -> int:
        return self._backlog.room_for_sweep

    def add(self, hints: Iterable[AnyHint], swept: bool = False) -> None:
        for hint in hints:
            if isinstance(hint, Hold):
                self._holds.append(hint)
            else:
                self._backlog.add(hint, swept)
        self._arrived.ring()

    def stop(self) -> None:
        """Nothing more is claimed or sent, and the calls under way are still settled."""
        self.stopping = True
        self._sender.stop()

    def end(self) -> None:
        """After `stop`, once no more hints will come: `run` returns when the last call is settled."""
        self._is_ending = True
        self._arrived.ring()

    def run(self) -> None:
        while self._await_work():
            try:
                self.play()
            except Exception:
                log.exception("a round raised")
                loops.sleep(failures.PAUSE_MS / 1000)

    def play(self) -> None:
        """Begins a round if there is room for one, and leaves it to a strand of its own."""
        if self._has_room:
            with ExitStack() as place:
                place.enter_context(self._sharing.playing)
                if jobs := self._gather():
                    self._under_way += 1
                    self._start(self.finish, jobs, place.pop_all())

    def finish(self, jobs: list[RoundJob], place: ExitStack) -> None:
        """Loads, decides, commits and sends. It waits for Postgres, and for nothing else."""
        try:
            self._transitions.load(jobs)
            _decide_each(self._quickly.decide, jobs)
            here, with_helpers = self._write(jobs)
            self._count_with_helpers(with_helpers, 1)
            self._settle(here)
        except Exception:
            log.exception("a round raised")
        finally:
            place.close()
            self._under_way -= 1
            self._arrived.ring()

    def next_at(self) -> int | None:
        """When there will be something to play, if nothing more arrives."""
        if not self._has_room:
            return None
        if self._done or self._tried or self._holds or (self.stopping and self._backlog):
            return 0
        times = [] if self.stopping else [self._backlog.next_at, self._queues.next_at(self._clock())]
        times = [max(at, self._outage_until) for at in times if at is not None]
        return min((at for at in (*times, self._jobs.next_at) if at is not None), default=None)

    @property
    def _has_room(self) -> bool:
        """While it has none, hints stay in the backlog, where they take turns."""
        waiting = len(self._done) + len(self._tried) + self._jobs.ready + len(self._backlog)
        return not self._under_way or (self._under_way < _ROUNDS_AT_ONCE and waiting >= _WORTH_A_SECOND_ROUND)

    def _gather(self) -> list[RoundJob]:
        """Takes in what has arrived. Returns the jobs that need no helper."""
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
            job.claim = job.claim or Claim(next(self._claim_ids), self._queues)
            job.claim.most = 0 if self.stopping else _MOST_CLAIMS + len(job.claim.in_doubt)
            if job.is_contended or job.plan_if_slow:
                self._count_with_helpers([job], 1)
                self._slow_jobs.put(None if job.is_contended else job.plan_if_slow, [job])
            else:
                quick.append(job)
        return quick

    def _take_hints(self, holds: list[Hold]) -> list[Hint]:
        now = self._clock()
        if self.stopping:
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
        for hint in released:
            self._backlog.add(hint, swept=True)
        # Work that is under way goes first, but never so far that nothing new begins.
        return self._backlog.take(now, max(_MOST_HINTS - self._jobs.ready, _FEWEST_HINTS))

    def _write(self, jobs: list[RoundJob]) -> tuple[list[RoundJob], list[RoundJob]]:
        """Returns those whose try is over, and those that it has left to helpers."""
        groups = self._transitions.by_group(jobs)
        unchanged, plain = groups.pop(None, []), groups.pop(PLAIN, [])
        for group, members in groups.items():
            assert group
            if group.is_slow:
                self._leave_to_threads(members)
            else:  # a wait for the lock of an exclusive key must not keep other groups from their helpers
                self._commits.put(group, members, family=group.has_keys)
        self._transitions.write(plain)
        return plain + unchanged, [job for members in groups.values() for job in members]

    def _leave_to_threads(self, jobs: list[RoundJob]) -> None:
        """There each key of a Feed has a queue of its own, so that a slow fold delays no other key."""
        for job in jobs:
            assert job.change
            group = Group.of(job.change)
            self._slow_commits.put((group, feeds_of([job.change])), [job], family=group)

    # What helpers do

    def _decide_slowly(self, jobs: list[RoundJob]) -> None:
        self._on_a_thread(self._decide_for_a_while, jobs)
        self._hand_back(self._write(jobs)[0])

    def _decide_for_a_while(self, jobs: list[RoundJob]) -> None:
        ends_at = time.monotonic() + _SLOW_SECONDS
        self._transitions.load(jobs)
        _decide_each(self._transitions.decide, jobs, ends_at)

    def _write_quickly(self, jobs: list[RoundJob]) -> None:
        self._quickly.write(jobs)
        self._leave_to_threads([job for job in jobs if isinstance(job.error, loops.TooSlow)])
        self._hand_back([job for job in jobs if not isinstance(job.error, loops.TooSlow)])

    def _write_slowly(self, jobs: list[RoundJob]) -> None:
        self._on_a_thread(self._transitions.write, jobs)
        self._hand_back(jobs)

    def _on_a_thread(self, work: Callable[[list[RoundJob]], None], jobs: list[RoundJob]) -> None:
        try:
            loops.off_loop(work, jobs, executor=self._sharing.threads)
        except loops.NoThread as error:
            for job in jobs:
                job.decision, job.error = None, RunnerUnavailable(f"no helper thread: {error}")

    def _hand_back(self, jobs: list[RoundJob]) -> None:
        self._tried += jobs
        self._arrived.ring()

    def _count_with_helpers(self, jobs: Iterable[RoundJob], change: int) -> None:
        """A Step begins no more work while its Flows pile up there, or results would miss their deadlines."""
        for step_id in filter(None, (job.brought_by for job in jobs)):
            self._with_helpers[step_id] += change
            if self._with_helpers[step_id] >= MOST_WITH_HELPERS:
                self._backlog.skipped.add(step_id)
            else:
                self._backlog.skipped.discard(step_id)

    # After a try

    def _call_ended(self, done: Done) -> None:
        self._done.append(done)
        self._arrived.ring()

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
            self._sender.send(claimed, self._call_ended)

    def _fail(self, job: RoundJob, now: int) -> None:
        if isinstance(job.error, Outage):
            self._outage_until = now + failures.PAUSE_MS
        if (pause := failures.retry_in(job, self._store, self.stopping)) is None:
            job.end()
            self._jobs.finish(job, now)
        else:
            self._jobs.retry(job, now + pause)

    def _await_work(self) -> bool:
        """Returns False once the rounds have ended."""
        while (next_at := self.next_at()) is None or next_at > self._clock():
            if self._is_ending and next_at is None and self._jobs.is_quiet:
                return False
            if next_at is None:
                self._arrived.wait(_IDLE_SECONDS if self._jobs.is_quiet else _LONGEST_WAIT_SECONDS)
            else:
                self._arrived.wait(min((next_at - self._clock()) / 1000, _LONGEST_WAIT_SECONDS))
        # Or the quickest answer would have a commit to itself, while the others waited for the one after.
        for _ in range(_TURNS_FOR_CALLS):
            loops.give_way(after_seconds=0)
        return True


def _decide_each(decide: Callable[[Job], None], jobs: list[RoundJob], ends_at: float = math.inf) -> None:
    """It always decides the first. Once one has met an outage, the others would each wait for it in turn."""
    outages: list[Outage] = []

    def decide_one(job: RoundJob) -> None:
        if not outages and (job is jobs[0] or time.monotonic() < ends_at):
            decide(job)
            if isinstance(job.error, Outage):
                outages.append(job.error)

    loops.each(decide_one, jobs, _DECIDING_STRANDS)
    for job in jobs if outages else ():
        job.decision, job.error = None, outages[0]
