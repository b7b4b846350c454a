"""The event log. Sequences are counted within each aggregate, because global ones commit out of order."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TypeAlias

from argyll.model.errors import NotFound, Stale
from argyll.model.events import Aggregate, Event, Notice, RecordedEvent
from argyll.model.limits import MIB
from argyll.model.values.json import dumps
from argyll.store.forms import feed_history, formats, large_values, upgrading
from argyll.store.forms.flows import large_values_of
from argyll.store.forms.formats import check_format
from argyll.store.postgres.database import HERE, Chapter, Connection, Database
from argyll.store.postgres.feeds import PostgresFeeds
from argyll.store.postgres.records import read_records

_ROWS_AT_A_TIME = 100

_Row: TypeAlias = tuple[int, int, str]  # the sequence that follows its events, their time, and their text

# Rows that begin beyond the first megabyte come without their bodies. A length is known without a read.
_PAGE = f"""
    SELECT next_sequence, at, format,
           CASE WHEN sum(octet_length(body)) OVER (ORDER BY next_sequence) - octet_length(body) < {MIB}
                THEN body END
    FROM event WHERE aggregate = %s AND {HERE} AND next_sequence > %s::bigint
    ORDER BY next_sequence LIMIT %s
"""


class PostgresEvents(Chapter):
    def read(self, aggregate: Aggregate, first: int, limit: int | None) -> Iterator[RecordedEvent]:
        """It holds few at a time, and no connection between."""
        rows = _rows(self._database, aggregate, first, min(limit or _ROWS_AT_A_TIME, _ROWS_AT_A_TIME))
        events = (event for event in _events(self._database, aggregate, rows) if event.sequence >= first)
        read_feeds = PostgresFeeds(self._database).read
        return feed_history.with_latest_value(read_feeds, aggregate, islice(events, limit))

    def next_sequences(self, aggregates: Collection[Aggregate]) -> dict[Aggregate, int]:
        """The sequence that each aggregate's next event will have: 0 if it has none yet."""
        by_key = {aggregate.key: aggregate for aggregate in aggregates}
        rows = self._database.rows(
            f"""
            SELECT key, (SELECT coalesce(max(next_sequence), 0) FROM event WHERE aggregate = key AND {HERE})
            FROM unnest(%s::bytea[]) AS key
            """,
            [list(by_key)],
        )
        return {by_key[key]: next_sequence for key, next_sequence in rows}


def append(connection: Connection, aggregate: Aggregate, events: Sequence[Event], now: int) -> Notice:
    """Adds events to the catalog's or the cluster's log, inside the caller's transaction."""
    lock = int.from_bytes(aggregate.key[:7])
    connection.execute("SELECT pg_advisory_xact_lock(%s + current_namespace())", [lock])
    [(next_sequence,)] = connection.execute(
        f"""
        INSERT INTO event
        SELECT %(key)s, coalesce(max(next_sequence), 0) + %(count)s, %(now)s, %(format)s, %(body)s
        FROM event WHERE aggregate = %(key)s AND {HERE}
        RETURNING next_sequence
        """,
        {
            "key": aggregate.key,
            "count": len(events),
            "now": now,
            "format": formats.NEWEST,
            "body": dumps(events),
        },
    )
    return Notice(aggregate, next_sequence - len(events), next_sequence)


def _rows(database: Database, aggregate: Aggregate, first: int, at_a_time: int) -> Iterator[_Row]:
    while True:
        rows = database.rows(_PAGE, [aggregate.key, first, at_a_time])
        for next_sequence, at, form, body in rows:
            if body is None:
                break
            check_format(form)
            first = next_sequence
            yield next_sequence, at, body
        else:
            if len(rows) < at_a_time:
                return


def _events(database: Database, aggregate: Aggregate, rows: Iterable[_Row]) -> Iterator[RecordedEvent]:
    shared = {"flow_id": aggregate.id} if aggregate.kind == "flow" else {}
    unpacker = large_values_of(partial(read_records, database), aggregate.key)
    for next_sequence, at, body in rows:
        if large_values.refers(body):
            unpacker.keep_only(body)
        try:
            events = unpacker.unpack(body)
        except Stale:
            raise NotFound(f"flow {aggregate.id!r} has expired, and was deleted") from None
        for sequence, (kind, data) in enumerate(events, next_sequence - len(events)):
            yield RecordedEvent(aggregate, sequence, at, kind, shared | upgrading.event(kind, data))
