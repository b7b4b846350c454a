"""Finding in Postgres the work that no hint has brought. It needs no Redis."""

from collections.abc import Callable

from argyll.engine.gates import Gates
from argyll.model.flows.due import Hint
from argyll.store.postgres import due
from argyll.store.postgres.database import Database

_AT_ONCE = 500  # small enough for several workers to share what is found
_MOST_QUERIES = 10


def sweep(database: Database, now: int, room: int, take: Callable[[list[Hint]], None]) -> None:
    """Hands over the oldest rows that nobody seems to be handling, however much newer work is queued."""
    for needs_worker in (False, True):  # apart, so that deadlines and letters never wait behind a backlog
        for _ in range(_MOST_QUERIES):
            if room <= 0:
                return
            take(found := due.sweep(database, needs_worker, now, min(room, _AT_ONCE)))
            room -= len(found)
            if len(found) < _AT_ONCE:
                break


def release_held(database: Database, gates: Gates, take: Callable[[list[Hint]], None]) -> None:
    """Looks once at each hold, however much work waits for it."""
    for hold in due.holds(database):
        take(gates.release(hold))
