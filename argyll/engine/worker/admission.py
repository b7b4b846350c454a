"""A worker's cap on calls under way, and how its Steps share that."""

import threading
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from argyll.core.kinds import kind_of
from argyll.model.flows.due import Hint
from argyll.model.flows.holds import Hold, HoldKind, Work
from argyll.model.waiting.priority import Turns
from argyll.store.interface import Store

_RELEASED_AT_ONCE = 64


class Place(NamedTuple):
    """One attempt's part of the cap. It keeps that while its claim is in doubt or being renewed."""

    claim: str
    token: str


class Admission:
    """Four fifths of the cap are open to any Step. The last fifth is kept for Steps that have few calls.

    Few is less than the square root of what is still free. So each Step whose service hangs takes a
    smaller part of it than the one before, and many of them still leave room for the rest.
    """

    kind = HoldKind.THREAD

    def __init__(self, store: Store, cap: int) -> None:
        self._store = store
        self._cap = cap
        self._reserve = max(cap // 5, min(cap // 2, 2))
        self._turns = Turns()
        self._lock = threading.Lock()
        self._calls: Counter[str] = Counter()
        self._places: dict[Place, str] = {}  # the Step of each
        # For each Step with held work, since when the youngest that has been released was due.
        self._released_up_to: dict[str, int] = {}

    def admit(self, work: Work, claim: str) -> Hold | None:
        """Work that is admitted has a place until `free`. It never passes its Step's held work."""
        step_id, place = work.step.id, Place(claim, work.token)
        if not kind_of(work.step).makes_calls:
            return None
        with self._lock:
            if place in self._places:
                return None
            is_next = work.since <= self._released_up_to.get(step_id, work.since)
            if is_next and self._has_room(self._calls[step_id], len(self._places)):
                self._places[place] = step_id
                self._calls[step_id] += 1
                return None
            self._released_up_to.setdefault(step_id, 0)
        return Hold(self.kind, step_id)

    def free(self, places: Iterable[Place]) -> None:
        with self._lock:
            for place in places:
                if (step_id := self._places.pop(place, None)) is not None:
                    self._calls[step_id] -= 1
                    if not self._calls[step_id]:
                        del self._calls[step_id]

    def release(self, hold: Hold) -> list[Hint]:
        """Work that another worker held back may have room here."""
        with self._lock:
            self._released_up_to.setdefault(hold.step_id, 0)
        return self.release_next()

    @property
    def can_release(self) -> bool:
        with self._lock:
            return any(self._has_room(self._calls[each], len(self._places)) for each in self._released_up_to)

    def release_next(self) -> list[Hint]:
        """The held work that there is room for now."""
        released = []
        for step_id, share in self._shares().items():
            hold = Hold(self.kind, step_id)
            if count := self._turns.for_lower_work(step_id, share):
                self._store.due.promote(hold, count)
            hints = self._store.due.release(hold, share)
            released += hints
            with self._lock:
                up_to = self._released_up_to.pop(step_id, 0)
                if len(hints) == share:  # more may be held; among equals, this Step now goes last
                    self._released_up_to[step_id] = max(up_to, *(hint.at for hint in hints))
        return released

    def _shares(self) -> Counter[str]:
        """Each free place goes to the Step that has the fewest calls."""
        shares: Counter[str] = Counter()
        with self._lock:
            calls = {step_id: self._calls[step_id] for step_id in self._released_up_to}
            total = len(self._places)
        for given in range(_RELEASED_AT_ONCE if calls else 0):
            step_id = min(calls, key=calls.__getitem__)
            if not self._has_room(calls[step_id], total + given):
                break
            calls[step_id] += 1
            shares[step_id] += 1
        return shares

    def _has_room(self, steps_calls: int, all_calls: int) -> bool:
        free = self._cap - all_calls
        return free > self._reserve or free > steps_calls**2
