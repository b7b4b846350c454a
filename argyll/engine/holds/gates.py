"""What a gate is, the simple ones, and a worker's caps on calls under way: in all, and for each Step."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple
from zlib import crc32

from argyll.core.kinds import kind_of
from argyll.engine.catalog import CatalogService
from argyll.engine.pauses import Pauses
from argyll.model.definitions.connections import Connection, subject_of
from argyll.model.definitions.steps import Mode
from argyll.model.flows.holds import Hold, HoldKind, Place, Seat, Slot, Work
from argyll.store.interface import Store

_CHOICES = 64  # workers that choose among many free slots seldom choose the same
_SOON_MS = 20

_SHARED_AT_ONCE = 64
_SHORT_SECONDS = 0.2  # a gate that still has no place has asked again by then
_CAPPED = "capped"  # the detail of a hold for work to which the cap for each Step applies


class Room(NamedTuple):
    """For how much of the work in a queue. The gate is asked again within a second, whatever it says."""

    work: int
    ask_again_in: int | None = None  # milliseconds


NO_ROOM = Room(0)
ROOM_FOR_ALL = Room(256)  # at a time
NO_ROOM_YET = Room(0, _SOON_MS)


class Gate:
    """Decides one kind of hold. `hold_for` and `take` may be called by any thread."""

    kind: HoldKind

    def hold_for(self, work: Work) -> Hold | None:
        """What the work must wait for if there is no room. None if this gate has no say in it."""
        raise NotImplementedError

    def room(self, hold: Hold, queues: Collection[Hold]) -> Room:
        """`queues` are all that the worker knows of, for a gate whose queues share their room."""
        raise NotImplementedError

    def take(self, hold: Hold, work: Work, place: Place) -> Hold | Slot | Seat | None:
        """Sets room aside until `free`, and returns any slot that the commit must take. Or else the hold."""
        return None if self.room(hold, ()).work else hold

    def free(self, places: Collection[Place]) -> bool:
        """These attempts are over, or will not be made. Returns whether its queues may have room now."""
        return False

    def has_chores(self) -> bool:
        """While it has, `do_chores` is called many times a second."""
        return False

    def do_chores(self) -> Iterable[Hold]:
        """Returns the queues that this has made room for."""
        return ()


def common_gates(store: Store, catalog: CatalogService, pauses: Pauses) -> list[Gate]:
    """Those that every worker has, the Sandbox's too."""
    return [PauseGate(pauses), SlotGate(store, catalog), RunnerGate()]


class PauseGate(Gate):
    kind = HoldKind.PAUSED

    def __init__(self, pauses: Pauses) -> None:
        self._is_paused = pauses.is_paused

    def hold_for(self, work: Work) -> Hold | None:
        if self._is_paused(work.step.id):
            return Hold(self.kind, work.step.id)
        if work.step.connection and self._is_paused(subject := subject_of(work.step.connection)):
            return Hold(self.kind, subject)
        return None

    def room(self, hold: Hold, queues: Collection[Hold]) -> Room:
        return NO_ROOM if self._is_paused(hold.step_id) else ROOM_FOR_ALL


class HealthGate(Gate):
    kind = HoldKind.HEALTH

    def __init__(self, failing: Callable[[], Collection[Hold]]) -> None:
        self._failing = failing

    def hold_for(self, work: Work) -> Hold | None:
        if not (failing := self._failing()) or not (probe := kind_of(work.step).probe(work.step)):
            return None
        hold = Hold.for_health(work.step.id, probe.url)
        return hold if hold in failing else None

    def room(self, hold: Hold, queues: Collection[Hold]) -> Room:
        return NO_ROOM if hold in self._failing() else ROOM_FOR_ALL


class Slots:
    """Chooses slots. Only the commit takes one, and it fails if another worker was quicker."""

    def __init__(self) -> None:
        self._set_aside: dict[Place, Slot] = {}  # or two Flows of one round could choose the same

    def room(self, subject: str, cap: int, taken: Collection[int]) -> Room:
        if free := self._free(subject, cap, taken):
            return Room(len(free))
        return NO_ROOM if len(taken) >= cap else NO_ROOM_YET  # a slot that is only set aside may come back

    def choose(self, subject: str, cap: int, taken: Collection[int], place: Place) -> Slot | None:
        self.free([place])  # a claim in doubt asks again
        if not (free := self._free(subject, cap, taken)):
            return None
        slot = self._set_aside[place] = Slot(subject, free[crc32(place.token.encode()) % len(free)], cap)
        return slot

    def free(self, places: Iterable[Place]) -> None:
        for place in places if self._set_aside else ():
            self._set_aside.pop(place, None)

    def _free(self, subject: str, cap: int, taken: Collection[int]) -> list[int]:
        set_aside = {slot.number for slot in self._set_aside.copy().values() if slot.step_id == subject}
        # Slots above a lowered cap still count, so racing workers may choose among no more than are left.
        count = max(min(cap - len(taken), len(set_aside) + _CHOICES), 0)
        free = sorted(set(range(len(taken) + count)).difference(taken))[:count]
        return [number for number in free if number not in set_aside]


