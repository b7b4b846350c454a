"""What operators see: the workers and their findings, the metrics, and the overview.

Each of the overview's counts goes by an index, and counts no more than `most` entries.
"""

from collections import Counter
from collections.abc import Collection, Mapping

from argyll.model.events import CLUSTER, Notice
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.due import Retrying
from argyll.model.flows.holds import Hold, HoldKind
from argyll.model.operations.health import Finding
from argyll.model.values.json import dumps, loads
from argyll.store.forms import upgrading
from argyll.store.interface.operations import (
    FLOWS_NAMED,
    SILENCE_MS,
    Census,
    Failures,
    Gauges,
    Report,
    Retries,
    Series,
    Totals,
    Waiting,
)
from argyll.store.postgres import events
from argyll.store.postgres.database import HERE, Connection, Database

_COUNTS = f"""
    SELECT (SELECT count(*) FROM wait),
           (SELECT count(*) FROM signal WHERE (status = 'kept') = true AND expires_at > %s),
           (SELECT coalesce(max(waiting), 0) FROM (
                SELECT count(*) AS waiting FROM exclusive WHERE NOT held GROUP BY key_digest) AS _),
           (SELECT count(*) FROM label WHERE name = 'overdue:' AND {HERE})
"""

_LONGEST_SWEEP_DELAY_MS = 61_000

_TOTALS = f"""
    SELECT (SELECT count(*) FROM (
                SELECT FROM flow_state WHERE key = root AND {HERE} AND status = 'active'
                LIMIT %(most)s) AS _),
           (SELECT count(*) FROM (
                SELECT DISTINCT position FROM attention ORDER BY position LIMIT %(most)s) AS _),
           (SELECT count(*) FROM (SELECT FROM wait LIMIT %(most)s) AS _),
           (SELECT count(*) FROM (SELECT FROM label WHERE name = 'overdue:' AND {HERE} LIMIT %(most)s) AS _)
"""
_STARTS = f"""
    SELECT created_at / %(stride)s * %(stride)s, count(*), CASE WHEN status = 'completed' THEN status
        ELSE coalesce((SELECT CASE code WHEN 'cancelled' THEN code ELSE 'failed' END FROM failure
                       WHERE {HERE} AND position = newest.position), status) END
    FROM (
        SELECT created_at, status, position FROM flow_state
        WHERE key = root AND {HERE} AND created_at >= %(since)s
        ORDER BY created_at DESC LIMIT %(most)s
    ) AS newest GROUP BY 1, 3
"""
_FAILURES = f"""
    SELECT size, latest[1], (SELECT head FROM flow_state WHERE key = root AND {HERE} AND position = latest[2])
    FROM (
        SELECT count(*) AS size, max(ARRAY[at, position]) AS latest
        FROM (
            SELECT * FROM failure
            WHERE {HERE} AND at >= %(since)s AND code <> 'cancelled' AND NOT EXISTS (
                SELECT FROM label WHERE name = 'retried:' AND {HERE} AND position = failure.position OFFSET 0)
            ORDER BY at DESC LIMIT %(most)s
        ) AS newest GROUP BY step, code, status
    ) AS groups
"""
_ROLLING_BACK = f"""
    WITH undoing AS (
        SELECT position, at FROM (
            SELECT position FROM flow_state WHERE key = root AND {HERE} AND status = 'active'
            ORDER BY position LIMIT %(most)s
        ) AS active,
        LATERAL (SELECT at FROM failure WHERE {HERE} AND position = active.position OFFSET 0) AS _
    )
    SELECT count(*), min(at), ARRAY(
        SELECT (SELECT id FROM flow_state WHERE key = root AND {HERE} AND position = oldest.position)
        FROM (TABLE undoing ORDER BY at, position LIMIT {FLOWS_NAMED}) AS oldest)
    FROM undoing
"""
_FLOW_IDS = "ARRAY(SELECT (SELECT id FROM flow_state WHERE key = oldest) FROM unnest(flows) AS oldest)"
_RETRYING = f"""
    SELECT step, size, since, {_FLOW_IDS}, newest
    FROM (
        SELECT step, count(*) AS size, min(since) AS since,
               (array_agg(flow ORDER BY since))[:{FLOWS_NAMED}] AS flows,
               (array_agg(retrying ORDER BY since DESC))[1] AS newest
        FROM (
            SELECT step, flow, retrying, (retrying -> 'since')::bigint AS since FROM due
            WHERE {HERE} AND retrying IS NOT NULL LIMIT %(most)s
        ) AS items GROUP BY step, retrying ->> 'undo', retrying ->> 'status'
    ) AS groups
"""
_GROUPED = f"""
    SELECT name, size, since, {_FLOW_IDS}
    FROM (
        SELECT name, count(*) AS size, min(at) AS since,
               (array_agg(flow ORDER BY at))[:{FLOWS_NAMED}] AS flows
        FROM ({{rows}} LIMIT %(most)s) AS waiting (name, at, flow) GROUP BY name
    ) AS groups
"""
_HELD = f"SELECT hold, at, flow FROM due WHERE {HERE} AND hold IS NOT NULL"
# The bound on sweep_at lets the index pass over timers and retries that are far off.
_OVERDUE = f"""
    SELECT step, at, flow FROM due
    WHERE {HERE} AND pooled AND sweep_at < %(now)s + {_LONGEST_SWEEP_DELAY_MS}
        AND at < %(before)s AND step IS NOT NULL
"""
_BEHIND_KEYS = f"""
    WITH queued AS (
        SELECT DISTINCT position, flow
        FROM (SELECT position, flow FROM exclusive WHERE NOT held LIMIT %(most)s) AS _
    )
    SELECT (SELECT count(*) FROM queued), id, created_at
    FROM (SELECT * FROM queued ORDER BY position LIMIT {FLOWS_NAMED}) AS oldest
    JOIN flow_state ON key = oldest.flow ORDER BY oldest.position
"""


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

    def check_takes_writes(self) -> None:
        self._database.check_takes_writes()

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
            ON CONFLICT (node, step, namespace) DO UPDATE SET hold = excluded.hold, error = excluded.error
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


