"""How far each schedule has ticked."""

from collections.abc import Collection

from argyll.model.definitions.schedules import Schedule
from argyll.model.values.json import dumps, loads
from argyll.store.interface.definitions import Ticks
from argyll.store.postgres.database import Chapter, Connection


class PostgresSchedules(Chapter):
    def due(self, now: int) -> list[Ticks]:
        return self._select("next_tick <= %s ORDER BY next_tick", now)

    def find(self, ids: Collection[str]) -> list[Ticks]:
        return self._select("id = ANY(%s)", list(ids))

    def record_start(self, schedule: Schedule, revision: int, tick: int) -> None:
        self._database.execute(
            """
            UPDATE schedule_tick SET last_tick = %(tick)s, next_tick = %(next)s, error = NULL,
                last_flow = %(flow)s, last_skipped = nullif(last_skipped, %(tick)s)
            WHERE id = %(id)s AND revision = %(revision)s AND last_tick <= %(tick)s
            """,
            _about(schedule, revision, tick) | {"flow": schedule.flow_id(tick)},
        )

    def record_miss(self, schedule: Schedule, revision: int, tick: int, error: str | None = None) -> None:
        self._database.execute(
            """
            UPDATE schedule_tick SET last_tick = %(tick)s, next_tick = %(next)s, error = %(error)s,
                last_skipped = CASE WHEN %(error)s::text IS NULL THEN %(tick)s ELSE last_skipped END
            WHERE id = %(id)s AND revision = %(revision)s AND last_tick < %(tick)s
            """,
            _about(schedule, revision, tick) | {"error": None if error is None else dumps(error)},
        )

    def _select(self, condition: str, value: object) -> list[Ticks]:
        rows = self._database.rows(
            "SELECT id, revision, last_tick, last_flow, last_skipped, error FROM schedule_tick"
            f" WHERE {condition}",
            [value],
        )
        return [each._replace(error=each.error and loads(each.error)) for each in map(Ticks._make, rows)]


def reset(connection: Connection, schedule: Schedule, revision: int, now: int) -> None:
    """Lets a new or changed schedule tick from now on."""
    connection.execute(
        """
        INSERT INTO schedule_tick (id, revision, last_tick, next_tick) VALUES (%s, %s, %s, %s)
        ON CONFLICT (id, namespace) DO UPDATE SET (revision, last_tick, next_tick, error)
            = (excluded.revision, excluded.last_tick, excluded.next_tick, NULL)
        """,
        [schedule.id, revision, now, schedule.next_run(now)],
    )


def forget(connection: Connection, id: str) -> None:
    connection.execute("DELETE FROM schedule_tick WHERE id = %s", [id])


def _about(schedule: Schedule, revision: int, tick: int) -> dict[str, object]:
    return {"id": schedule.id, "revision": revision, "tick": tick, "next": schedule.next_tick(tick)}
