"""Signals and open waits in Postgres. An advisory lock for each address orders sending and pairing."""

import random
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakValueDictionary

from argyll import loops
from argyll.model.errors import Outage
from argyll.model.values.digests import digest
from argyll.model.values.json import dumps, loads
from argyll.model.waiting.signals import (
    Address,
    Content,
    Fate,
    KeptSignal,
    OpenWait,
    Pending,
    SignalRequest,
    SignalStatus,
    SignalView,
    WaitQuery,
    WaitRef,
    other_content,
)
from argyll.store.changes import DueRow
from argyll.store.forms.encryption import Keys
from argyll.store.forms.structs import decode, encode
from argyll.store.interface.flows import Choose
from argyll.store.postgres.database import Connection, Database, Params

_Read: TypeAlias = Callable[[str, Params], list[Any]]

ERASED = ""  # the fingerprint of a signal whose values are gone. Whatever repeats its id is a repeat.

_ROWS_AT_A_TIME = 50
_BATCH = 1000
_PATIENCE_SECONDS = 10
_BUSY = "too many signals are being sent with this name and key; try again"

# Each of these is a page of rows as one value, so that one statement can read both.
_KEPT = f"""to_json(ARRAY(
    SELECT json_build_array(position, id, accepted_at, expires_at, types, token, meant_for) FROM signal
    WHERE status = 'kept' AND name = %(name)s AND key_digest = %(key)s AND position > %(after)s::bigint
    ORDER BY position LIMIT {_ROWS_AT_A_TIME}))"""
# Only the index by key fits these conditions. A plan that was made while few items waited could otherwise
# take the index by name, and read every wait for that signal.
_WAITS = f"""to_json(ARRAY(
    SELECT json_build_array(position, body) FROM wait
    WHERE key_digest BETWEEN %(key)s AND %(key)s AND (key_digest, position) > (%(key)s, %(after)s::bigint)
        AND (name = %(name)s) IS TRUE
    ORDER BY key_digest, position LIMIT {_ROWS_AT_A_TIME}))"""
# A statement of its own after the lock's, so that it sees what the lock's last holder committed.
_FIRST_PAGES = f"SELECT {_KEPT}, {_WAITS}"
_FOR_A_SENDER = f"{_FIRST_PAGES}, (SELECT fingerprint FROM signal WHERE id = %(id)s)"
_ACCEPT = """
    INSERT INTO signal (
        id, accepted_at, expires_at, types, token, meant_for, name, key_digest, key, fingerprint, content)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING
"""
_OWE = """
    INSERT INTO due (flow, name, at, sweep_at, pooled, letter) VALUES (%s, %s, %s, %s, false, %s)
    ON CONFLICT DO NOTHING
"""
_LOCK = "SELECT pg_try_advisory_xact_lock(%s)"
# It lets go within the statement, so that a reader that freezes can't keep senders out.
_ARE_UNLOCKED = """
    SELECT CASE WHEN pg_try_advisory_lock_shared(lock) THEN pg_advisory_unlock_shared(lock) END
    FROM unnest((SELECT %b::bigint[])) AS lock
"""
_HAVE_SIGNALS = """
    SELECT (SELECT true FROM signal
            WHERE status = 'kept' AND name = wanted.name AND key_digest = wanted.key LIMIT 1)
    FROM unnest((SELECT %b::text[]), (SELECT %b::text[])) AS wanted (name, key)
"""
_LAST_FAILED = """
    SELECT flow_id, token, at FROM failed_wait WHERE key_digest = %s AND name = %s
    ORDER BY since DESC, at DESC LIMIT 1
"""


class _Locked(NamedTuple):
    """An address's lock, and what was read in the round trip that took it."""

    connection: Connection
    known: str | None  # the fingerprint of any signal that has the new one's id
    first_rows: list[list[Any]]


def key_digest(key: str) -> str:
    """A key is any text; this is what is indexed."""
    return digest(key)[:32]


