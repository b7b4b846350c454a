"""Load, decide, commit: the only way in which a Flow changes, for one Flow or for many at once.

A job is what one Flow has to decide. Each try of some jobs has four steps, which the caller puts in a row:

| Step     | Does                                            | Waits for                                  |
| -------- | ----------------------------------------------- | ------------------------------------------ |
| `load`   | Opens the Flows, and reads their letters        | A few queries, however many jobs there are |
| `decide` | Runs the rules for one job                      | Only what a rule asks of the World         |
| `write`  | Commits the jobs of one group                   | One statement, or a transaction with folds |
| `settle` | Says whether a job is over, or must go again    | Nothing                                    |

No step raises: what goes wrong is left in the job that it concerns. `finish` takes the steps on the calling
thread. A worker's rounds take them one by one on its event loop, and give the slow ones to helper threads.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias, TypeVar

from msgspec.structs import replace

from argyll.core.advance import advance
from argyll.core.flows.exclusive import is_queued
from argyll.core.items.awaiting import address_in
from argyll.core.retry import taking_over
from argyll.core.state.flow import Flow
from argyll.core.state.masking import masked_forms
from argyll.core.state.transition import Transition
from argyll.engine.commit.batches import KeyedLocks
from argyll.engine.commit.committer import Committer, Group
from argyll.engine.commit.failed_folds import FailedFolds
from argyll.engine.holds.queues import Claim
from argyll.engine.plans import Plans
from argyll.engine.world import NOTHING_KNOWN, EngineWorld, Hurry, Known
from argyll.loops import TooSlow
from argyll.model.audit import NO_ACT, Act, acting, current_act
from argyll.model.definitions.scripts import Evaluate
from argyll.model.errors import Outage, Stale, Unavailable
from argyll.model.events import flow_key
from argyll.model.flows.due import DueKey, DueKind, Hint
from argyll.model.flows.effects import Attempt, Effects, NewFlow
from argyll.model.flows.holds import Place
from argyll.model.flows.messages import Delivery, Due, Letter, Message, Pair, Renew, TakeOver
from argyll.model.waiting.signals import Address, Pending
from argyll.store.changes import Change, Staged
from argyll.store.forms.flows import StoredFlow
from argyll.store.interface import Store

_LOSSES_BEFORE_RESERVING = 3
_RESERVED_MS = 250  # and three times as long as the slowest try that lost
_LONGEST_PAUSE_MS = 50

_Letters: TypeAlias = dict[tuple[bytes, DueKey], Letter]


class NoSuchFlow(Exception):
    pass


class Start(NamedTuple):
    new: NewFlow
    revision: int  # of the catalog that it was planned from


class Opened(NamedTuple):
    stored: StoredFlow
    flow: Flow


class Decision(NamedTuple):
    effects: Effects
    change: Change | None  # None if there is nothing to write
    at: int


@dataclass(slots=True)
class Job:
    flow: bytes
    messages: list[Message] = field(default_factory=list)
    hints: dict[DueKey, Hint] = field(default_factory=dict)  # the sweep would bring these again
    claim: Claim | None = None  # without one, it begins no attempt
    start: Start | None = None  # if the Flow is not stored yet
    kept: Opened | None = None  # the Flow as this process last saw it, which may be out of date
    act: Act = field(default_factory=current_act)

    # The try under way
    opened: Opened | None = None
    due: list[Message] = field(default_factory=list)  # what the hints come to
    known: Known = NOTHING_KNOWN
    decision: Decision | None = None
    error: Exception | None = None

    # The tries before it
    losses: int = 0
    slowest_try_ms: int = 0
    reservation: int = 0

    @property
    def change(self) -> Change | None:
        return self.decision.change if self.decision else None

    @property
    def is_contended(self) -> bool:
        """Its `load` then reserves the Flow, and may have to wait for the lock of its row."""
        return self.losses >= _LOSSES_BEFORE_RESERVING

    def end(self, to_send: Sequence[Attempt] = ()) -> None:
        """`settle` does this for a job that is committed. Whoever gives one up must do it too."""
        if self.claim:
            renewed = {Place(each.claim, each.token) for each in self.messages if isinstance(each, Renew)}
            self.claim.end(renewed, {attempt.place for attempt in to_send})


AnyJob = TypeVar("AnyJob", bound=Job)


class Transitions:
    """Any number of threads may use it, each with jobs of its own. A batch has one job for each Flow."""

    def __init__(
        self, store: Store, plans: Plans, committer: Committer, world: Callable[[Claim | None], EngineWorld]
    ) -> None:
        self._store = store
        self._plans = plans
        self._committer = committer
        self._world = world
        self._locks: KeyedLocks[Opened] = KeyedLocks()

    # On the calling thread

    def apply(self, key: bytes, *messages: Message) -> Effects:
        return self.finish(Job(key, list(messages)))

    def finish(self, job: Job) -> Effects:
        """Returns the effects once they are committed. Threads that do this share their commits."""
        with (
            acting(NO_ACT),  # the job has its own, and this thread may write other requests' jobs
            self._locks.interest(job.flow) as entry,
            entry.lock,  # or they would only make each other lose
        ):
            job.kept, entry.kept = None if job.start else entry.kept or job.kept, None
            while True:
                self.load([job])
                self.decide(job)
                self.write([job], shared=True)
                if (pause := self.settle(job)) is None:
                    break
                time.sleep(pause / 1000)
            if job.error:
                job.end()
                raise job.error
            assert job.decision
            entry.kept = job.opened
            return job.decision.effects

    def message_for(self, flow: bytes, key: DueKey, letters: _Letters | None = None) -> Due | Delivery | None:
        """What a hint for this due row comes to. None for a letter that has been read."""
        if key.kind is not DueKind.LETTER:
            return Due(key)
        letter = self._store.due.letter(flow, key) if letters is None else letters.get((flow, key))
        return None if letter is None else Delivery(key, letter)

    # The steps

    def load(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            job.opened = job.decision = job.error = None
            if job.claim:
                job.claim.released = {key.subject: each.hold for key, each in job.hints.items() if each.hold}
        try:
            found = self._load_together([job for job in jobs if not (job.kept or job.start)])
            letters = self._letters_together(jobs)
            for job in jobs:
                self._open(job, found, letters)
            if len(jobs) > 1:
                self._read_ahead(jobs)
        except Outage as outage:  # each of the others would wait for Postgres in turn
            for job in jobs:
                job.error = outage

    def decide(self, job: Job, hurry: Hurry | None = None) -> None:
        """A kept Flow may be out of date, and only a commit shows that it is not.

        So a refusal, or a decision to change nothing, counts only if the Flow has just been loaded.
        """
        if job.error:
            return
        began = time.monotonic()
        try:
            decision = self._decide(job, hurry)
            if job.kept and not decision.change:
                raise Stale
            job.decision = decision
        except Exception as error:
            job.error = Stale() if job.kept and not isinstance(error, Unavailable | TooSlow) else error
        job.slowest_try_ms = max(job.slowest_try_ms, int(1000 * (time.monotonic() - began)))

    def by_group(self, jobs: Sequence[AnyJob]) -> dict[Group | None, list[AnyJob]]:
        """Those that can be written together. Under None are those with nothing to write."""
        groups = defaultdict(list)
        for job in jobs:
            groups[Group.of(job.change) if job.change else None].append(job)
        return groups

    def write(self, jobs: Sequence[Job], shared: bool = False, quickly: Evaluate | None = None) -> None:
        """They must be of one group. If `shared`, other threads' jobs may go into the same statement.

        A strand that may have folds to write gives `quickly`, which `Committer.commit` explains.
        """
        began = time.monotonic()
        if changes := [job.change for job in jobs if job.change]:
            for job, error in zip(jobs, self._committer.commit(changes, shared, quickly), strict=True):
                job.error = error
                if error:
                    job.slowest_try_ms = max(job.slowest_try_ms, int(1000 * (time.monotonic() - began)))

    def settle(self, job: Job) -> int | None:
        """The milliseconds after which a job that lost a race, or was not decided, must go again.

        Otherwise it is committed, and the caller must make its attempts. Or it has an error, and the caller
        may try it again: after an Outage, that finds out whether it was committed.
        """
        job.kept, job.known = None, NOTHING_KNOWN
        attempts = job.decision.effects.attempts if job.decision else []
        if job.decision and not job.error:
            job.end(attempts)
            return None
        if job.claim:
            job.claim.lose([each.call.token for each in attempts] if isinstance(job.error, Outage) else ())
        if isinstance(job.error, Stale) and not job.start:
            job.losses += 1
            return min(2 * max(job.losses - _LOSSES_BEFORE_RESERVING, 0), _LONGEST_PAUSE_MS)
        return None if job.error else 0

    def _load_together(self, jobs: list[Job]) -> dict[bytes, StoredFlow] | None:
        """None if a Flow can't be read. Each is then loaded by itself, so that only that one fails."""
        try:
            for job in jobs:
                # Without this, a slow transition such as a cancel could lose to quick ones for ever.
                if job.is_contended:
                    until = (now := self._store.now()) + _RESERVED_MS + 3 * job.slowest_try_ms
                    job.reservation = until if self._store.reserve(job.flow, now, until) else job.reservation
            return self._store.load_flows([job.flow for job in jobs]) if jobs else {}
        except Outage:
            raise
        except Exception:
            return None

    def _letters_together(self, jobs: Sequence[Job]) -> _Letters | None:
        """None if one can't be read, as above."""
        rows = [(job.flow, key) for job in jobs for key in job.hints if key.kind is DueKind.LETTER]
        try:
            return self._store.due.letters(rows) if rows else {}
        except Outage:
            raise
        except Exception:
            return None

    def _read_ahead(self, jobs: Sequence[Job]) -> None:
        """Asks once for what the rules would ask for each Flow. If that fails, they do."""
        keys: list[str] = []
        addresses: list[Address] = []
        try:
            for job in jobs:
                if job.due and job.opened:
                    flow = job.opened.flow
                    keys += flow.exclusive_keys() if is_queued(flow.head) else ()
                    letters = (each.letter for each in job.due if isinstance(each, Delivery))
                    addresses += (address_in(flow, each) for each in letters if isinstance(each, Pair))
            if keys or addresses:
                firsts = self._store.first_in_queues(keys) if keys else {}
                quiet = self._store.signals.without_signals(addresses) if addresses else ()
                known = Known(firsts, dict.fromkeys(quiet, Pending((), ())), {})
                for job in jobs:
                    job.known = known
        except Outage:
            raise
        except Exception:
            return

    def _open(self, job: Job, found: dict[bytes, StoredFlow] | None, letters: _Letters | None) -> None:
        try:
            job.opened = job.kept or self._opened(job, found)
            job.due = [message for key in job.hints if (message := self.message_for(job.flow, key, letters))]
        except Outage:
            raise
        except Exception as error:
            job.error = error

    def _opened(self, job: Job, found: dict[bytes, StoredFlow] | None) -> Opened:
        if job.start:
            new = self._store.new_flow(job.start.new.head)
            return Opened(new, self._plans.open(new, job.start.new.records))
        if not (stored := self._store.load_flow(job.flow) if found is None else found.get(job.flow)):
            raise NoSuchFlow
        if stored.reserved_until not in (0, job.reservation) and stored.reserved_until > self._store.now():
            raise Stale
        return Opened(stored, self._plans.open(stored))

    def _decide(self, job: Job, hurry: Hurry | None) -> Decision:
        """Changes the opened Flow in place, so that is of no more use unless the decision is committed."""
        assert job.opened
        (stored, flow), claim = job.opened, job.claim
        # Found out halfway, a missing key could cost the result of a call that had been made.
        stored.keys.check_has(flow.head.key_ids)
        if flow.graph.plan.is_sensitive:
            stored.keys.check_any()
        messages = [*self._ask_for_hand_over(flow, hurry), *job.messages]
        if claim:
            messages += [Due(DueKey.work(token)) for token in claim.in_doubt]
        world = self._world(claim)
        world.known = job.known
        if hurry:
            world.hurry(hurry)
        t = Transition(flow, world, claim.id if claim else None, claim.most if claim else 0)
        t.for_runners = bool(claim and claim.for_runners)
        t.actor, deed = job.act
        advance(t, *messages, *job.due)
        note = deed and deed.note and t.masked(deed.note)

        effects, records = t.effects, _stage_records(stored, flow)
        if stored.let_go_of_large_values():
            flow.forget_records()
        has_effects = effects.events or effects.owed or effects.posts or effects.new_flows
        if records is None and not has_effects and not stored.reserved_until:  # a commit ends a reservation
            return Decision(effects, None, t.now)
        if deed and (records is not None or has_effects):
            effects.deeds.append(replace(deed, note=note))
        stored.reserved_until = 0
        effects.join_queues(*effects.new_flows.values())
        relatives = [self._stage(new, stored) for new in effects.new_flows.values()]
        change = Change(stored, records or {}, relatives, effects, effects.events, t.now)
        change.goals, change.is_sensitive = flow.graph.plan.all_goals, flow.is_sensitive
        if effects.contributions:
            change.actor = t.actor
            change.list_failed = FailedFolds(flow, world, effects).list_in
        if job.start:
            effects.join_queues(job.start.new)
            change.revision = job.start.revision
        return Decision(effects, change, t.now)

    def _ask_for_hand_over(self, flow: Flow, hurry: Hurry | None) -> list[Message]:
        """The earlier child answers in a commit of its own. It never asks back, so this can't deadlock."""
        if not (flow.head.retry_of and (request := taking_over.request_of(flow))):
            return []
        if hurry:
            raise TooSlow
        try:
            return [TakeOver(self.apply(flow_key(flow.head.retry_of), request).handed_over)]
        except NoSuchFlow:
            return []

    def _stage(self, new: NewFlow, starter: StoredFlow) -> Staged:
        stored = self._store.new_flow(new.head, starter.root if new.head.parent else None)
        return Staged(stored, _stage_records(stored, self._plans.open(stored, new.records)) or {})


def _stage_records(stored: StoredFlow, flow: Flow) -> dict[str, str] | None:
    records = flow.take_touched()
    return stored.stage(records, masked_forms(flow, records) if stored.keys or flow.is_sensitive else {})
