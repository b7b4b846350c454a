"""The gate for Connections: their rates, their caps, and what a 429 asks for."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from argyll.engine.connections import FRESH_MS, Connections
from argyll.engine.holds.allowance import Allowance
from argyll.engine.holds.gates import ROOM_FOR_ALL, Gate, Room, Slots
from argyll.engine.pauses import Pauses
from argyll.model.definitions.connections import Connection
from argyll.model.flows.holds import Hold, HoldKind, Limit, Place, Slot, Work
from argyll.model.waiting import rates
from argyll.store.interface import Store
from argyll.store.interface.due import Traffic

_SHORTEST_WAIT_MS = rates.LOOK_AHEAD_MS // 2
_PARTS_OF_A_LIMIT = 8  # a grant is one, so that other workers find some left
_LARGEST_GRANT = 64


@dataclass(slots=True)
class _Known:
    """What this worker knows of one Connection."""

    allowance: Allowance
    read_at: int = 0
    held_until: int = 0  # by a Retry-After
    stored_until: int = 0  # the same, as far as the store has been told
    limit: Limit = Limit.RATE  # the one that was last reached


class ConnectionGate(Gate):
    kind = HoldKind.CONNECTION

    def __init__(self, store: Store, connections: Connections, pauses: Pauses) -> None:
        self._store = store
        self._connections = connections
        self._pauses = pauses
        self._slots = Slots()
        self._known: dict[str, _Known] = {}
        self._set_aside: dict[Place, Allowance] = {}
        self._with_chores: dict[str, None] = {}  # those that have grants to close, or a Retry-After to store

    def hold_for(self, work: Work) -> Hold | None:
        id = work.step.connection
        return Hold.for_connection(id, self._of(id).limit) if id else None

    def room(self, hold: Hold, queues: Collection[Hold]) -> Room:
        assert hold.connection
        if self._pauses.is_paused(hold.step_id):  # the work asks again, and then says that it is paused
            return ROOM_FOR_ALL
        connection, known = self._connections.get(hold.connection), self._of(hold.connection)
        traffic = self._read(connection.id, now := self._store.now())
        work, opens_at = ROOM_FOR_ALL.work, known.held_until
        if rate := connection.rate:
            untaken = rates.room_at(rate, traffic.counted, now + rates.LOOK_AHEAD_MS)
            if not (work := min(max(known.allowance.spare(now), 0) + max(untaken, 0), work)):
                opens_at = max(opens_at, rates.next_room(rate, traffic.counted, now) - rates.LOOK_AHEAD_MS)
        if opens_at > now or not work:
            known.limit = Limit.RATE
            return Room(0, max(opens_at - now, _SHORTEST_WAIT_MS))
        cap = connection.max_concurrency
        if cap and (slots := self._slots.room(hold.step_id, cap, traffic.slots)).work < work:
            known.limit = Limit.SLOT
            return slots
        return Room(work)

    def take(self, hold: Hold, work: Work, place: Place) -> Hold | Slot | None:
        assert hold.connection
        connection, known = self._connections.get(hold.connection), self._of(hold.connection)
        now, rate, cap, slot = self._store.now(), connection.rate, connection.max_concurrency, None
        is_fresh = not cap and abs(now - known.read_at) < FRESH_MS
        taken = frozenset() if is_fresh else self._read(connection.id, now).slots
        if now < known.held_until:
            return self._reached(connection, Limit.RATE)
        if cap and not (slot := self._slots.choose(hold.step_id, cap, taken, place)):
            return self._reached(connection, Limit.SLOT)
        if rate:
            if not known.allowance.set_aside(place, now):
                self._take_grant(connection, min(max(rate.limit // _PARTS_OF_A_LIMIT, 1), _LARGEST_GRANT))
                if not known.allowance.set_aside(place, now):
                    return self._reached(connection, Limit.RATE)
            self._set_aside[place] = known.allowance
        return slot

    def free(self, places: Collection[Place]) -> bool:
        self._slots.free(places)
        for place in places if self._set_aside else ():
            if allowance := self._set_aside.pop(place, None):
                allowance.forget(place)
        return False

    # A call. Only `take_one` asks the store.

    def begin(self, connection: Connection, place: Place, now: int) -> int | None:
        """0 if the call must begin now, or else how long to wait before asking again. None if it may not."""
        if now < (known := self._of(connection.id)).held_until:
            return None
        return known.allowance.begin(place, now) if connection.rate else 0

    def sent(self, connection_id: str, place: Place, now: int) -> None:
        """A call that has begun is leaving now. Connecting may have taken a while."""
        self._of(connection_id).allowance.sent(place, now)

    def take_one(self, connection: Connection) -> bool:
        """For a call that is claimed and whose grant has run out, as after a slow commit."""
        known, now = self._of(connection.id), self._store.now()
        if not connection.rate or now < known.held_until:
            return False
        known.allowance.give_back(now)
        return self._take_grant(connection, 1)

    def hold_back(self, connection_id: str, until: int) -> None:
        known = self._of(connection_id)
        known.held_until = max(known.held_until, until)
        self._with_chores[connection_id] = None

    # Between calls

    def has_chores(self) -> bool:
        return bool(self._with_chores)

    def do_chores(self, later_by: int = 0) -> Iterator[Hold]:
        for id in list(self._with_chores):
            known = self._known[id]
            if (until := known.held_until) > known.stored_until:
                self._store.traffic.hold_back(id, until)
                known.stored_until = until
            if known.allowance.give_back(self._store.now() + later_by):
                yield Hold.for_connection(id)
            del self._with_chores[id]  # before looking, since another thread may be adding a chore
            if known.held_until > known.stored_until or not known.allowance.is_empty:
                self._with_chores[id] = None

    def close(self) -> None:
        """Gives back what is left of every grant, once no more calls will begin."""
        list(self.do_chores(later_by=rates.LOOK_AHEAD_MS + rates.OPEN_MS + 1))

    def _take_grant(self, connection: Connection, calls: int) -> bool:
        assert connection.rate
        if has_grant := self._of(connection.id).allowance.take(connection.rate, calls, self._store.now()):
            self._with_chores[connection.id] = None
        return has_grant

    def _reached(self, connection: Connection, limit: Limit) -> Hold:
        self._of(connection.id).limit = limit
        return Hold.for_connection(connection.id, limit)

    def _read(self, id: str, now: int) -> Traffic:
        known, traffic = self._of(id), self._store.traffic.read(id)
        known.read_at, known.stored_until = now, traffic.held_until
        if traffic.held_until > known.held_until:
            known.held_until = traffic.held_until
        return traffic

    def _of(self, id: str) -> _Known:
        return self._known.get(id) or self._known.setdefault(id, _Known(Allowance(self._store.traffic, id)))
