"""The workers that report, and what each has found at the health URLs."""

from collections.abc import Collection, Mapping

from argyll.model.events import CLUSTER, Notice
from argyll.model.flows.holds import Hold
from argyll.model.operations.health import Finding
from argyll.model.values.json import dumps, loads
from argyll.store.interface.operations import SILENCE_MS, Census, Report
from argyll.store.postgres import events
from argyll.store.postgres.database import Connection, Database


class PostgresNodes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def report(self, node_id: str, now: int, beat_seen: bool) -> bool:
        params = {"id": node_id, "now": now, "beat": now if beat_seen else None}
        if self._database.execute(
            "UPDATE node SET last_seen = %(now)s, last_beat = coalesce(%(beat)s, last_beat)"
            " WHERE id = %(id)s",
            params,
        ):
            return True
        self._database.execute(
            "INSERT INTO node VALUES (%(id)s, %(now)s, %(beat)s) ON CONFLICT DO NOTHING", params
        )
        return False

    def save(self, node_id: str, found: Mapping[str, Finding], gone: Collection[str]) -> Notice | None:
        now = self._database.now()
        with self._database.transaction() as connection:
            connection.execute(
                "DELETE FROM step_health WHERE node = %s AND step = ANY(%s)", [node_id, list(gone)]
            )
            changes = [found[id].event(node_id, id) for id in _save(connection, node_id, found)]
            return events.append(connection, CLUSTER, changes, now) if changes else None

    def live(self, step_ids: Collection[str]) -> dict[str, Report]:
        rows = self._database.rows(
            """
            SELECT id, last_seen, step, hold, error
            FROM node LEFT JOIN step_health ON step_health.node = id AND step = ANY(%s)
            WHERE last_seen > %s ORDER BY id
            """,
            [list(step_ids), self._database.now() - SILENCE_MS],
        )
        reports: dict[str, Report] = {}
        for node_id, last_seen, step_id, hold, error in rows:
            findings = reports.setdefault(node_id, Report(last_seen, {})).findings
            if step_id is not None:
                findings[step_id] = Finding(Hold.parse(hold), error and loads(error))
        return reports

    def census(self) -> Census:
        [row] = self._database.rows(
            "SELECT count(*) FILTER (WHERE last_seen > %s), max(last_beat) FROM node",
            [self._database.now() - SILENCE_MS],
        )
        return Census(*row)

    def remove(self, node_id: str) -> None:
        self._database.execute("DELETE FROM node WHERE id = %s", [node_id])

    def remove_silent(self, since: int) -> None:
        self._database.execute(
            "DELETE FROM node WHERE id IN (SELECT id FROM node WHERE last_seen < %s FOR UPDATE SKIP LOCKED)",
            [since],
        )


def _save(connection: Connection, node_id: str, findings: Mapping[str, Finding]) -> list[str]:
    """Returns the Steps whose status is not the one that was stored."""
    rows = connection.execute(
        """
        WITH found AS (
            SELECT * FROM unnest(%(steps)s::text[], %(holds)s::text[], %(errors)s::text[])
                AS found (step, hold, error)
        ), saved AS (
            INSERT INTO step_health SELECT %(node)s, step, hold, error FROM found
            ON CONFLICT (node, step) DO UPDATE SET hold = excluded.hold, error = excluded.error
        )
        SELECT step FROM found WHERE (error IS NULL) IS DISTINCT FROM (
            SELECT error IS NULL FROM step_health WHERE node = %(node)s AND step = found.step
        )
        ORDER BY step
        """,
        {
            "node": node_id,
            "steps": list(findings),
            "holds": [str(hold) for hold, _ in findings.values()],
            "errors": [None if error is None else dumps(error) for _, error in findings.values()],
        },
    )
    return [step_id for (step_id,) in rows]
