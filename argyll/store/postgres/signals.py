"""Signals and open waits in Postgres. An advisory lock for each address orders sending and pairing."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from argyll.model.values.digests import digest
from argyll.model.values.json import dumps, loads
from argyll.model.waiting.signals import (
    Address,
    Content,
    KeptSignal,
    OpenWait,
    Pending,
    SignalRequest,
    SignalStatus,
    SignalView,
    WaitQuery,
    other_content,
)
from argyll.store.changes import DueRow
from argyll.store.forms.encryption import Keys
from argyll.store.forms.structs import decode, encode
from argyll.store.interface.flows import Choose
from argyll.store.postgres.database import Database

_Read: TypeAlias = Callable[[str, list[Any]], list[Any]]

ERASED = ""  # the fingerprint of a signal whose values are gone. Whatever repeats its id is a repeat.

_ROWS_AT_A_TIME = 50
_BATCH = 1000
_KEPT = """
    SELECT position, id, accepted_at, expires_at, types FROM signal
    WHERE status = 'kept' AND name = %s AND key_digest = %s AND position > %s ORDER BY position LIMIT %s
"""
_WAITS = """
    SELECT position, body FROM wait
    WHERE name = %s AND key_digest = %s AND position > %s ORDER BY position LIMIT %s
"""


def key_digest(key: str) -> str:
    """A key is any text; this is what is indexed."""
    return digest(key)[:32]


class PostgresSignals:
    def __init__(self, database: Database, keys: Keys) -> None:
        self._database = database
        self._keys = keys

    def accept(
        self, signal_id: str, request: SignalRequest, types: dict[str, str], choose: Choose
    ) -> DueRow | None:
        name, key = request.address
        self._database.now()  # so that the clock needs no second connection below
        with self._database.transaction() as connection:
            connection.execute("SELECT pg_advisory_xact_lock(%s)", [_lock_of(request.address)])
            now = self._database.guess_now()
            signal = KeptSignal(signal_id, now, now + request.ttl, types)
            is_new = connection.execute(
                """
                INSERT INTO signal
                    (id, accepted_at, expires_at, types, name, key_digest, key, fingerprint, content)
                VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING
                """,
                [
                    *signal[:3],
                    dumps(types),
                    name,
                    key_digest(key),
                    dumps(key),
                    self._stored(signal_id, request.fingerprint),
                    self._stored(signal_id, encode(request.content)),
                ],
            ).rowcount
            if not is_new:
                known = connection.execute(
                    "SELECT fingerprint FROM signal WHERE id = %s", [signal_id]
                ).fetchone()
                if not known or self._read(signal_id, known[0]) not in (request.fingerprint, ERASED):
                    raise other_content(signal_id)
                return None
            pending = _pending(lambda *query: connection.execute(*query).fetchall(), request.address)
            if row := choose(signal, pending):
                connection.execute(
                    "INSERT INTO due (flow, name, at, sweep_at, pooled, letter)"
                    " VALUES (%s, %s, %s, %s, false, %s)",
                    [row.flow, str(row.key), now, row.owed.first_sweep(now), encode(row.letter)],
                )
            return row

    def pending(self, address: Address) -> Pending:
        self._database.execute("SELECT pg_advisory_xact_lock_shared(%s)", [_lock_of(address)])
        return _pending(self._database.rows, address)

    def content(self, signal_id: str) -> Content:
        [(text,)] = self._database.rows("SELECT content FROM signal WHERE id = %s", [signal_id])
        return decode(self._read(signal_id, text), Content)

    def find(self, signal_id: str) -> SignalView | None:
        rows = self._database.rows(
            "SELECT name, key, content, status, accepted_at, expires_at, flow_id, step_id"
            " FROM signal WHERE id = %s",
            [signal_id],
        )
        if not rows:
            return None
        [(name, key, content, status, *rest)] = rows
        fail = decode(self._read(signal_id, content), Content).fail
        return SignalView(signal_id, name, loads(key), fail, SignalStatus(status), *rest)

    def withdraw(self, signal_id: str) -> None:
        self._database.execute(
            "UPDATE signal SET status = 'withdrawn', endings = 1 WHERE id = %s AND status = 'kept'",
            [signal_id],
        )

    def waits(self, query: WaitQuery) -> list[tuple[int, OpenWait]]:
        filters = {"name": query.signal, "key_digest": None if query.key is None else key_digest(query.key)}
        given = {column: value for column, value in filters.items() if value is not None}
        conditions = "".join(f" AND {column} = %s" for column in given)
        rows = self._database.rows(
            f"SELECT position, body FROM wait WHERE position > %s::bigint {conditions}"
            " ORDER BY position LIMIT %s",
            [query.cursor, *given.values(), query.limit + 1],
        )
        return [(position, decode(body, OpenWait)) for position, body in rows]

    def mark_expired(self, now: int, long_ago: int) -> int:
        return self._database.execute(
            """
            UPDATE signal SET status = 'expired', endings = 1 WHERE id = ANY(ARRAY(
                SELECT id FROM signal WHERE (status = 'kept') = true AND expires_at <= %s
                    AND (expires_at < %s OR NOT EXISTS (
                        SELECT FROM wait
                        WHERE (name, key_digest) = (signal.name, signal.key_digest) AND since < expires_at
                        OFFSET 0))
                LIMIT %s FOR UPDATE SKIP LOCKED))
            """,
            [now, long_ago, _BATCH],
        )

    def delete_ended(self, before: int) -> bool:
        deleted = self._database.execute(
            """
            DELETE FROM signal WHERE id = ANY(ARRAY(
                SELECT id FROM signal WHERE (status = 'kept') = false AND expires_at < %s
                LIMIT %s FOR UPDATE SKIP LOCKED))
            """,
            [before, _BATCH],
        )
        return deleted == _BATCH

    def _stored(self, signal_id: str, text: str) -> str:
        """Only the item that takes a signal could tell what is sensitive, so all of it is encrypted."""
        return self._keys.encrypt(text, signal_id.encode()) if self._keys else text

    def _read(self, signal_id: str, text: str) -> str:
        return self._keys.decrypt(text, signal_id.encode())


def _lock_of(address: Address) -> int:
    return int(digest(address)[:15], 16)


def _pending(read: _Read, address: Address) -> Pending:
    def each(query: str) -> Iterator[Any]:
        position = 0
        while True:
            rows = read(query, [address.name, key_digest(address.key), position, _ROWS_AT_A_TIME])
            yield from rows
            if len(rows) < _ROWS_AT_A_TIME:
                return
            position = rows[-1][0]

    signals = (KeptSignal(id, since, until, loads(types)) for _, id, since, until, types in each(_KEPT))
    return Pending(signals, (decode(body, OpenWait) for _, body in each(_WAITS)))
