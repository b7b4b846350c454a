"""The rounds of a process that serves runners: requests go in, and commits and answers come out."""

import logging
import secrets
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from argyll import loops
from argyll.engine.commit.committer import PLAIN
from argyll.engine.holds.gates import PauseGate, SlotGate
from argyll.engine.holds.queues import Claim, Queues
from argyll.engine.holds.runners import Asker, AskersGate
from argyll.engine.runners.heartbeats import Heartbeats
from argyll.engine.runners.offers import POLL_MS, Offers
from argyll.engine.transitions import Job, NoSuchFlow, Opened
from argyll.engine.use_cases import UseCases
from argyll.engine.worker.helpers import Helpers, Quickly, Start
from argyll.model.calls.attempts import Success
from argyll.model.errors import Outage, Refusal, Undecryptable
from argyll.model.events import Aggregate
from argyll.model.flows.effects import Attempt, Effects
from argyll.model.flows.leases import (
    END_OF_RUNNER,
    WORK_OF_STEP,
    Failed,
    NotBegun,
    Refused,
    Reported,
    names_nothing,
)

log = logging.getLogger(__name__)

_MOST_FLOWS = 256
_MOST_REPORTS = 64  # in one transition
_MOST_CLAIMS = 128
_KEPT_MS = 2000
_ROUNDS_TO_FILL = 2  # after which a request is answered with what it has
_ROUNDS_TO_FIND = 50  # likewise, while it has nothing and work that was offered is undecided
_PAUSE_SECONDS = 0.2
_CONTENDED_SECONDS = 0.005
_OUTCOMES = {Success: "succeeded", Failed: "failed"}


@dataclass(slots=True)
class _Job(Job):
    reports: list[tuple[Reported, Asker | None]] = field(default_factory=list)  # None for a claim given back
    singly: bool = False  # one of its reports has raised, and must not take the others with it


def _at_once(function: Callable[..., object], *arguments: object) -> None:
    function(*arguments)


