"""The gate for Connections: their rates, their caps, and what a 429 asks for."""

import threading
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from argyll.engine.connections import FRESH_MS, Connections
from argyll.engine.holds.gates import ROOM_FOR_ALL, Gate, Room, Slots
from argyll.engine.pauses import Pauses
from argyll.model.definitions.connections import Connection
from argyll.model.flows.holds import Hold, HoldKind, Limit, Place, Slot, Work
from argyll.model.waiting import rates
from argyll.model.waiting.rates import Grant, Rate
from argyll.store.interface import Store
from argyll.store.interface.due import Traffic, TrafficStore

_IDLE_MS = 100  # then calls that nobody wants go back, for other workers to use

_SHORTEST_WAIT_MS = rates.LOOK_AHEAD_MS // 2
_PARTS_OF_A_LIMIT = 8  # a grant is one, so that other workers find some left
_LARGEST_GRANT = 64


@dataclass(slots=True)
class _OpenGrant:
    rate: Rate
    grant: Grant
    used: int = 0
    last_at: int = 0
    connecting: set[Place] = field(default_factory=set)  # the calls that have begun and not left

    def left(self, now: int) -> int:
        return self.grant.calls - self.used if now <= self.grant.closes_at else 0


class Allowance:
    """One worker's part of a Connection's rate: the grants that it holds, and any Retry-After.

    Only `begin` keeps the rate. `set_aside` keeps a worker from claiming more than it could begin.

    Any thread may use it. `read`, `take`, `take_one` and `give_back` ask the store, and the rest never waits.
    """

    def __init__(self, store: TrafficStore, connection_id: str) -> None:
        self.read_at = 0
        self.held_until = 0  # by a Retry-After
        self.last_reached = Limit.RATE
        self._stored_until = 0  # `held_until`, as far as the store knows it
        self._store = store
        self._id = connection_id
        self._lock = threading.Lock()
        self._grants: list[_OpenGrant] = []  # in the order in which they open
        self._set_aside: dict[Place, int] = {}  # when the call that is meant for each is lost

    @property
    def has_chores(self) -> bool:
        """While it has, `give_back` must be called many times a second."""
        return bool(self._grants) or self.held_until > self._stored_until

    def read(self, now: int) -> Traffic:
        traffic = self._store.read(self._id)
        self.read_at, self._stored_until = now, traffic.held_until
        self.hold_back(traffic.held_until)
        return traffic

    def hold_back(self, until: int) -> None:
        with self._lock:
            self.held_until = max(self.held_until, until)

    def spare(self, now: int) -> int:
        with self._lock:
            return self._spare(now)

    def set_aside(self, place: Place, now: int) -> bool:
        with self._lock:
            if self._spare(now) > 0:
                self._set_aside[place] = self._grants[-1].grant.closes_at
            return place in self._set_aside

    def forget(self, places: Iterable[Place]) -> None:
        with self._lock:
            for place in places if self._grants or self._set_aside else ():
                self._set_aside.pop(place, None)
                for each in self._grants:
                    each.connecting.discard(place)

    def begin(self, connection: Connection, place: Place, now: int) -> int | None:
        """Counts a call and returns 0, or says how long to wait before asking again. None if it may not."""
        if now < self.held_until:
            return None
        if not connection.rate:
            return 0
        with self._lock:
            if not (each := next((one for one in self._grants if one.left(now)), None)):
                return None
            if now < each.grant.opens_at:
                return each.grant.opens_at - now
            each.used, each.last_at = each.used + 1, now
            each.connecting.add(place)
            self._set_aside.pop(place, None)
            return 0

    def sent(self, place: Place, now: int) -> None:
        """Counts the call from now, or one that had a slow handshake would arrive too close to later ones."""
        with self._lock:
            for each in self._grants:
                if place in each.connecting:
                    each.connecting.remove(place)
                    each.last_at = now

    def take(self, rate: Rate, wanted: int, now: int) -> bool:
        """Adds a grant of at most so many calls, if the rate has room."""
        while True:
            before = self._store.read(self._id).counted
            after, grant = rates.take(rate, before, wanted, now)
            if not grant:
                return False
            if self._store.recount(self._id, before, after):
                with self._lock:
                    self._grants.append(_OpenGrant(rate, grant))
                    self._grants.sort(key=lambda each: each.grant.opens_at)
                return True

    def take_one(self, connection: Connection, now: int) -> bool:
        """For a call that is claimed and whose grant has run out, as after a slow commit."""
        if not connection.rate or now < self.held_until:
            return False
        self.give_back(now)
        return self.take(connection.rate, 1, now)

    def give_back(self, now: int) -> bool:
        """Stores any Retry-After, closes the grants that are of no more use, and returns if there were any.

        After an Outage they are not closed again, since the first try may have been written.
        """
        if (until := self.held_until) > self._stored_until:
            self._store.hold_back(self._id, until)
            self._stored_until = until
        with self._lock:
            self._spare(now)
            done = [each for each in self._grants if self._is_done(each, now)]
            self._grants = [each for each in self._grants if not self._is_done(each, now)]
        while done:
            after = before = self._store.read(self._id).counted
            for each in done:
                last_at = each.grant.counted_at if each.connecting else each.last_at
                after = rates.close(each.rate, after, each.grant, each.used, last_at)
            if self._store.recount(self._id, before, after):
                return True
        return False

    def _is_done(self, each: _OpenGrant, now: int) -> bool:
        if each.connecting:
            return now > each.grant.counted_at
        is_idle = not self._set_aside and now > max(each.grant.opens_at, each.last_at) + _IDLE_MS
        return is_idle or not each.left(now)

    def _spare(self, now: int) -> int:
        self._set_aside = {place: until for place, until in self._set_aside.items() if until >= now}
        return sum(each.left(now) for each in self._grants) - len(self._set_aside)