def add_counts(connection: Connection, counts: Mapping[Series, int]) -> None:
    # In one order for everyone, or two processes could deadlock.
    connection.execute(
        """
        INSERT INTO metric
        SELECT * FROM unnest(%s::text[], %s::bigint[]) AS added (series, value) ORDER BY series
        ON CONFLICT (namespace, series) DO UPDATE SET value = metric.value + excluded.value
        """,
        [[" ".join(series) for series in counts], list(counts.values())],
    )


class PostgresMetrics:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, counts: Mapping[Series, int]) -> None:
        with self._database.connection() as connection:
            add_counts(connection, counts)

    def totals(self) -> Counter[Series]:
        rows = self._database.rows(f"SELECT series, value FROM metric WHERE {HERE}")
        return Counter({tuple(series.split(" ")): value for series, value in rows})

    def gauges(self) -> Gauges:
        now = self._database.now()
        due = self._database.rows("SELECT hold, count(*), count(error), min(at) FROM due GROUP BY hold")
        held: Counter[HoldKind] = Counter()
        for hold, count, _, _ in due:
            if hold is not None:
                held[Hold.parse(hold).kind] += count
        entries = self._database.rows("SELECT kind, count(*) FROM attention GROUP BY kind")
        [(firing,)] = self._database.rows(f"SELECT min(at) FROM firing WHERE {HERE}")
        return Gauges(
            now - min([now, firing or now, *(oldest for hold, _, _, oldest in due if hold is None)]),
            sum(raising for _, _, raising, _ in due),
            held,
            Counter({AttentionKind(kind): count for kind, count in entries}),
            *self._database.rows(_COUNTS, [now])[0],
        )


class PostgresOverview:
    def __init__(self, database: Database) -> None:
        self._database = database

    def totals(self, most: int) -> Totals:
        [row] = self._database.rows(_TOTALS, {"most": most})
        return Totals(*row)

    def starts(self, since: int, stride: int, most: int) -> dict[tuple[int, str], int]:
        rows = self._database.rows(_STARTS, {"since": since, "stride": stride, "most": most})
        return {(start, outcome): count for start, count, outcome in rows}

    def failures(self, since: int, most: int) -> list[Failures]:
        rows = self._database.rows(_FAILURES, {"since": since, "most": most})
        causes = ((size, latest, head and upgrading.head(head).failure) for size, latest, head in rows)
        return [Failures(size, latest, cause) for size, latest, cause in causes if cause]

    def retrying(self, most: int) -> list[Retries]:
        return [
            Retries(_waiting(*items), Retrying(**newest | {"error": loads(newest["error"])}))
            for *items, newest in self._database.rows(_RETRYING, {"most": most})
        ]

    def rolling_back(self, most: int) -> Waiting | None:
        [(size, since, flows)] = self._database.rows(_ROLLING_BACK, {"most": most})
        return Waiting("", size, since, flows) if size else None

    def held(self, most: int) -> list[Waiting]:
        return self._grouped(_HELD, most=most)

    def overdue(self, before: int, most: int) -> list[Waiting]:
        return self._grouped(_OVERDUE, now=self._database.now(), before=before, most=most)

    def behind_keys(self, most: int) -> list[Waiting]:
        rows = self._database.rows(_BEHIND_KEYS, {"most": most})
        return [Waiting("", size, since, [id for _, id, _ in rows]) for size, _, since in rows[:1]]

    def _grouped(self, rows: str, **params: int) -> list[Waiting]:
        return [_waiting(*each) for each in self._database.rows(_GROUPED.format(rows=rows), params)]


def _waiting(name: str, size: int, since: int, flows: list[str]) -> Waiting:
    return Waiting(name, size, since, list(dict.fromkeys(flows)))
