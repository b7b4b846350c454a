"""Brings a database of any release up to date, in one transaction.

It runs the numbered SQL files that the database has not seen. If one of them brings it to format 3, it then
reads the Flows that have gone wrong or have indexed values, as today's engine does, and writes the rows by
which they are found. That needs no encryption key, and rewrites no Flow.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import TypeAlias

from psycopg.errors import DeadlockDetected

from argyll.model.definitions.plans import Plan
from argyll.model.flows.attention import Entry
from argyll.model.flows.labels import Label, LabelKind, of_failure, values_in
from argyll.store.forms import flows, formats, upgrading
from argyll.store.forms.encryption import NO_KEYS
from argyll.store.forms.flows import StoredFlow
from argyll.store.forms.structs import decode
from argyll.store.postgres import labels, views
from argyll.store.postgres.database import MIGRATIONS, Connection, connect, pending_migrations
from argyll.store.postgres.records import READ_RECORDS
from argyll.store.postgres.writes import failure_row

EntriesUnder: TypeAlias = Callable[[Plan], Callable[[StoredFlow], Iterable[Entry]]]
"""Given a plan, tells what needs attention in a Flow of that plan. Only the rules know that."""

_LOCK = 0x617267796C6C  # "argyll"
_DEADLOCKS = 5
_FORMAT_3 = "0012_format_3.sql"
_FLOWS_AT_A_TIME = 500

# Most Flows have completed with no item `failed` or `compensate_failed`, and these are passed over.
_GONE_WRONG = """
    SELECT id, (SELECT position FROM flow_state AS above WHERE key = flow_state.root),
           format, root, version, next_sequence, reserved_until, head, records, NULL
    FROM flow_state
    WHERE strpos(head, '"status":"failed"') > 0 OR strpos(records, 'failed"') > 0
        OR (records IS NULL AND EXISTS (
            SELECT FROM record WHERE record.flow = key AND strpos(body, 'failed"') > 0 OFFSET 0))
"""
_INDEXED = """SELECT position, head FROM flow_state WHERE key = root AND strpos(head, '"indexed"') > 0"""
_ADD_LABELS = "INSERT INTO label SELECT * FROM unnest(%s::text[], %s::bigint[]) ON CONFLICT DO NOTHING"
_ADD_FAILURES = """
    INSERT INTO failure
    SELECT * FROM unnest(%s::bigint[], %s::bigint[], %s::text[], %s::text[], %s::smallint[])
"""
_ADD_ENTRIES = """
    INSERT INTO attention (flow, token, root, kind, position)
    SELECT * FROM unnest(%s::bytea[], %s::text[], %s::bytea[], %s::text[], %s::bigint[])
    ON CONFLICT DO NOTHING
"""


class UnreadableFlow(Exception):
    pass


def run(url: str, entries_under: EntriesUnder) -> list[str]:
    """Returns the names of the migrations it ran."""
    with connect(url) as connection:
        # Running processes lock tables in other orders than a migration does, and either side may lose.
        for _ in range(_DEADLOCKS):
            with suppress(DeadlockDetected):
                return _run(connection, entries_under)
        return _run(connection, entries_under)


def _run(connection: Connection, entries_under: EntriesUnder) -> list[str]:
    with connection.transaction():
        # A second process waits here, and then finds nothing left to do.
        connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        connection.execute(f"SET LOCAL argyll.format = {formats.NEWEST}; SET LOCAL jit = off")
        connection.execute("CREATE TABLE IF NOT EXISTS migration (name text PRIMARY KEY)")
        if not (pending := pending_migrations(connection)):
            return []
        with views.made_anew(connection):
            for name in pending:
                connection.execute(MIGRATIONS[name].read_bytes())
                connection.execute("INSERT INTO migration VALUES (%s)", [name])
        if _FORMAT_3 in pending:  # after the last file, since today's code needs today's tables
            _index_failures(connection, entries_under)
            _index_values(connection)
    return pending


def _index_failures(connection: Connection, entries_under: EntriesUnder) -> None:
    @lru_cache(64)
    def entries_for(plan_hash: str) -> Callable[[StoredFlow], Iterable[Entry]]:
        [(body,)] = connection.execute("SELECT body FROM plan WHERE hash = %s", [plan_hash])
        return entries_under(decode(body, Plan))

    def fetch(key: bytes, names: list[str]) -> tuple[int, list[str | None]]:
        [(version, bodies)] = connection.execute(READ_RECORDS, {"key": key, "names": names})
        return version, bodies

    with connection.cursor("gone_wrong") as cursor:
        cursor.execute(_GONE_WRONG)
        while rows := cursor.fetchmany(_FLOWS_AT_A_TIME):
            names: list[tuple[object, ...]] = []
            entries: list[tuple[object, ...]] = []
            failures: list[tuple[object, ...]] = []
            for id, position, *row in rows:
                try:
                    flow = flows.from_row(tuple(row), False, fetch, NO_KEYS)
                    flow.is_masked = True
                    found = list(entries_for(flow.head.plan)(flow))
                except ValueError as error:
                    raise UnreadableFlow(f"flow {id!r} is damaged: restore or delete its row") from error
                entries += [(flow.key, each.token, flow.root, each.kind.value, position) for each in found]
                if (end := flow.head.end) and end.failure and not flow.head.parent:
                    names += [(labels.name_of(each), position) for each in of_failure(end.failure)]
                    failures.append((position, *failure_row(end.at, end.failure).values()))
            for statement, added in (
                (_ADD_LABELS, names),
                (_ADD_ENTRIES, entries),
                (_ADD_FAILURES, failures),
            ):
                if added:
                    connection.execute(statement, [list(column) for column in zip(*added, strict=True)])


def _index_values(connection: Connection) -> None:
    with connection.cursor("indexed") as cursor:
        cursor.execute(_INDEXED)
        while rows := cursor.fetchmany(_FLOWS_AT_A_TIME):
            added = [
                (labels.name_of(Label(LabelKind.VALUE, value)), position)
                for position, head in rows
                for value in values_in(upgrading.head(head).indexed)
            ]
            connection.execute(_ADD_LABELS, [[name for name, _ in added], [at for _, at in added]])
