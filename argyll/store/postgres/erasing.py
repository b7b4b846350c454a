"""Taking a family's values out of the rows that outlast it."""

from bisect import bisect_left
from collections.abc import Iterator

from argyll.model.events import Event
from argyll.model.flows.deleting import Erasure, Family
from argyll.model.values.json import dumps, loads
from argyll.store.forms.formats import check_format
from argyll.store.postgres.database import Connection, Database
from argyll.store.postgres.signals import ERASED

Stretch = tuple[bytes, int, int]
"""A Feed's log, and two sequences between which the family's folds are."""

# A Feed's log is in the order of its commits, but a row has the time of its decision, a little before.
_SLACK_MS = 600_000
_SHORT_LOG = 2000  # events, which are quicker to read than to search


def take_out_values(
    connection: Connection, family: Family, erasure: Erasure, stretches: list[Stretch]
) -> None:
    connection.execute(
        """
        UPDATE signal SET (key, key_digest, fingerprint, types, content) = ('""', '', %s, '{}', '{}')
        WHERE flow_id = ANY(%s)
        """,
        [ERASED, [each.id for each in family.members]],
    )
    connection.execute("DELETE FROM memo WHERE key = ANY(%s)", [sorted(erasure.memo_keys)])
    for stretch in stretches:
        _take_out_of_log(connection, erasure, *stretch)


def stretches(database: Database, erasure: Erasure) -> Iterator[Stretch]:
    logs = database.rows(
        """
        SELECT key, (SELECT max(next_sequence) FROM event WHERE aggregate = key)
        FROM unnest(%s::bytea[]) AS key ORDER BY key
        """,
        [[aggregate.key for aggregate in erasure.feeds]],
    )
    for log, end in logs:
        if end and end > _SHORT_LOG:
            first = _sequence_at(database, log, end, erasure.since - _SLACK_MS)
            yield log, first, _sequence_at(database, log, end, erasure.until + _SLACK_MS)
        elif end:
            yield log, 0, end


def _sequence_at(database: Database, log: bytes, end: int, instant: int) -> int:
    """By bisection, because an index on the time would slow every commit."""

    def time_of(sequence: int) -> int:
        rows = database.rows(
            "SELECT at FROM event WHERE aggregate = %s AND next_sequence >= %s::bigint"
            " ORDER BY next_sequence LIMIT 1",
            [log, sequence],
        )
        return rows[0][0] if rows else instant

    return bisect_left(range(end), instant, key=time_of)


def _take_out_of_log(connection: Connection, erasure: Erasure, log: bytes, first: int, last: int) -> None:
    rows = connection.execute(
        """
        SELECT next_sequence, format, body FROM event
        WHERE aggregate = %s AND next_sequence BETWEEN %s::bigint AND %s::bigint
            AND (strpos(body, %s) > 0 OR strpos(body, %s) > 0)
        ORDER BY next_sequence FOR UPDATE
        """,
        [log, first, last, f'"flow_id":"{erasure.flow_id}"', f'"flow_id":"{erasure.flow_id}:'],
    )
    for next_sequence, form, body in rows.fetchall():
        check_format(form)
        events = [erasure.without_values(Event(*each)) for each in loads(body)]
        connection.execute(
            "UPDATE event SET body = %s WHERE aggregate = %s AND next_sequence = %s",
            [dumps(events), log, next_sequence],
        )
