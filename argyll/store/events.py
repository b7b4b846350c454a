"""The event log. Sequences are counted within each aggregate, because global ones commit out of order."""

from collections.abc import Collection, Sequence

from argyll.model.events import Aggregate, Event, Notice, RecordedEvent
from argyll.model.values import dumps, loads
from argyll.store import formats
from argyll.store.database import Connection, Database
from argyll.store.formats import check_format

_ROWS_AT_A_TIME = 100


def append(connection: Connection, aggregate: Aggregate, events: Sequence[Event], now: int) -> Notice:
    """Adds events to the catalog's or the cluster's log, inside the caller's transaction."""
    connection.execute("SELECT pg_advisory_xact_lock(%s)", [int.from_bytes(aggregate.key[:7])])
    [(next_sequence,)] = connection.execute(
        """
        INSERT INTO event
        SELECT %(key)s, coalesce(max(next_sequence), 0) + %(count)s, %(now)s, %(format)s, %(body)s
        FROM event WHERE aggregate = %(key)s
        RETURNING next_sequence
        """,
        {
            "key": aggregate.key,
            "count": len(events),
            "now": now,
            "format": formats.FIRST,
            "body": dumps(events),
        },
    )
    return Notice(aggregate, next_sequence - len(events), next_sequence)


def read(
    database: Database, aggregate: Aggregate, first: int = 0, limit: int | None = None
) -> list[RecordedEvent]:
    """The aggregate's events from sequence `first` on."""
    found: list[RecordedEvent] = []
    shared = {"flow_id": aggregate.id} if aggregate.kind == "flow" else {}
    while limit is None or len(found) < limit:
        wanted = _ROWS_AT_A_TIME if limit is None else min(_ROWS_AT_A_TIME, limit - len(found))
        rows = database.rows(
            """
            SELECT next_sequence, at, format, body FROM event
            WHERE aggregate = %s AND next_sequence > %s::bigint ORDER BY next_sequence LIMIT %s
            """,
            [aggregate.key, first, wanted],
        )
        for next_sequence, at, form, body in rows:
            check_format(form)
            events = loads(body)
            found += (
                RecordedEvent(aggregate, sequence, at, kind, shared | data)
                for sequence, (kind, data) in enumerate(events, next_sequence - len(events))
                if sequence >= first
            )
            first = next_sequence
        if len(rows) < wanted:
            break
    return found[:limit]


def next_sequences(database: Database, aggregates: Collection[Aggregate]) -> dict[Aggregate, int]:
    """The sequence that each aggregate's next event will have: 0 if it has none yet."""
    by_key = {aggregate.key: aggregate for aggregate in aggregates}
    rows = database.rows(
        """
        SELECT key, (SELECT coalesce(max(next_sequence), 0) FROM event WHERE aggregate = key)
        FROM unnest(%s::bytea[]) AS key
        """,
        [list(by_key)],
    )
    return {by_key[key]: next_sequence for key, next_sequence in rows}