class PostgresSignals:
    def __init__(self, database: Database, keys: Keys) -> None:
        self._database = database
        self._keys = keys
        self._queues: WeakValueDictionary[Address, threading.Semaphore] = WeakValueDictionary()
        self._queues_lock = threading.Lock()

    def accept(
        self, signal_id: str, request: SignalRequest, types: dict[str, str], choose: Choose
    ) -> DueRow | None:
        name, key = address = request.address
        with self._turn(address), self._locked(address, signal_id) as (connection, known, first_rows):

            def read(query: str, params: Params) -> list[Any]:
                return connection.execute(query, params).fetchall()

            def last_failed(since: int) -> WaitRef | None:
                rows = read(_LAST_FAILED, [key_digest(key), name])
                return next((WaitRef(flow_id, token) for flow_id, token, at in rows if at > since), None)

            if known is not None:
                if self._read(signal_id, known) not in (request.fingerprint, ERASED):
                    raise other_content(signal_id)
                return None
            now = self._database.guess_now()
            signal = KeptSignal(signal_id, now, now + request.ttl, types, request.token)
            signals, waits = _pending(read, address, first_rows)
            meant_for, row = choose(signal, Pending(chain(signals, [signal]), waits), last_failed)
            columns = [
                *signal[:3],
                dumps(types),
                signal.token,
                meant_for and encode(meant_for),
                name,
                key_digest(key),
                dumps(key),
                self._stored(signal_id, request.fingerprint),
                self._stored(signal_id, encode(request.content)),
            ]
            if row:
                inserted = connection.execute(f"WITH owed AS ({_OWE}) {_ACCEPT}", [*_owed(row), *columns])
            else:
                inserted = connection.execute(_ACCEPT, columns)
            if not inserted.rowcount:  # the id was taken just now, under the lock of another address
                raise other_content(signal_id)
            return row

    def pending(self, address: Address) -> Pending:
        for _ in _tries():
            with self._database.connection() as connection, connection.one_round_trip():
                unlocked = connection.execute(_ARE_UNLOCKED, [[_lock_of(address)]])
                pages = connection.execute(_FIRST_PAGES, _page_after(0, address))
            if unlocked.fetchall()[0][0]:
                break
        return _pending(self._database.rows, address, list(pages.fetchall()[0]))

    def without_signals(self, addresses: Collection[Address]) -> set[Address]:
        names, keys = [each.name for each in addresses], [key_digest(each.key) for each in addresses]
        with self._database.connection() as connection, connection.one_round_trip():
            unlocked = connection.execute(_ARE_UNLOCKED, [list(map(_lock_of, addresses))])
            found = connection.execute(_HAVE_SIGNALS, [names, keys])
        answers = zip(addresses, unlocked.fetchall(), found.fetchall(), strict=True)
        return {address for address, (is_unlocked,), (has_any,) in answers if is_unlocked and not has_any}

    @contextmanager
    def _turn(self, address: Address) -> Iterator[None]:
        """This process's senders queue here, so that only one of them at a time asks for a connection."""
        with self._queues_lock:
            queue = self._queues.setdefault(address, threading.Semaphore())
        if not queue.acquire(timeout=_PATIENCE_SECONDS):
            raise Outage(_BUSY)
        try:
            yield
        finally:
            queue.release()

    @contextmanager
    def _locked(self, address: Address, signal_id: str) -> Iterator[_Locked]:
        """A transaction that has the address's lock. While another has that, this holds no connection."""
        self._database.now()  # so that the clock needs no second connection
        for _ in _tries():
            with self._database.transaction() as connection:
                with connection.one_round_trip():
                    is_ours = connection.execute(_LOCK, [_lock_of(address)])
                    found = connection.execute(_FOR_A_SENDER, _page_after(0, address) | {"id": signal_id})
                if is_ours.fetchall()[0][0]:
                    [(kept, waits, known)] = found.fetchall()
                    yield _Locked(connection, known, [kept, waits])
                    return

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

    def fate(self, signal_id: str) -> Fate | None:
        rows = self._database.rows("SELECT status, meant_for FROM signal WHERE id = %s", [signal_id])
        return next((Fate(SignalStatus(status), _wait_in(wait)) for status, wait in rows), None)

    def withdraw(self, signal_id: str, report: DueRow | None = None) -> bool:
        with self._database.transaction() as connection:
            withdrawn = connection.execute(
                "UPDATE signal SET status = 'withdrawn', endings = 1"
                " WHERE id = %s AND status IN ('kept', 'expired')",
                [signal_id],
            ).rowcount
            if withdrawn and report:
                connection.execute(_OWE, _owed(report))
        return bool(withdrawn)

    def waits(self, query: WaitQuery) -> list[tuple[int, OpenWait]]:
        filters = {"name": query.signal, "key_digest": None if query.key is None else key_digest(query.key)}
        given: dict[str, Any] = {
            f"{column} = %s": each for column, each in filters.items() if each is not None
        }
        if query.assignees is not None:
            given["assignee = ANY(%s)"] = list(map(key_digest, query.assignees))
        conditions = "".join(f" AND {each}" for each in given)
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
                    AND (expires_at < %s OR meant_for IS NULL AND NOT EXISTS (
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

    def forget_failed_waits(self, before: int) -> bool:
        deleted = self._database.execute(
            """
            DELETE FROM failed_wait WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM failed_wait WHERE at < %s LIMIT %s FOR UPDATE SKIP LOCKED))
            """,
            [before, _BATCH],
        )
        return deleted == _BATCH

    def _stored(self, signal_id: str, text: str) -> str:
        """Only the item that takes a signal could tell what is sensitive, so all of it is encrypted."""
        return self._keys.encrypt(text, signal_id.encode()) if self._keys else text

    def _read(self, signal_id: str, text: str) -> str:
        return self._keys.decrypt(text, signal_id.encode())


def _tries() -> Iterator[None]:
    """Pauses between tries for a lock, and raises Outage in the end."""
    deadline, longest = time.monotonic() + _PATIENCE_SECONDS, 0.002
    while time.monotonic() < deadline:
        yield
        loops.sleep(random.uniform(0, longest))
        longest = min(1.5 * longest, 0.02)
    raise Outage(_BUSY)


def _owed(row: DueRow) -> list[Any]:
    return [row.flow, str(row.key), row.owed.at, row.owed.first_sweep(row.owed.at), encode(row.letter)]


def _wait_in(text: str | None) -> WaitRef | None:
    return decode(text, WaitRef) if text else None


def _lock_of(address: Address) -> int:
    return int(digest(address)[:15], 16)


def _page_after(position: int, address: Address) -> dict[str, Any]:
    return {"name": address.name, "key": key_digest(address.key), "after": position}


def _pending(read: _Read, address: Address, first_rows: list[list[Any]]) -> Pending:
    def each(page: str, rows: list[Any]) -> Iterator[Any]:
        yield from rows
        while len(rows) == _ROWS_AT_A_TIME:
            yield from (rows := read(f"SELECT {page}", _page_after(rows[-1][0], address))[0][0])

    kept, waits = first_rows
    signals = (
        KeptSignal(id, since, until, loads(types), token, _wait_in(wait))
        for _, id, since, until, types, token, wait in each(_KEPT, kept)
    )
    return Pending(signals, (decode(body, OpenWait) for _, body in each(_WAITS, waits)))
