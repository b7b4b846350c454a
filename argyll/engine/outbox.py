"""Emptying an outbox: a row is deleted only after it has taken effect, or has been kept as a failure.

Its effect's id is fixed by its own, so whoever reads it again after a crash does nothing more.
"""

from typing import NamedTuple

from argyll.engine.triggers import Map
from argyll.engine.use_cases import UseCases
from argyll.store.interface.definitions import OutboxTable

_IN_A_TURN = 100  # rows
_LEFT_FOR_MS = 10_000


class _Left(NamedTuple):
    until: int
    why: str


class OutboxReader:
    """Rows that have to stay in the table are passed over for a while, so that they hold up no others."""

    def __init__(self, engine: UseCases, trigger_id: str, table: OutboxTable) -> None:
        self._engine = engine
        self._trigger_id = trigger_id
        self._table = table
        self._left: dict[str, _Left] = {}  # by row, longest first

    @property
    def trouble(self) -> str | None:
        """Why rows stay in the table."""
        if not self._left:
            return None
        id = min(self._left)
        return f"{len(self._left):,} of its rows stay in the table. {id} does because {self._left[id].why}"

    def take_turn(self, each: Map = map) -> int:
        """How many rows it has dealt with. Raises OutboxTrouble, or Unavailable for the engine's store."""
        engine = self._engine
        if self._left:
            now = engine.store.now()
            for id in [id for id, left in self._left.items() if left.until <= now][: _IN_A_TURN // 2]:
                del self._left[id]
        if not (rows := self._table.read(_IN_A_TURN, engine.policy.limits.body_bytes, self._left)):
            return 0
        if not ((trigger := engine.catalog.current().triggers.get(self._trigger_id)) and trigger.outbox):
            return 0
        done, staying = engine.triggers.deliver_rows(trigger, rows, each)
        undeleted = set(done).difference(self._table.delete(done) if done else ())
        staying |= dict.fromkeys(undeleted, "it has taken effect, but is locked or can't be deleted")
        until = engine.store.now() + _LEFT_FOR_MS
        self._left |= {id: _Left(until, why) for id, why in staying.items()}
        return len(done) + len(staying)
