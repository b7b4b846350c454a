"""Load, decide, commit: the only way in which a Flow changes."""

import random
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from argyll.core.advance import advance
from argyll.core.retry import taking_over
from argyll.core.state.flow import Flow
from argyll.core.state.masking import masked_forms
from argyll.core.state.transition import Transition, World
from argyll.engine.commit.committer import Committer
from argyll.engine.commit.locks import KeyedLock, KeyedLocks
from argyll.engine.gates import Gates
from argyll.engine.plans import Plans
from argyll.model.errors import Stale, Unavailable
from argyll.model.events import flow_key
from argyll.model.flows.due import RESUME, DueKey, DueKind
from argyll.model.flows.effects import Effects, NewFlow
from argyll.model.flows.messages import Delivery, Due, Message, TakeOver
from argyll.store.changes import Change, Staged
from argyll.store.forms.flows import StoredFlow
from argyll.store.interface import Store

LOSSES_BEFORE_RESERVING = 3
_RESERVED_MS = 250  # and three times as long as the try that lost
_LONGEST_PAUSE = 0.05


class NoSuchFlow(Exception):
    pass


class Claimant(NamedTuple):
    """A worker that is free to make `room` calls. Each transition gets a claim of its own."""

    claim: str | None
    gates: Gates
    room: int = 1


NOBODY = Claimant(None, Gates(), room=0)


class Opened(NamedTuple):
    stored: StoredFlow
    flow: Flow


class Decision(NamedTuple):
    effects: Effects
    change: Change | None  # None if there is nothing to write
    at: int


class Transitions:
    def __init__(
        self, store: Store, plans: Plans, committer: Committer, world: Callable[[Gates], World]
    ) -> None:
        self._store = store
        self._plans = plans
        self._committer = committer
        self._world = world
        self._locks: KeyedLocks[Opened] = KeyedLocks()

    def message_for(self, flow: bytes, key: DueKey) -> Due | Delivery | None:
        """What a hint for this due row comes to. None for a letter that has been read."""
        if key.kind is not DueKind.LETTER:
            return Due(key)
        letter = self._store.due.letter(flow, key)
        return None if letter is None else Delivery(key, letter)

    def create(self, new: NewFlow, revision: int) -> bool:
        """False if the id is taken, a key that must be free is not, or the catalog has left that revision."""
        stored = self._store.new_flow(new.head)
        opened = Opened(stored, self._plans.open(stored, new.records))
        with self._locks.interest(stored.key) as entry, entry.lock:
            try:
                decision = self.decide(opened, [Due(RESUME)], NOBODY, revision)
                decision.effects.join_queues(new)
                self._commit(decision)
            except Stale:
                return False
        return True

    def apply(self, key: bytes, *messages: Message, claimant: Claimant = NOBODY) -> Effects:
        """Returns the effects once they are committed. The claimant must make the attempts among them."""
        with self._locks.interest(key) as entry, entry.lock:
            losses, reservation = 0, 0
            while True:
                began = time.monotonic()
                try:
                    return self._try(entry, key, messages, claimant, reservation)
                except Stale:
                    losses += 1
                if losses < LOSSES_BEFORE_RESERVING:
                    continue
                if renewed := self.reserve(key, int(1000 * (time.monotonic() - began))):
                    reservation = renewed
                else:
                    time.sleep(random.uniform(0, min(losses / 500, _LONGEST_PAUSE)))

    def reserve(self, key: bytes, last_try_ms: int) -> int:
        """Without this, a slow transition such as a cancel could lose to quick ones for ever.

        Returns the reservation, or 0 if another has one.
        """
        now = self._store.now()
        until = now + _RESERVED_MS + 3 * last_try_ms
        return until if self._store.reserve(key, now, until) else 0

    def open(self, key: bytes, own_reservation: int = 0, stored: StoredFlow | None = None) -> Opened:
        """Loads the Flow, unless it is given."""
        if not (stored := stored or self._store.load_flow(key)):
            raise NoSuchFlow
        is_reserved = stored.reserved_until > self._store.now()
        if is_reserved and stored.reserved_until != own_reservation:
            raise Stale
        return Opened(stored, self._plans.open(stored))

    def decide(
        self,
        opened: Opened,
        messages: Sequence[Message],
        claimant: Claimant,
        revision: int = 0,
        world: World | None = None,
    ) -> Decision:
        """Changes `opened` in place, so drop it unless the decision is then committed."""
        stored, flow = opened
        # Found out halfway, a missing key could cost the result of a call that had been made.
        stored.keys.check_has(flow.head.key_ids)
        if flow.graph.plan.is_sensitive:
            stored.keys.check_any()
        messages = [*self._ask_for_hand_over(flow), *messages]
        t = Transition(flow, world or self._world(claimant.gates), claimant.claim, claimant.room)
        advance(t, *messages)
        effects, records = t.effects, _stage_records(stored, flow)
        if stored.let_go_of_large_values():
            flow.forget_records()
        has_effects = effects.events or effects.owed or effects.posts or effects.new_flows
        if records is None and not has_effects and not stored.reserved_until:  # a commit ends a reservation
            return Decision(effects, None, t.now)
        stored.reserved_until = 0
        effects.join_queues(*effects.new_flows)
        relatives = [self._stage(new, stored) for new in effects.new_flows]
        change = Change(stored, records or {}, relatives, effects, effects.events, t.now, revision)
        change.goals, change.is_sensitive = flow.graph.plan.all_goals, flow.graph.plan.is_sensitive
        return Decision(effects, change, t.now)

    def _try(
        self,
        entry: KeyedLock[Opened],
        key: bytes,
        messages: Sequence[Message],
        claimant: Claimant,
        reservation: int,
    ) -> Effects:
        """A Flow that was kept in memory may be out of date, and only a commit shows that it is not.

        So a refusal, or a decision to change nothing, counts only if the Flow has just been loaded.
        """
        kept, entry.kept = entry.kept, None
        opened = kept or self.open(key, reservation)
        try:
            decision = self.decide(opened, messages, claimant)
        except Exception as error:
            if kept and not isinstance(error, Unavailable):
                raise Stale from error
            raise
        if kept and not decision.change:
            raise Stale
        self._commit(decision)
        entry.kept = opened
        return decision.effects

    def _ask_for_hand_over(self, flow: Flow) -> list[TakeOver]:
        """The earlier child answers in a commit of its own. It never asks back, so this can't deadlock."""
        if not (flow.head.retry_of and (request := taking_over.request_of(flow))):
            return []
        try:
            return [TakeOver(self.apply(flow_key(flow.head.retry_of), request).handed_over)]
        except NoSuchFlow:
            return []

    def _stage(self, new: NewFlow, starter: StoredFlow) -> Staged:
        stored = self._store.new_flow(new.head, starter.root if new.head.parent else None)
        return Staged(stored, _stage_records(stored, self._plans.open(stored, new.records)) or {})

    def _commit(self, decision: Decision) -> None:
        if decision.change:
            self._committer.commit(decision.change)


def _stage_records(stored: StoredFlow, flow: Flow) -> dict[str, str] | None:
    plan, records = flow.graph.plan, flow.take_touched()
    return stored.stage(records, masked_forms(plan, records) if stored.keys or plan.is_sensitive else {})
