"""Taking work out of the queues, for the requests that have room."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import count

from argyll.engine.catalog import CatalogService
from argyll.engine.holds.gates import SlotGate
from argyll.engine.holds.queues import share_next_turns
from argyll.engine.holds.runners import Asker
from argyll.model.flows.due import Hint
from argyll.model.flows.holds import Hold, HoldKind
from argyll.model.waiting.priority import Turns
from argyll.store.interface import Store

POLL_MS = 1000

_MOST_AT_ONCE = 128
_STARVED_MS = 1000
_MOST_RACES = 3


class Offers:
    """One query a second finds what no news has told of, however many requests wait."""

    def __init__(self, store: Store, catalog: CatalogService, slots: SlotGate) -> None:
        self._store = store
        self._catalog = catalog
        self._slots = slots
        self.behind: dict[Hold, Turns] = {}  # the queues with more work than room, which new work must join
        self._polled_at = 0
        self._queued: set[str] = set()  # the Steps that may have work
        self._news: set[str] = set()  # those to look at for every request
        self._wanted: set[frozenset[str]] = set()  # the lists of Steps to look at
        self._waits_since: dict[str, int] = {}  # for their next turn, of the Steps in `behind`
        self._last_turn: dict[str, int] = {}  # by Step, in the order of `_turns`
        self._turns = count(1)
        self._full: set[str] = set()  # the Steps that get no room until there is news
        self._races_lost = 0

    @property
    def has_more(self) -> bool:
        return bool(self._news or self._wanted)

    def hear(self, step_ids: Iterable[str]) -> None:
        self._news.update(step_ids)
        self._full -= self._news

    def hear_of_refusal(self, step_id: str) -> None:
        """Work that was offered is held again, as under a cap that only its plan still knows."""
        self._full.add(step_id)

    def look_for(self, asker: Asker) -> None:
        """One that can wait leaves the query out if its queues were empty, since news of work will come."""
        steps = asker.ask.steps
        if steps and asker.room and not (asker.may_wait and self._queued.isdisjoint(steps)):
            self._wanted.add(steps)

    def has_more_for(self, asker: Asker) -> bool:
        return bool(asker.room) and any(hold.step_id in (asker.ask.steps or ()) for hold in self.behind)

    def take(
        self, by_steps: dict[frozenset[str], dict[Asker, None]], successes: Counter[Asker], now: int
    ) -> list[Hint]:
        """Room is kept for the work that `successes` may make ready, unless a queue has long had none."""
        if by_steps and abs(now - self._polled_at) >= POLL_MS:
            self._poll(now)
        news, self._news, wanted, self._wanted = self._news, set(), self._wanted, set()
        self._queued |= news
        hints: list[Hint] = []
        for steps, everyone in list(by_steps.items()):
            if steps in wanted or not news.isdisjoint(steps):
                askers = [each for each in everyone if each.room and not each.is_gone()]
                is_starved = any(
                    at < now - _STARVED_MS for id, at in self._waits_since.items() if id in steps
                )
                room = sum(max(each.room - (0 if is_starved else successes[each]), 0) for each in askers)
                hints += self._take(steps, askers, room, now) if askers else ()
        return hints

    def _poll(self, now: int) -> None:
        self._polled_at, self._full = now, set()
        self._catalog.current()  # for its caps, since this process may serve nothing else that reads it
        holds = [hold for hold in self._store.due.holds() if hold.kind is HoldKind.RUNNER]
        self._queued = {hold.step_id for hold in holds}
        self._news |= self._queued
        for hold in self.behind.keys() - holds:
            self._forget(hold)

    def _take(self, steps: frozenset[str], askers: Collection[Asker], room: int, now: int) -> list[Hint]:
        most = min(room, _MOST_AT_ONCE)
        in_turn = sorted(steps, key=lambda step_id: (self._last_turn.get(step_id, 0), step_id))
        rooms = {Hold(HoldKind.RUNNER, step_id): self._room_in(step_id, most) for step_id in in_turn}
        hints, more = self._store.runners.offer(rooms, most, {each.ask.runner for each in askers})
        self._last_turn |= {hint.step_id: next(self._turns) for hint in hints}
        for hold in (self.behind.keys() & rooms) - more:
            self._forget(hold)
        for hold in sorted(more, key=str):
            self._queued.add(hold.step_id)
            lacks_slot = most and not rooms[hold]
            given = [hint for hint in hints if hint.hold == hold]
            if given or lacks_slot or hold not in self.behind:
                self._waits_since[hold.step_id] = now
            share_next_turns(self._store.due, hold, self.behind.setdefault(hold, Turns()), given)
        has_lost_race = not hints and any(rooms[hold] for hold in more)  # to another process
        self._races_lost = self._races_lost + 1 if has_lost_race else 0
        if more and (hints or not room or 0 < self._races_lost <= _MOST_RACES):
            self._wanted.add(steps)  # for any room that is left after this round
        return hints

    def _room_in(self, step_id: str, most: int) -> int:
        if step_id in self._full:
            return 0
        step = self._catalog.cached().steps.get(step_id)
        if not (cap := step and step.work.max_concurrency):
            return most
        return self._slots.room(Hold.for_slot(step_id, cap), ()).work

    def _forget(self, hold: Hold) -> None:
        del self.behind[hold], self._waits_since[hold.step_id]
