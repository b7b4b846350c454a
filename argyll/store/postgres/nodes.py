"""The workers that report, and what each has found at the health URLs."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from argyll.model.flows.holds import Hold
from argyll.model.operations.health import Finding
from argyll.model.values.json import dumps, loads
from argyll.store.postgres.database import Connection, Database

_SILENCE_MS = 10_000  # after which a node no longer counts as live


class Report(NamedTuple):
    last_seen: int
    findings: dict[str, Finding]  # by Step


class Census(NamedTuple):
    workers: int
    last_beat: int | None


def report(database: Database, node_id: str, now: int, beat_seen: bool) -> bool:
    """Says that the node is alive. Returns whether it was on record before."""
    params = {"id": node_id, "now": now, "beat": now if beat_seen else None}
    if database.execute(
        "UPDATE node SET last_seen = %(now)s, last_beat = coalesce(%(beat)s, last_beat) WHERE id = %(id)s",
        params,
    ):
        return True
    database.execute("INSERT INTO node VALUES (%(id)s, %(now)s, %(beat)s) ON CONFLICT DO NOTHING", params)
    return False


def remove(database: Database, node_id: str) -> None:
    database.execute("DELETE FROM node WHERE id = %s", [node_id])


def save(connection: Connection, node_id: str, findings: Mapping[str, Finding]) -> list[str]:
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


def forget(connection: Connection, node_id: str, step_ids: Collection[str]) -> None:
    connection.execute(
        "DELETE FROM step_health WHERE node = %s AND step = ANY(%s)", [node_id, list(step_ids)]
    )


def live(database: Database, step_ids: Collection[str]) -> dict[str, Report]:
    """Each live node, by id, with its findings about these Steps."""
    rows = database.rows(
        """
        SELECT id, last_seen, step, hold, error
        FROM node LEFT JOIN step_health ON step_health.node = id AND step = ANY(%s)
        WHERE last_seen > %s ORDER BY id
        """,
        [list(step_ids), database.now() - _SILENCE_MS],
    )
    reports: dict[str, Report] = {}
    for node_id, last_seen, step_id, hold, error in rows:
        findings = reports.setdefault(node_id, Report(last_seen, {})).findings
        if step_id is not None:
            findings[step_id] = Finding(Hold.parse(hold), error and loads(error))
    return reports


def census(database: Database) -> Census:
    [row] = database.rows(
        "SELECT count(*) FILTER (WHERE last_seen > %s), max(last_beat) FROM node",
        [database.now() - _SILENCE_MS],
    )
    return Census(*row)