class ConnectionGate(Gate):
    kind = HoldKind.CONNECTION

    def __init__(self, store: Store, connections: Connections, pauses: Pauses) -> None:
        self._store = store
        self._connections = connections
        self._pauses = pauses
        self._slots = Slots()
        self._allowances: dict[str, Allowance] = {}

    def allowance(self, id: str) -> Allowance:
        return self._allowances.get(id) or self._allowances.setdefault(id, Allowance(self._store.traffic, id))

    def hold_for(self, work: Work) -> Hold | None:
        id = work.step.connection
        return Hold.for_connection(id, self.allowance(id).last_reached) if id else None

    def room(self, hold: Hold, queues: Collection[Hold]) -> Room:
        assert hold.connection
        if self._pauses.is_paused(hold.step_id):  # the work asks again, and then says that it is paused
            return ROOM_FOR_ALL
        connection, allowance = self._connections.get(hold.connection), self.allowance(hold.connection)
        traffic = allowance.read(now := self._store.now())
        work, opens_at, cap = ROOM_FOR_ALL.work, allowance.held_until, connection.max_concurrency
        if rate := connection.rate:
            untaken = rates.room_at(rate, traffic.counted, now + rates.LOOK_AHEAD_MS)
            if not (work := min(max(allowance.spare(now), 0) + max(untaken, 0), work)):
                opens_at = max(opens_at, rates.next_room(rate, traffic.counted, now) - rates.LOOK_AHEAD_MS)
        if opens_at > now or not work:
            allowance.last_reached = Limit.RATE
            return Room(0, max(opens_at - now, _SHORTEST_WAIT_MS))
        if cap and (slots := self._slots.room(hold.step_id, cap, traffic.slots)).work < work:
            allowance.last_reached = Limit.SLOT
            return slots
        return Room(work)

    def take(self, hold: Hold, work: Work, place: Place) -> Hold | Slot | None:
        assert hold.connection
        connection, allowance = self._connections.get(hold.connection), self.allowance(hold.connection)
        now, rate, cap, slot = self._store.now(), connection.rate, connection.max_concurrency, None
        is_fresh = not cap and abs(now - allowance.read_at) < FRESH_MS
        taken = frozenset() if is_fresh else allowance.read(now).slots
        if now < allowance.held_until:
            return self._reached(connection.id, Limit.RATE)
        if cap and not (slot := self._slots.choose(hold.step_id, cap, taken, place)):
            return self._reached(connection.id, Limit.SLOT)
        if rate and not allowance.set_aside(place, now):
            allowance.take(rate, min(max(rate.limit // _PARTS_OF_A_LIMIT, 1), _LARGEST_GRANT), now)
            if not allowance.set_aside(place, now):
                return self._reached(connection.id, Limit.RATE)
        return slot

    def free(self, places: Collection[Place]) -> bool:
        self._slots.free(places)
        for allowance in list(self._allowances.values()):
            allowance.forget(places)
        return False

    def has_chores(self) -> bool:
        return any(allowance.has_chores for allowance in list(self._allowances.values()))

    def do_chores(self, later_by: int = 0) -> list[Hold]:
        now, busy = self._store.now() + later_by, self._allowances.copy().items()
        return [Hold.for_connection(id) for id, each in busy if each.has_chores and each.give_back(now)]

    def close(self) -> None:
        """Gives back what is left of every grant, once no more calls will begin."""
        self.do_chores(later_by=rates.LOOK_AHEAD_MS + rates.OPEN_MS + 1)

    def _reached(self, id: str, limit: Limit) -> Hold:
        self.allowance(id).last_reached = limit
        return Hold.for_connection(id, limit)
