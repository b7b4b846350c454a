"""Counters that every process adds to, and figures about what is owed."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.holds import Hold, HoldKind
from argyll.store.postgres.database import Database

Series: TypeAlias = tuple[str, ...]
"""A counter's name and its labels, none of which has a space."""


class Backlog(NamedTuple):
    overdue_ms: int  # of the oldest row that is due and not held
    raising: int
    held: Counter[HoldKind]


def add(database: Database, counts: Mapping[Series, int]) -> None:
    # In one order for everyone, or two processes could deadlock.
    database.execute(
        """
        INSERT INTO metric
        SELECT * FROM unnest(%s::text[], %s::bigint[]) AS added (series, value) ORDER BY series
        ON CONFLICT (series) DO UPDATE SET value = metric.value + excluded.value
        """,
        [[" ".join(series) for series in counts], list(counts.values())],
    )


def totals(database: Database) -> dict[Series, int]:
    rows = database.rows("SELECT series, value FROM metric")
    return {tuple(series.split(" ")): value for series, value in rows}


def backlog(database: Database) -> Backlog:
    now = database.now()
    rows = database.rows("SELECT hold, count(*), count(error), min(at) FROM due GROUP BY hold")
    held: Counter[HoldKind] = Counter()
    for hold, count, _, _ in rows:
        if hold is not None:
            held[Hold.parse(hold).kind] += count
    return Backlog(
        overdue_ms=max([0, *(now - oldest for hold, _, _, oldest in rows if hold is None)]),
        raising=sum(raising for _, _, raising, _ in rows),
        held=held,
    )


def count_entries(database: Database) -> Counter[AttentionKind]:
    rows = database.rows("SELECT kind, count(*) FROM attention GROUP BY kind")
    return Counter({AttentionKind(kind): count for kind, count in rows})
