"""What Triggers listen for, the firings that they owe, and their last errors, in Postgres."""

from collections.abc import Collection

from argyll.model.definitions.triggers import Firing, Trigger
from argyll.model.events import flow_key
from argyll.model.values.json import dumps, loads
from argyll.store.changes import DueRow
from argyll.store.forms.structs import encode
from argyll.store.interface.operations import TRIGGERS_FAILED
from argyll.store.postgres.database import Connection, Database
from argyll.store.postgres.operations import PostgresMetrics


def revise(connection: Connection, id: str, trigger: Trigger | None) -> None:
    """Follows a catalog write, inside its transaction. None stands for a Trigger that was deleted."""
    connection.execute("DELETE FROM trigger_filter WHERE trigger = %s", [id])
    connection.execute("DELETE FROM trigger_error WHERE trigger = %s", [id])
    if trigger and (events := trigger.events):
        connection.execute(
            "INSERT INTO trigger_filter SELECT unnest(%s::text[]), %s, %s::text[], %s::text[]",
            [[cause.value for cause in events.types], id, list(map(dumps, events.tags)), list(events.goals)],
        )


class PostgresTriggers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def take(self, limit: int, until: int) -> list[Firing]:
        rows = self._database.rows(
            """
            UPDATE firing SET due_at = %s WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM firing WHERE due_at <= %s ORDER BY due_at LIMIT %s FOR UPDATE SKIP LOCKED))
            RETURNING flow_id, sequence, trigger
            """,
            [until, self._database.now(), limit],
        )
        return [Firing(*row) for row in rows]

    def finish(self, firing: Firing, report: DueRow | None = None) -> bool:
        place = [flow_key(firing.flow_id), firing.sequence, firing.trigger_id]
        delete = "DELETE FROM firing WHERE (flow, sequence, trigger) = (%s, %s, %s)"
        if not report:
            return bool(self._database.execute(delete, place))
        now = report.owed.at
        return bool(
            self._database.execute(
                f"""
                WITH finished AS ({delete} RETURNING flow)
                INSERT INTO due (flow, name, at, sweep_at, pooled, letter)
                SELECT flow, %s, %s, %s, false, %s FROM finished
                """,
                [*place, str(report.key), now, report.owed.first_sweep(now), encode(report.letter)],
            )
        )

    def record_failure(self, trigger_id: str, error: str) -> None:
        self._database.execute(
            "INSERT INTO trigger_error VALUES (%s, %s)"
            " ON CONFLICT (trigger) DO UPDATE SET error = excluded.error",
            [trigger_id, dumps(error)],
        )
        PostgresMetrics(self._database).add({TRIGGERS_FAILED: 1})

    def forget_error(self, trigger_id: str) -> None:
        self._database.execute("DELETE FROM trigger_error WHERE trigger = %s", [trigger_id])

    def errors(self, ids: Collection[str]) -> dict[str, str]:
        rows = self._database.rows(
            "SELECT trigger, error FROM trigger_error WHERE trigger = ANY(%s)", [list(ids)]
        )
        return {id: loads(error) for id, error in rows}
