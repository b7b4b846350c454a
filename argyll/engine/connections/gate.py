"""The Gate for Connections: their rates, their caps, and what a 429 asks for."""

import threading
from collections.abc import Collection

from argyll.engine.connections.definitions import Connections
from argyll.engine.connections.line import POLL_MS, Line
from argyll.engine.pauses import Pauses
from argyll.model.definitions.connections import Connection, connection_in, subject_of
from argyll.model.flows.due import Hint
from argyll.model.flows.effects import Effects
from argyll.model.flows.holds import Hold, HoldKind, Slot, Work
from argyll.model.waiting import rates
from argyll.store.interface import Store

_RELEASED_AT_ONCE = 64


class ConnectionGate:
    """One for each worker. Whoever has it must call `tend` by `next_at`, and soon after `changed` is set."""

    kind = HoldKind.CONNECTION

    def __init__(
        self, store: Store, connections: Connections, pauses: Pauses, slots_set_aside: set[Slot]
    ) -> None:
        self.changed = threading.Event()
        self._store = store
        self._connections = connections
        self._pauses = pauses
        self._slots_set_aside = slots_set_aside
        self._lines: dict[str, Line] = {}
        self._unsaved: set[str] = set()  # those whose Retry-After the store has yet to be told

    def admit(self, work: Work) -> Hold | Slot | None:
        if not (id := work.step.connection):
            return None
        line = self._line(id)
        was_empty = line.allowance.is_empty
        verdict = line.admit(self._connections.get(id), work.token, self._slots_set_aside.copy())
        if was_empty and not line.allowance.is_empty:  # its new grant must be closed in time
            self.changed.set()
        return verdict

    def release(self, hold: Hold) -> list[Hint]:
        """Only `tend` offers work, so that no two threads take grants for the same."""
        assert hold.connection
        self._look_by(hold.connection, 0)
        return []

    def after(self, effects: Effects) -> None:
        """Hears of a commit, which may have made room or added to a line."""
        for attempt in effects.attempts:
            if id := attempt.call.connection:
                self._line(id).gave_turn()
                if self._line(id).look_at is not None:
                    self.changed.set()
        for slot in effects.slots_freed:
            if id := connection_in(slot.step_id):
                self._look_by(id, 0)
        for owed in effects.owed.values():
            if owed and owed.hold and owed.hold.kind is self.kind and owed.connection:
                self._notice(owed.connection)

    def forget(self, connection_id: str, token: str) -> None:
        """This work was admitted, and is over or will not be sent after all."""
        self._line(connection_id).allowance.forget(token)

    # A call. Only `take_one` asks the store.

    def begin(self, connection: Connection, token: str, now: int) -> int | None:
        """0 if the call must begin now, or else how long to wait before asking again. None if it may not."""
        line = self._line(connection.id)
        if now < line.held_until:
            return None
        return line.allowance.begin(token, now) if connection.rate else 0

    def sent(self, connection_id: str, token: str, now: int) -> None:
        """A call that has begun is leaving now. Connecting may have taken a while."""
        self._line(connection_id).allowance.sent(token, now)

    def take_one(self, connection: Connection) -> bool:
        """For a call that is claimed and whose grant has run out, as after a slow commit."""
        line, now = self._line(connection.id), self._store.now()
        if not connection.rate or now < line.held_until:
            return False
        line.allowance.give_back(now)
        self.changed.set()
        return line.allowance.take(connection.rate, 1, now)

    def hold_back(self, connection_id: str, until: int) -> None:
        line = self._line(connection_id)
        line.held_until = max(line.held_until, until)
        self._unsaved.add(connection_id)
        self.changed.set()

    # Between calls

    def next_at(self, now: int) -> int | None:
        lines = list(self._lines.values())
        times = [at for line in lines if (at := line.look_at) is not None]
        has_chores = self._unsaved or not all(line.allowance.is_empty for line in lines)
        return min([*times, now + POLL_MS // 4] if has_chores else times, default=None)

    def tend(self) -> list[Hint]:
        """Tells the store what this worker has learnt, and returns the held work that may begin here now."""
        hints: list[Hint] = []
        for id, line in list(self._lines.items()):
            try:
                hints += self._tend(id, line)
            except Exception:
                line.look_by(0)
                raise
        return hints

    def close(self) -> None:
        """Gives back what is left of every grant, once no more calls will begin."""
        for id, line in list(self._lines.items()):
            self._save_hold(id, line)
            line.allowance.give_back(self._store.now() + rates.LOOK_AHEAD_MS + rates.OPEN_MS + 1)

    def _save_hold(self, id: str, line: Line) -> None:
        if id in self._unsaved:
            self._store.traffic.hold_back(id, saved := line.held_until)
            self._unsaved.discard(id)
            if line.held_until > saved:
                self._unsaved.add(id)

    def _tend(self, id: str, line: Line) -> Collection[Hint]:
        self._save_hold(id, line)
        now = self._store.now()
        made_room = line.allowance.give_back(now)
        if line.look_at is None or (line.look_at > now and not made_room):
            return ()
        if self._pauses.is_paused(subject_of(id)):  # the work asks again, and then says that it is paused
            line.look_at = now + POLL_MS
            return self._store.due.release(Hold.for_connection(id), _RELEASED_AT_ONCE)
        return line.offer(self._connections.get(id))

    def _notice(self, id: str) -> None:
        """Work has joined the line. If the line was known, the time for the next look stands."""
        if self._line(id).look_at is None:
            self._look_by(id, 0)

    def _look_by(self, id: str, instant: int) -> None:
        self._line(id).look_by(instant)
        self.changed.set()

    def _line(self, id: str) -> Line:
        return self._lines.get(id) or self._lines.setdefault(id, Line(self._store, id))
