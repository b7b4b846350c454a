"""A worker's cap on calls under way, and how its Steps share that."""

import threading
from collections import Counter
from collections.abc import Collection

from argyll.core.kinds import kind_of
from argyll.engine.holds.gates import NO_ROOM, NO_ROOM_YET, Gate, Room
from argyll.model.flows.holds import Hold, HoldKind, Place, Work

_SHARED_AT_ONCE = 64


class Admission(Gate):
    """Four fifths of the cap are open to any Step. The last fifth is kept for Steps that have few calls.

    Few is less than the square root of what is still free. So each Step whose service hangs takes a
    smaller part of it than the one before, and many of them still leave room for the rest.
    """

    kind = HoldKind.THREAD

    def __init__(self, cap: int) -> None:
        self._cap = cap
        self._reserve = max(cap // 5, min(cap // 2, 2))
        self._lock = threading.Lock()  # a helper thread and the round must not both take the last place
        self._calls: Counter[str] = Counter()
        self._places: dict[Place, str] = {}  # the Step of each

    def hold_for(self, work: Work) -> Hold | None:
        return Hold(self.kind, work.step.id) if kind_of(work.step).makes_calls else None

    def room(self, hold: Hold, queues: Collection[Hold]) -> Room:
        """Each free place goes to the Step that has the fewest calls."""
        own, total = self._calls[hold.step_id], len(self._places)
        if not self._has_room(own, total):
            return NO_ROOM
        calls = {each.step_id: self._calls[each.step_id] for each in queues if each.kind is self.kind}
        share = 0
        for given in range(_SHARED_AT_ONCE):
            step_id = min(calls, key=calls.__getitem__)
            if not self._has_room(calls[step_id], total + given):
                break
            calls[step_id] += 1
            share += step_id == hold.step_id
        return Room(share) if share else NO_ROOM_YET  # the others may have less work than their shares

    def take(self, hold: Hold, work: Work, place: Place) -> Hold | None:
        with self._lock:
            if place not in self._places:
                if not self._has_room(self._calls[hold.step_id], len(self._places)):
                    return hold
                self._places[place] = hold.step_id
                self._calls[hold.step_id] += 1
        return None

    def free(self, places: Collection[Place]) -> bool:
        with self._lock:
            freed = [self._places.pop(place) for place in places if place in self._places]
            self._calls.subtract(freed)
        return bool(freed)

    def _has_room(self, steps_calls: int, all_calls: int) -> bool:
        free = self._cap - all_calls
        return free > self._reserve or free > steps_calls**2
