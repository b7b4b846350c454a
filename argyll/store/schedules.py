"""How far each schedule has ticked."""

from collections.abc import Collection
from typing import NamedTuple

from argyll.model.schedules import Schedule
from argyll.model.values import dumps, loads
from argyll.store.database import Connection, Database


class DueSchedule(NamedTuple):
    id: str
    revision: int
    last_tick: int


def reset(connection: Connection, schedule: Schedule, revision: int, now: int) -> None:
    """Lets a new or changed schedule tick from now on."""
    connection.execute(
        """
        INSERT INTO schedule_tick (id, revision, last_tick, next_tick) VALUES (%s, %s, %s, %s)
        ON CONFLICT (id) DO UPDATE SET (revision, last_tick, next_tick, error)
            = (excluded.revision, excluded.last_tick, excluded.next_tick, NULL)
        """,
        [schedule.id, revision, now, schedule.next_run(now)],
    )


def forget(connection: Connection, id: str) -> None:
    connection.execute("DELETE FROM schedule_tick WHERE id = %s", [id])


def due(database: Database, now: int) -> list[DueSchedule]:
    rows = database.rows(
        "SELECT id, revision, last_tick FROM schedule_tick WHERE next_tick <= %s ORDER BY next_tick", [now]
    )
    return [DueSchedule(*row) for row in rows]


def record(database: Database, schedule: Schedule, revision: int, tick: int, error: str | None) -> None:
    """Does nothing if this tick or a later one is on record, or if the schedule has changed meanwhile."""
    database.execute(
        """
        UPDATE schedule_tick SET last_tick = %s, next_tick = %s, error = %s
        WHERE id = %s AND revision = %s AND last_tick < %s
        """,
        [tick, schedule.next_tick(tick), error and dumps(error), schedule.id, revision, tick],
    )


def errors(database: Database, ids: Collection[str]) -> dict[str, str]:
    """Why the last start was refused, for those of these schedules whose last start was."""
    rows = database.rows(
        "SELECT id, error FROM schedule_tick WHERE id = ANY(%s) AND error IS NOT NULL", [list(ids)]
    )
    return {id: loads(error) for id, error in rows}
