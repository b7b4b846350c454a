"""How far each schedule has ticked."""

from collections.abc import Collection

from argyll.model.definitions.schedules import Missed, Schedule
from argyll.model.values.json import dumps, loads
from argyll.store.interface.definitions import Ticks
from argyll.store.interface.operations import TICKS_MISSED
from argyll.store.postgres.database import Chapter, Connection
from argyll.store.postgres.operations import add_counts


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

    def add_missed(self, schedule: Schedule, revision: int, missed: Missed, error: str | None = None) -> bool:
        about = _about(schedule, revision, missed.until - 1)
        with self._database.transaction() as connection:
            is_news = connection.execute(
                """
                UPDATE schedule_tick SET last_tick = %(tick)s, next_tick = %(next)s, error = %(error)s
                WHERE id = %(id)s AND revision = %(revision)s AND last_tick < %(since)s
                """,
                about | {"since": missed.since, "error": None if error is None else dumps(error)},
            ).rowcount
            if is_news:
                _add_missed(connection, schedule.id, missed)
        return bool(is_news)

    def clear_missed(self, id: str, since: int, until: int) -> None:
        self._database.execute(
            """
            UPDATE schedule_tick SET missed = NULL, missed_since = NULL, missed_until = NULL
            WHERE id = %s AND %s <= missed_since AND missed_until <= %s
            """,
            [id, since, until],
        )

    def _select(self, condition: str, value: object) -> list[Ticks]:
        rows = self._database.rows(
            "SELECT id, revision, last_tick, last_flow, last_skipped, error,"
            f" missed, missed_since, missed_until FROM schedule_tick WHERE {condition}",
            [value],
        )
        return [
            Ticks._make([*first, error and loads(error), Missed(missed, since, until) if missed else None])
            for *first, error, missed, since, until in rows
        ]


def reset(connection: Connection, schedule: Schedule, old: Schedule | None, revision: int, now: int) -> None:
    """For a new or changed schedule."""
    row = connection.execute("SELECT last_tick FROM schedule_tick WHERE id = %s FOR UPDATE", [schedule.id])
    last_tick, missed = schedule.take_over(old, (row.fetchone() or [now])[0], now)
    connection.execute(
        """
        INSERT INTO schedule_tick (id, revision, last_tick, next_tick) VALUES (%s, %s, %s, %s)
        ON CONFLICT (id, namespace) DO UPDATE SET (revision, last_tick, next_tick, error)
            = (excluded.revision, excluded.last_tick, excluded.next_tick, NULL)
        """,
        [schedule.id, revision, last_tick, schedule.next_run(last_tick)],
    )
    if missed:
        _add_missed(connection, schedule.id, missed)


def _add_missed(connection: Connection, id: str, missed: Missed) -> None:
    connection.execute(
        """
        UPDATE schedule_tick SET missed = coalesce(missed, 0) + %s,
            missed_since = least(missed_since, %s), missed_until = greatest(missed_until, %s)
        WHERE id = %s
        """,
        [*missed, id],
    )
    add_counts(connection, {TICKS_MISSED: missed.ticks})


def forget(connection: Connection, id: str) -> None:
    connection.execute("DELETE FROM schedule_tick WHERE id = %s", [id])


def _about(schedule: Schedule, revision: int, tick: int) -> dict[str, object]:
    return {"id": schedule.id, "revision": revision, "tick": tick, "next": schedule.next_tick(tick)}
