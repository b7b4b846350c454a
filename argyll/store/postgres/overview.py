"""Counts for the overview. Each reads only indexes, and counts no more than `most` entries."""

from argyll.store.interface.operations import FLOWS_NAMED, Totals, Waiting
from argyll.store.postgres.database import Database

_LONGEST_SWEEP_DELAY_MS = 61_000

_TOTALS = """
    SELECT (SELECT count(*) FROM (
                SELECT FROM flow_state WHERE key = root AND status = 'active' LIMIT %(most)s) AS _),
           (SELECT count(*) FROM (
                SELECT DISTINCT position FROM attention ORDER BY position LIMIT %(most)s) AS _),
           (SELECT count(*) FROM (SELECT FROM wait LIMIT %(most)s) AS _)
"""
_STARTS = """
    SELECT created_at / %(stride)s * %(stride)s, count(*), CASE
        WHEN status = 'failed' AND EXISTS (
            SELECT FROM label WHERE name = 'code:cancelled' AND position = newest.position OFFSET 0)
        THEN 'cancelled' ELSE status END
    FROM (
        SELECT created_at, status, position FROM flow_state WHERE key = root AND created_at >= %(since)s
        ORDER BY created_at DESC LIMIT %(most)s
    ) AS newest GROUP BY 1, 3
"""
_GROUPED = f"""
    SELECT name, size, since,
           ARRAY(SELECT (SELECT id FROM flow_state WHERE key = oldest) FROM unnest(flows) AS oldest)
    FROM (
        SELECT name, count(*) AS size, min(at) AS since,
               (array_agg(flow ORDER BY at))[:{FLOWS_NAMED}] AS flows
        FROM ({{rows}} LIMIT %(most)s) AS waiting (name, at, flow) GROUP BY name
    ) AS groups
"""
_HELD = "SELECT hold, at, flow FROM due WHERE hold IS NOT NULL"
# The bound on sweep_at lets the index pass over timers and retries that are far off.
_OVERDUE = f"""
    SELECT step, at, flow FROM due
    WHERE pooled AND sweep_at < %(now)s + {_LONGEST_SWEEP_DELAY_MS} AND at < %(before)s AND step IS NOT NULL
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


class PostgresOverview:
    def __init__(self, database: Database) -> None:
        self._database = database

    def totals(self, most: int) -> Totals:
        [row] = self._database.rows(_TOTALS, {"most": most})
        return Totals(*row)

    def starts(self, since: int, stride: int, most: int) -> dict[tuple[int, str], int]:
        rows = self._database.rows(_STARTS, {"since": since, "stride": stride, "most": most})
        return {(start, outcome): count for start, count, outcome in rows}

    def held(self, most: int) -> list[Waiting]:
        return self._grouped(_HELD, most=most)

    def overdue(self, before: int, most: int) -> list[Waiting]:
        return self._grouped(_OVERDUE, now=self._database.now(), before=before, most=most)

    def behind_keys(self, most: int) -> list[Waiting]:
        rows = self._database.rows(_BEHIND_KEYS, {"most": most})
        return [Waiting("", size, since, [id for _, id, _ in rows]) for size, _, since in rows[:1]]

    def _grouped(self, rows: str, **params: int) -> list[Waiting]:
        found = self._database.rows(_GROUPED.format(rows=rows), params)
        return [Waiting(name, size, since, list(dict.fromkeys(flows))) for name, size, since, flows in found]
