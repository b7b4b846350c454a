"""The gate for Connections: their rates, their caps, and what a 429 asks for."""

from collections.abc import Collection

from argyll.engine.connections import FRESH_MS, Connections
from argyll.engine.holds.allowance import Allowance
from argyll.engine.holds.gates import ROOM_FOR_ALL, Gate, Room, Slots
from argyll.engine.pauses import Pauses
from argyll.model.flows.holds import Hold, HoldKind, Limit, Place, Slot, Work
from argyll.model.waiting import rates
from argyll.store.interface import Store

_SHORTEST_WAIT_MS = rates.LOOK_AHEAD_MS // 2
_PARTS_OF_A_LIMIT = 8  # a grant is one, so that other workers find some left
_LARGEST_GRANT = 64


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