class RunnerRounds:
    """With `start`, a strand plays them, and only code on its loop may call anything here."""

    def __init__(
        self, engine: UseCases, start: Start | None = None, claim_id: Callable[[], str] | None = None
    ) -> None:
        self._engine = engine
        self._store = engine.store
        self._transitions = engine.transitions
        self._claim_id = claim_id or (lambda: secrets.token_hex(8))
        self._gate, slots = AskersGate(), SlotGate(engine.store, engine.catalog)
        self._offers = Offers(engine.store, engine.catalog, slots)
        self._queues = Queues(
            engine.store, [PauseGate(engine.pauses), slots, self._gate], self._offers.behind
        )
        self._heartbeats = Heartbeats(engine.store)
        self._decide = (
            Quickly(self._transitions, engine.policy.limits).decide if start else self._transitions.decide
        )
        self._helpers = Helpers(start or _at_once, self._try_on_a_thread, for_a_queue=2)
        self._by_runner: dict[str, dict[Asker, None]] = {}  # every request that has no answer yet
        self._kept: OrderedDict[bytes, tuple[Opened, int]] = OrderedDict()
        self._out: dict[bytes, _Job] = {}
        self._tidied_at = 0

        self._bell = loops.Bell()  # for all that follows
        self._arrived: list[Asker] = []
        self._may_stop: dict[Asker, None] = {}
        self._stirred: dict[Asker, None] = {}  # those whose answers may be ready
        self._ready: dict[bytes, _Job] = {}
        self._tried: list[_Job] = []  # by helpers

    def add(self, asker: Asker) -> None:
        self._by_runner.setdefault(asker.ask.runner, {})[asker] = None
        self._arrived.append(asker)
        if asker.ask.steps == frozenset():
            self._engine.live.tell_runners([Aggregate(END_OF_RUNNER, asker.ask.runner)])
        self._bell.ring()

    def end_wait(self, asker: Asker) -> None:
        asker.may_wait = False
        if asker not in self._arrived and not asker.is_answered:
            self._stirred[asker] = None
            self._bell.ring()

    def hear(self, news: Iterable[Aggregate]) -> None:
        for kind, id in news:
            if kind == WORK_OF_STEP:
                self._offers.hear([id])
                continue
            for asker in self._by_runner.get(id, ()):
                if kind != END_OF_RUNNER:
                    self._may_stop[asker] = None
                elif asker.ask.steps:
                    self.end_wait(asker)
        self._bell.ring()

    def serve(self, asker: Asker) -> None:
        """For a caller with no loop, which can't wait."""
        self.add(asker)
        while not asker.is_answered or self._ready or self._tried:
            if not self.play() and asker.is_answered:
                return

    def has_room_for(self, step_id: str) -> bool:
        """Any thread may ask."""
        return any(step_id in steps for steps in list(self._gate.by_steps))

    @property
    def has_work(self) -> bool:
        is_ready = any(flow not in self._out for flow in self._ready)
        return is_ready or bool(self._arrived or self._tried or self._may_stop or self._offers.has_more)

    def run(self) -> None:
        while True:
            try:
                if not self.play():
                    loops.sleep(_PAUSE_SECONDS)
            except Exception:
                log.exception("a round raised")
                loops.sleep(_PAUSE_SECONDS)
            loops.give_way(after_seconds=0)  # the answers go out first
            if not self.has_work:
                self._bell.wait(POLL_MS / 2000 if self._by_runner or self._kept else 60)

    def play(self) -> bool:
        """One round. It waits for Postgres and for nothing else, and returns False if that was in vain."""
        arrived, self._arrived, tried, self._tried = self._arrived, [], self._tried, []
        may_stop, self._may_stop = self._may_stop, {}
        successes = Counter({asker: self._let_in(asker) for asker in arrived})
        outage = self._settle(tried)
        try:
            if self._by_runner or self._ready or self._kept:
                self._tidy(now := self._store.now())
                for hint in self._offers.take(self._gate.by_steps, successes, now):
                    self._job_for(hint.flow).hints[hint.key] = hint
                outage = self._try(self._take_jobs()) or outage
            else:
                self._offers.take({}, successes, 0)
            if arrived or may_stop:
                self._heartbeats.hear(arrived, may_stop.keys() - arrived)
        except Exception as error:
            if not isinstance(error, Outage):
                log.exception("the requests of runners could not be served")
            outage = error
            self._drop_reports(error)
            for asker in arrived:
                asker.error = error
        self._stirred |= may_stop
        self._answer()
        return outage is None

    # Before a try

    def _let_in(self, asker: Asker) -> int:
        """Returns how many successes it reports."""
        self._gate.enter(asker)
        self._offers.look_for(asker)
        self._stirred[asker], successes = None, 0
        for report in asker.ask.reports:
            if isinstance(report, Refused):
                asker.refused.append(report)
            else:
                self._job_for(report.lease.flow).reports.append((report, asker))
                asker.reports_open += 1
                successes += type(report.word) is Success
        return successes

    def _job_for(self, flow: bytes) -> _Job:
        return self._ready.get(flow) or self._ready.setdefault(flow, _Job(flow))

    def _take_jobs(self) -> list[_Job]:
        """Work from the queues goes first, since room was counted for it."""
        flows = [flow for flow in self._ready if flow not in self._out][:_MOST_FLOWS]
        jobs = sorted((self._ready.pop(flow) for flow in flows), key=lambda job: not job.hints)
        for job in jobs:
            self._out[job.flow] = job
            if rest := job.reports[(most := 1 if job.singly else _MOST_REPORTS) :]:
                job.reports, self._ready[job.flow] = job.reports[:most], _Job(job.flow, reports=rest)
                self._ready[job.flow].singly = job.singly
            job.messages = [report for report, _ in job.reports]
            job.claim = Claim(self._claim_id(), self._queues, _MOST_CLAIMS, for_runners=True)
            self._gate.reporters[job.claim.id] = [asker for _, asker in job.reports if asker]
            job.kept = self._kept.pop(job.flow, (None, 0))[0]
        return jobs

    def _tidy(self, now: int) -> None:
        while self._kept and next(iter(self._kept.values()))[1] < now - _KEPT_MS:
            self._kept.popitem(last=False)
        if abs(now - self._tidied_at) >= POLL_MS:
            self._tidied_at = now
            self._heartbeats.forget_silent(now)
            for asker in [each for all in self._by_runner.values() for each in all if each.is_gone()]:
                self.end_wait(asker)

    # A try

    def _try(self, jobs: list[_Job]) -> Exception | None:
        if contended := [job for job in jobs if job.is_contended]:
            self._helpers.put(None, contended)
        self._transitions.load(jobs := [job for job in jobs if not job.is_contended])
        outage = None
        for job in jobs:
            job.error = job.error or outage  # or each would wait for Postgres in turn
            self._decide(job)
            outage = job.error if isinstance(job.error, Outage) else outage
            loops.give_way()
        groups = self._transitions.by_group(jobs)
        here = groups.pop(PLAIN, [])
        self._transitions.write(here)
        for job in groups.pop(None, []):
            if isinstance(job.error, loops.TooSlow) and job.opened:
                self._helpers.put(job.opened.flow.head.plan, [job])
            else:
                here.append(job)
        for group, members in groups.items():
            self._helpers.put(group, members)
        return self._settle(here)

    def _try_on_a_thread(self, jobs: list[_Job]) -> None:
        def try_them() -> None:
            if any(job.is_contended for job in jobs):
                loops.sleep(_CONTENDED_SECONDS)
            for job in jobs:
                if not job.decision:
                    assert job.claim
                    job.claim.lose(())
                    job.kept = None
                    self._transitions.load([job])
                    self._transitions.decide(job)
            for group in self._transitions.by_group(jobs).values():
                self._transitions.write(group)

        try:
            loops.off_loop(try_them)
        except loops.NoThread as error:
            for job in jobs:
                job.decision, job.error = None, Outage(f"no helper thread: {error}")
        self._tried += jobs
        self._bell.ring()

    # After a try

    def _settle(self, jobs: list[_Job]) -> Exception | None:
        """Returns any outage that they have met."""
        for job in jobs:
            assert job.claim
            del self._out[job.flow], self._gate.reporters[job.claim.id]
            if self._transitions.settle(job) is not None:
                self._go_again(job)
            elif job.error or not job.decision:
                job.end()
                self._fail(job)
            else:
                self._hand_over(job, job.decision.effects, job.decision.at)
        return next((job.error for job in jobs if isinstance(job.error, Outage)), None)

    def _go_again(self, job: _Job) -> None:
        if later := self._ready.get(job.flow):
            job.reports += later.reports
            job.hints |= later.hints
        job.decision, self._ready[job.flow] = None, job

    def _hand_over(self, job: _Job, effects: Effects, now: int) -> None:
        for attempt in effects.attempts:
            self._stirred[self._gate.hand_over(attempt)] = None
        self._queues.free([attempt.place for attempt in effects.attempts])
        if job.opened and (effects.attempts or job.flow in self._ready):
            self._kept[job.flow] = job.opened, now
        for key, hint in job.hints.items():
            if (owed := effects.owed.get(key)) and owed.hold == hint.hold:
                self._offers.hear_of_refusal(hint.step_id)
        for report in effects.heard:
            if outcome := _OUTCOMES.get(type(report.word)):
                self._engine.metrics.attempt(report.lease.action, outcome, now - report.lease.given_at)
        for report, asker in job.reports:
            self._close(
                asker, names_nothing(report.lease) if report.lease in effects.unknown_leases else None
            )

    def _fail(self, job: _Job) -> None:
        error = job.error
        if isinstance(error, Outage):
            # Its commit may stand, and no runner will hear of the attempts that it claimed.
            self._give_back(job.decision.effects.attempts if job.decision else ())
            for report, asker in job.reports:
                if asker:
                    asker.error = error
                    self._close(asker)
                else:
                    self._job_for(job.flow).reports.append((report, None))
        elif isinstance(error, NoSuchFlow):
            if job.hints:
                with suppress(Outage):
                    self._store.due.drop_orphans(job.flow)
            for report, asker in job.reports:
                self._close(asker, names_nothing(report.lease))
        elif len(job.reports) > 1:
            job.singly = True
            self._go_again(job)
        else:
            self._record(job, error)

    def _record(self, job: _Job, error: Exception | None) -> None:
        """Work whose transition raises leaves its queue for the sweep, so that it holds up no other."""
        is_explained = isinstance(error, Refusal)
        log.error("flow_key=%s: %r", job.flow.hex(), error, exc_info=None if is_explained else error)
        awaits = error.awaited if isinstance(error, Undecryptable) else None
        for key in job.hints:
            with suppress(Exception):
                self._store.due.record_error(
                    job.flow, key, str(error) if is_explained else repr(error), awaits
                )
        text = str(error) if is_explained else "the engine failed on this report; its log has the cause"
        for report, asker in job.reports:
            self._close(asker, Refused(str(report.lease), text))

    def _drop_reports(self, error: Exception) -> None:
        """Their runners will send them again."""
        for flow, job in list(self._ready.items()):
            for asker in filter(None, (asker for _, asker in job.reports)):
                asker.error = error
                self._close(asker)
            job.reports, job.hints = [each for each in job.reports if not each[1]], {}
            if not job.reports:
                del self._ready[flow]

    def _close(self, asker: Asker | None, refused: Refused | None = None) -> None:
        if asker:
            asker.reports_open -= 1
            asker.refused += [refused] if refused else []
            self._stirred[asker] = None

    def _give_back(self, attempts: Iterable[Attempt]) -> None:
        for attempt in attempts:
            assert attempt.lease
            self._job_for(attempt.lease.flow).reports.append((Reported(attempt.lease, NotBegun(None)), None))

    def _answer(self) -> None:
        is_looking = any(job.hints for jobs in (self._ready, self._out) for job in jobs.values())
        for asker in list(self._stirred):
            is_due = asker.work or asker.refused or asker.has_news or asker.error or not asker.may_wait
            if asker.is_answered or not is_due:
                del self._stirred[asker]
                continue
            asker.rounds += 1
            if asker.rounds < _ROUNDS_TO_FILL and self._offers.has_more_for(asker):
                self._offers.look_for(asker)
            elif asker.rounds < _ROUNDS_TO_FIND and asker.room and is_looking and not asker.work:
                continue
            elif not asker.reports_open and self._gate.leave(asker):
                self._finish(asker)

    def _finish(self, asker: Asker) -> None:
        if asker.error or asker.is_gone():
            self._give_back(asker.work)
            asker.work = []
        others = self._by_runner[asker.ask.runner]
        del self._stirred[asker], others[asker]
        if not others:
            del self._by_runner[asker.ask.runner]
        asker.is_answered = True
        asker.wake()
