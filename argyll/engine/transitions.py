"""Load, decide, commit: the only way in which a Flow changes."""

import random
import time
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

from argyll.core.advance import advance
from argyll.core.state import Flow
from argyll.core.transition import Transition
from argyll.engine.commits import Committer
from argyll.engine.plans import Plans
from argyll.engine.turns import Turn, Turns
from argyll.engine.world import Gate, RealWorld, Rule
from argyll.model.effects import RESUME, Attempt, NewFlow
from argyll.model.errors import Stale, Unavailable
from argyll.model.events import flow_key
from argyll.model.messages import Due, Message
from argyll.model.policy import Policy
from argyll.scripts import Scripts
from argyll.store import flows, writes
from argyll.store.database import Database
from argyll.store.flows import StoredFlow

_LOSSES_BEFORE_RESERVING = 3
_RESERVED_MS = 250  # and three times as long as the try that lost
_LONGEST_PAUSE = 0.05


class NoSuchFlow(Exception):
    pass


class ClaimInDoubt(Unavailable):
    """A commit that claimed this attempt got no answer."""

    def __init__(self, attempt: Attempt) -> None:
        super().__init__("Postgres gave no answer")
        self.attempt = attempt


class Claimant(NamedTuple):
    """A worker that is free to make one call."""

    claim: str
    gate: Gate


class _Opened(NamedTuple):
    stored: StoredFlow
    flow: Flow


class Transitions:
    def __init__(
        self, database: Database, plans: Plans, scripts: Scripts, policy: Policy, committer: Committer
    ) -> None:
        self._database = database
        self._plans = plans
        self._scripts = scripts
        self._policy = policy
        self._committer = committer
        self._turns: Turns[_Opened] = Turns()

    def keeping(self, key: bytes) -> AbstractContextManager[object]:
        """While this is entered the Flow stays in memory, so its next transition need not load it."""
        return self._turns.interest(key)

    def create(self, new: NewFlow, revision: int) -> bool:
        """False if the id is taken, or the catalog is no longer at that revision."""
        stored = StoredFlow(self._database, new.head)
        flow = Flow(new.head, self._plans.graph(new.head.plan), stored, new.records)
        with self._turns.interest(stored.key) as turn, turn.lock:
            try:
                self._run(_Opened(stored, flow), lambda t: advance(t, Due(RESUME)), None, revision)
            except Stale:
                return False
        return True

    def apply(self, key: bytes, message: Message, claimant: Claimant | None = None) -> Attempt | None:
        """Returns the attempt that the claimant must now make, if the transition claimed one."""
        return self.decide(key, lambda t: advance(t, message), claimant)

    def decide(self, key: bytes, rule: Rule, claimant: Claimant | None = None) -> Attempt | None:
        with self._turns.interest(key) as turn, turn.lock:
            losses, reservation = 0, 0
            while True:
                began = time.monotonic()
                try:
                    return self._try(turn, key, rule, claimant, reservation)
                except Stale:
                    losses += 1
                if losses < _LOSSES_BEFORE_RESERVING:
                    continue
                # Or a slow transition, such as a cancel, would never get in between quick ones.
                now = self._database.now()
                until = now + _RESERVED_MS + int(3000 * (time.monotonic() - began))
                if flows.reserve(self._database, key, now, until):
                    reservation = until
                else:
                    time.sleep(random.uniform(0, min(losses / 500, _LONGEST_PAUSE)))

    def _amend(self, flow_id: str, rule: Rule) -> None:
        """Runs within another Flow's turn. That Flow is always the younger, so the two cannot deadlock."""
        with suppress(NoSuchFlow):
            self.decide(flow_key(flow_id), rule)

    def _try(
        self, turn: Turn[_Opened], key: bytes, rule: Rule, claimant: Claimant | None, reservation: int
    ) -> Attempt | None:
        """A kept Flow may be behind, which only a commit shows. Any other result is sought afresh."""
        kept, turn.kept = turn.kept, None
        opened = kept or self._open(key)
        if not kept and reservation != opened.stored.reserved_until > self._database.now():
            raise Stale
        try:
            committed, attempt = self._run(opened, rule, claimant)
        except Exception as error:
            if kept and not isinstance(error, Unavailable):
                raise Stale from error
            raise
        if kept and not committed:
            raise Stale
        turn.kept = opened
        return attempt

    def _open(self, key: bytes) -> _Opened:
        if not (stored := flows.load(self._database, key)):
            raise NoSuchFlow
        return _Opened(stored, Flow(stored.head, self._plans.graph(stored.head.plan), stored))

    def _run(
        self, opened: _Opened, rule: Rule, claimant: Claimant | None, revision: int = 0
    ) -> tuple[bool, Attempt | None]:
        stored, flow = opened
        claim, gate = claimant or (None, None)
        world = RealWorld(self._database, self._scripts.evaluate, self._policy, gate, stored.key, self._amend)
        t = Transition(flow, world, claim)
        rule(t)
        effects, records = t.effects, stored.stage(flow.take_touched())
        has_effects = effects.events or effects.owed or effects.posts or effects.new_flows
        if records is None and not has_effects and not stored.reserved_until:  # a commit ends a reservation
            return False, effects.attempt
        stored.reserved_until = 0
        try:
            self._committer.commit(
                writes.prepare(self._database, stored, records or {}, effects, t.now, revision)
            )
        except Unavailable as error:
            if effects.attempt:
                raise ClaimInDoubt(effects.attempt) from error
            raise
        return True, effects.attempt