class SlotGate(Gate):
    """Keeps a Step within its max_concurrency, over all Flows and workers."""

    kind = HoldKind.SLOT

    def __init__(self, store: Store, catalog: CatalogService) -> None:
        self._taken = store.due.slots_taken
        self._catalog = catalog
        self._slots = Slots()

    def hold_for(self, work: Work) -> Hold | None:
        return Hold.for_slot(work.step.id, work.cap) if work.cap else None

    def room(self, hold: Hold, queues: Collection[Hold]) -> Room:
        step = self._catalog.cached().steps.get(hold.step_id)
        if step and step.work.max_concurrency != hold.cap:  # the work asks again, and joins today's queue
            return ROOM_FOR_ALL
        return self._slots.room(hold.step_id, hold.cap, self._taken(hold.step_id))

    def take(self, hold: Hold, work: Work, place: Place) -> Hold | Slot:
        return self._slots.choose(hold.step_id, hold.cap, self._taken(hold.step_id), place) or hold

    def free(self, places: Collection[Place]) -> bool:
        self._slots.free(places)
        return False  # the commit that frees the slot sends a hint


class RunnerGate(Gate):
    """A worker has no room for a runner's work. `runners.py` has the gate of a process that has."""

    kind = HoldKind.RUNNER

    def hold_for(self, work: Work) -> Hold | None:
        return Hold(self.kind, work.step.id) if work.step.runner else None

    def room(self, hold: Hold, queues: Collection[Hold]) -> Room:
        return NO_ROOM


class AllCalls:
    """Those that a worker has under way, whatever their namespaces."""

    def __init__(self) -> None:
        self.lock = threading.Lock()  # a helper thread and the round must not both take the last place
        self.count = 0
        self.short: dict[Admission, float] = {}  # the gates that have found no place, and when they last did


class Admission(Gate):
    """Four fifths of the cap are open to any Step. The last fifth is kept for Steps that have few calls.

    Few is less than the square root of what is still free. So each Step whose service hangs takes a
    smaller part of it than the one before, and many of them still leave room for the rest.

    While one namespace finds no place, those that have more calls than it begin none.
    `step_cap` spares a small service the flood after a pause. It is for sync calls with no other cap.
    """

    kind = HoldKind.THREAD

    def __init__(
        self,
        cap: int,
        step_cap: int,
        connection: Callable[[str], Connection],
        all_calls: AllCalls | None = None,
    ) -> None:
        self._cap = cap
        self._step_cap = step_cap
        self._connection = connection
        self._reserve = max(cap // 5, min(cap // 2, 2))
        self._all = all_calls or AllCalls()
        self._calls: Counter[str] = Counter()
        self._places: dict[Place, str] = {}  # the Step of each

    def hold_for(self, work: Work) -> Hold | None:
        if not kind_of(work.step).makes_calls:
            return None
        return Hold(self.kind, work.step.id, _CAPPED if self._needs_cap(work) else "")

    def room(self, hold: Hold, queues: Collection[Hold]) -> Room:
        """Each free place goes to the Step that has the fewest calls."""
        total = self._all.count
        if not self._may_begin(hold):
            # Nothing tells this gate when another namespace frees a place, or has got its own.
            is_alone = total == len(self._places) and self._all.short.keys() <= {self}
            return NO_ROOM if is_alone else NO_ROOM_YET
        calls = {each: self._calls[each.step_id] for each in queues if each.kind is self.kind}
        share = given = 0
        while calls and given < _SHARED_AT_ONCE:
            first = min(calls, key=calls.__getitem__)
            if self._has_room(first, calls[first], total + given):
                calls[first] += 1
                given += 1
                share += first == hold
            else:
                del calls[first]
        return Room(share) if share else NO_ROOM_YET  # the others may have less work than their shares

    def take(self, hold: Hold, work: Work, place: Place) -> Hold | None:
        with self._all.lock:
            if place not in self._places:
                if not self._may_begin(hold):
                    return hold
                self._places[place] = hold.step_id
                self._calls[hold.step_id] += 1
                self._all.count += 1
        return None

    def free(self, places: Collection[Place]) -> bool:
        with self._all.lock:
            freed = [self._places.pop(place) for place in places if place in self._places]
            self._calls.subtract(freed)
            self._all.count -= len(freed)
        return bool(freed)

    def _needs_cap(self, work: Work) -> bool:
        if work.cap or not (http := work.step.http):
            return False
        is_sync = http.invoke.mode is Mode.SYNC or (http.compensate and http.compensate.mode is Mode.SYNC)
        return bool(is_sync) and not (http.connection and self._connection(http.connection).max_concurrency)

    def _may_begin(self, hold: Hold) -> bool:
        own, short = self._calls[hold.step_id], self._all.short
        if not self._has_room(hold, own, self._all.count):
            if self._has_room(hold, own, 0):  # so it is not the Step's own cap
                short[self] = time.monotonic()
            return False
        for other, at in short.copy().items():
            if time.monotonic() - at > _SHORT_SECONDS:
                short.pop(other, None)
            elif len(other._places) < len(self._places):
                return False
        return True

    def _has_room(self, hold: Hold, steps_calls: int, all_calls: int) -> bool:
        if hold.detail == _CAPPED and steps_calls >= self._step_cap:
            return False
        free = self._cap - all_calls
        return free > self._reserve or free > steps_calls**2
