"""How far each schedule has ticked."""

from collections.abc import Collection
from typing import NamedTuple

from argyll.model.definitions.schedules import Schedule, ScheduleStatus
from argyll.model.values.json import dumps, loads
from argyll.store.postgres.database import Connection, Database

_RECORD = "UPDATE schedule_tick SET last_tick = %(tick)s, next_tick = %(next)s"
# Neither this tick nor a later one is on record, and the schedule has not changed meanwhile.
_IS_NEWS = "id = %(id)s AND revision = %(revision)s AND last_tick < %(tick)s"


class DueSchedule(NamedTuple):
    id: str
    revision: int
    last_tick: int
    last_flow: str | None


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
        "SELECT id, revision, last_tick, last_flow FROM schedule_tick"
        " WHERE next_tick <= %s ORDER BY next_tick",
        [now],
    )
    return [DueSchedule(*row) for row in rows]


def record_start(database: Database, schedule: Schedule, revision: int, tick: int) -> None:
    """A start outranks what a process that looked a moment earlier has recorded for the same tick."""
    database.execute(
        """
        UPDATE schedule_tick SET last_tick = %(tick)s, next_tick = %(next)s, error = NULL,
            last_flow = %(flow)s, last_skipped = nullif(last_skipped, %(tick)s)
        WHERE id = %(id)s AND revision = %(revision)s AND last_tick <= %(tick)s
        """,
        _about(schedule, revision, tick) | {"flow": schedule.flow_id(tick)},
    )


def record_skip(database: Database, schedule: Schedule, revision: int, tick: int) -> None:
    database.execute(
        f"{_RECORD}, last_skipped = %(tick)s, error = NULL WHERE {_IS_NEWS}", _about(schedule, revision, tick)
    )


def record_refusal(database: Database, schedule: Schedule, revision: int, tick: int, error: str) -> None:
    database.execute(
        f"{_RECORD}, error = %(error)s WHERE {_IS_NEWS}",
        _about(schedule, revision, tick) | {"error": dumps(error)},
    )


def statuses(database: Database, wanted: Collection[Schedule]) -> dict[str, ScheduleStatus]:
    now = database.now()
    rows = database.rows(
        "SELECT id, error, last_skipped FROM schedule_tick WHERE id = ANY(%s)", [[each.id for each in wanted]]
    )
    found = {id: (error and loads(error), last_skipped) for id, error, last_skipped in rows}
    return {each.id: ScheduleStatus(each.next_run(now), *found.get(each.id, (None, None))) for each in wanted}


def _about(schedule: Schedule, revision: int, tick: int) -> dict[str, object]:
    return {"id": schedule.id, "revision": revision, "tick": tick, "next": schedule.next_tick(tick)}
