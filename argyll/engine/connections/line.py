"""One Connection's line of work, as one worker sees it."""

from collections import deque
from collections.abc import Collection
from zlib import crc32

from argyll.engine.connections.allowance import Allowance
from argyll.engine.connections.definitions import FRESH_MS
from argyll.model.definitions.connections import Connection, subject_of
from argyll.model.flows.due import Hint
from argyll.model.flows.holds import Hold, Limit, Slot, free_numbers
from argyll.model.waiting import rates
from argyll.model.waiting.priority import Turns
from argyll.store.interface import Store
from argyll.store.interface.due import Traffic

POLL_MS = 100

_OFFERED_AT_ONCE = 64
_LONGEST_SLEEP_MS = 1000
_PARTS_OF_A_LIMIT = 8  # a grant for work that did not wait, so that other workers find some left


class Line:
    """While work waits, only that which `offer` has named may begin. The store says which is next."""

    def __init__(self, store: Store, connection_id: str) -> None:
        self.allowance = Allowance(store.traffic, connection_id)
        self.look_at: int | None = None  # when to call `offer`; None while no work is known to wait
        self.held_until = 0  # by a Retry-After, of which the store may not know yet
        self._store = store
        self._id = connection_id
        self._offered: frozenset[str] = frozenset()
        self._traffic = Traffic()
        self._read_at = 0
        self._turns = Turns()
        self._owed_to_lower_work: deque[int] = deque()

    def admit(self, connection: Connection, token: str, unusable: Collection[Slot]) -> Hold | Slot | None:
        """`unusable` are the slots that this worker is about to take."""
        now, rate, cap = self._store.now(), connection.rate, connection.max_concurrency
        is_next = token in self._offered
        is_known_to_wait = self._traffic.has_line and not is_next
        is_fresh = abs(now - self._read_at) < FRESH_MS and (is_known_to_wait or not cap)
        traffic = self._traffic if is_fresh else self._read(now)
        if now < self.held_until:
            return self._hold(Limit.RATE)
        slot = self._free_slot(cap, traffic, unusable, token) if cap else None
        if cap and not slot:
            return self._hold(Limit.SLOT)
        if traffic.has_line and not is_next:
            return self._hold(Limit.SLOT if cap and not rate else Limit.RATE)
        if rate and not self.allowance.set_aside(token, now):
            self.allowance.take(rate, min(max(rate.limit // _PARTS_OF_A_LIMIT, 1), _OFFERED_AT_ONCE), now)
            if not self.allowance.set_aside(token, now):
                return self._hold(Limit.RATE)
        return slot

    def offer(self, connection: Connection) -> list[Hint]:
        """As much of the held work as could begin here now. It keeps its place until it is claimed."""
        now, rate, cap = self._store.now(), connection.rate, connection.max_concurrency
        self.look_at = None  # before the reading, so that work which joins after it is not overlooked
        traffic = self._read(now)
        if not traffic.has_line:
            return []
        opens_at = self.held_until
        if rate and self.allowance.spare(now) <= 0:
            opens_at = max(opens_at, rates.next_room(rate, traffic.counted, now) - rates.LOOK_AHEAD_MS)
        self.look_by(min(max(opens_at, now + POLL_MS), now + _LONGEST_SLEEP_MS))
        room = min(cap - len(traffic.slots), _OFFERED_AT_ONCE) if cap else _OFFERED_AT_ONCE
        if opens_at > now or room <= 0:
            return []
        first = self._first(room)
        claimed = {hint for hint in first if self.allowance.is_set_aside(hint.key.subject)}
        hints = [hint for hint in first if hint not in claimed]
        if rate:
            if (lacking := len(hints) - self.allowance.spare(now)) > 0:
                self.allowance.take(rate, lacking, now)
            hints = hints[: max(self.allowance.spare(now), 0)]
        self._offered = frozenset(hint.key.subject for hint in (*claimed, *hints))
        return hints

    def look_by(self, instant: int) -> None:
        look_at = self.look_at
        self.look_at = instant if look_at is None else min(look_at, instant)

    def gave_turn(self) -> None:
        """Some work has been claimed, so the next may have room."""
        if self._traffic.has_line:
            if turns := self._turns.for_lower_work(self._id, 1):
                self._owed_to_lower_work.append(turns)
            self.look_by(0)

    def _first(self, count: int) -> list[Hint]:
        if owed := sum(self._owed_to_lower_work.popleft() for _ in range(len(self._owed_to_lower_work))):
            self._store.due.promote(Hold.for_connection(self._id), owed)
        return self._store.traffic.first_in_line(self._id, count)

    def _hold(self, limit: Limit) -> Hold:
        self._traffic = self._traffic._replace(has_line=True)
        return Hold.for_connection(self._id, limit)

    def _read(self, now: int) -> Traffic:
        traffic = self._store.traffic.read(self._id)
        self._traffic, self._read_at = traffic, now
        self.held_until = max(self.held_until, traffic.held_until)
        return traffic

    def _free_slot(self, cap: int, traffic: Traffic, unusable: Collection[Slot], token: str) -> Slot | None:
        subject = subject_of(self._id)
        numbers = free_numbers(
            cap, traffic.slots, {each.number for each in unusable if each.step_id == subject}
        )
        # Workers that claim different work seldom choose the same slot.
        return Slot(subject, numbers[crc32(token.encode()) % len(numbers)], cap) if numbers else None
