"""Counts for the overview. Each reads one index, and no more than `most` of its entries."""

from typing import NamedTuple

from argyll.model.flows.state import FlowStatus
from argyll.store.postgres.database import Database

_FLOWS_NAMED = 3
_LONGEST_SWEEP_DELAY_MS = 61_000

_TOTALS = """
    SELECT (SELECT count(*) FROM (
                SELECT FROM flow WHERE key = root AND status = 'active' LIMIT %(most)s) AS _),
           (SELECT count(*) FROM (
                SELECT DISTINCT position FROM attention ORDER BY position LIMIT %(most)s) AS _),
           (SELECT count(*) FROM (SELECT FROM wait LIMIT %(most)s) AS _)
"""
_STARTS = """
    SELECT created_at / %(stride)s * %(stride)s, status, count(*) FROM (
        SELECT created_at, status FROM flow WHERE key = root AND created_at >= %(since)s
        ORDER BY created_at DESC LIMIT %(most)s
    ) AS newest GROUP BY 1, 2
"""
_LINES = f"""
    SELECT name, size, since,
           ARRAY(SELECT (SELECT id FROM flow WHERE key = oldest) FROM unnest(flows) AS oldest)
    FROM (
        SELECT name, count(*) AS size, min(at) AS since,
               (array_agg(flow ORDER BY at))[:{_FLOWS_NAMED}] AS flows
        FROM ({{rows}} LIMIT %(most)s) AS waiting (name, at, flow) GROUP BY name
    ) AS lines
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
    FROM (SELECT * FROM queued ORDER BY position LIMIT {_FLOWS_NAMED}) AS oldest
    JOIN flow ON key = oldest.flow ORDER BY oldest.position
"""


class Totals(NamedTuple):
    active: int
    attention: int
    waits: int


class Line(NamedTuple):
    name: str
    size: int
    since: int
    flows: list[str]


def totals(database: Database, most: int) -> Totals:
    [row] = database.rows(_TOTALS, {"most": most})
    return Totals(*row)


def starts(database: Database, since: int, stride: int, most: int) -> dict[tuple[int, FlowStatus], int]:
    """How many root Flows started, by the multiple of `stride` before their start and by status."""
    rows = database.rows(_STARTS, {"since": since, "stride": stride, "most": most})
    return {(start, FlowStatus(status)): count for start, status, count in rows}


def held(database: Database, most: int) -> list[Line]:
    """Named after their holds."""
    return _lines(database, _HELD, most=most)


def overdue(database: Database, now: int, before: int, most: int) -> list[Line]:
    """Work that fell due before then and that no worker has begun. Named after its Step."""
    return _lines(database, _OVERDUE, now=now, before=before, most=most)


def behind_keys(database: Database, most: int) -> list[Line]:
    """One line of all the Flows that queue for an exclusive key, if any do."""
    rows = database.rows(_BEHIND_KEYS, {"most": most})
    return [Line("", size, since, [id for _, id, _ in rows]) for size, _, since in rows[:1]]


def _lines(database: Database, rows: str, **params: int) -> list[Line]:
    found = database.rows(_LINES.format(rows=rows), params)
    return [Line(name, size, since, list(dict.fromkeys(flows))) for name, size, since, flows in found]
