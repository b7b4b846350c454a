"""Counters that every process adds to, and figures about what is owed."""

from collections import Counter
from collections.abc import Mapping

from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.holds import Hold, HoldKind
from argyll.store.interface.operations import Gauges, Series
from argyll.store.postgres.database import Database

_COUNTS = """
    SELECT (SELECT count(*) FROM wait),
           (SELECT count(*) FROM signal WHERE (status = 'kept') = true AND expires_at > %s),
           (SELECT coalesce(max(waiting), 0) FROM (
                SELECT count(*) AS waiting FROM exclusive WHERE NOT held GROUP BY key_digest) AS _)
"""


class PostgresMetrics:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, counts: Mapping[Series, int]) -> None:
        # In one order for everyone, or two processes could deadlock.
        self._database.execute(
            """
            INSERT INTO metric
            SELECT * FROM unnest(%s::text[], %s::bigint[]) AS added (series, value) ORDER BY series
            ON CONFLICT (series) DO UPDATE SET value = metric.value + excluded.value
            """,
            [[" ".join(series) for series in counts], list(counts.values())],
        )

    def totals(self) -> Counter[Series]:
        rows = self._database.rows("SELECT series, value FROM metric")
        return Counter({tuple(series.split(" ")): value for series, value in rows})

    def gauges(self) -> Gauges:
        now = self._database.now()
        due = self._database.rows("SELECT hold, count(*), count(error), min(at) FROM due GROUP BY hold")
        held: Counter[HoldKind] = Counter()
        for hold, count, _, _ in due:
            if hold is not None:
                held[Hold.parse(hold).kind] += count
        entries = self._database.rows("SELECT kind, count(*) FROM attention GROUP BY kind")
        return Gauges(
            max([0, *(now - oldest for hold, _, _, oldest in due if hold is None)]),
            sum(raising for _, _, raising, _ in due),
            held,
            Counter({AttentionKind(kind): count for kind, count in entries}),
            *self._database.rows(_COUNTS, [now])[0],
        )
