"""The table `argyll_outbox` in an application's own Postgres.

Each statement is a transaction of its own with short time limits, so the application never waits for us.
"""

import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from zlib import crc32

import psycopg
from psycopg.errors import LockNotAvailable, QueryCanceled, UndefinedTable

from argyll.model.definitions.sensitive import SECRET_MASK
from argyll.model.definitions.triggers import OutboxRow, OutboxTrouble
from argyll.settings import SettingError
from argyll.store.postgres.connections import Connection, conninfo

_SILENCE_SECONDS = 6
_LIMITS = "SET LOCAL lock_timeout = 250; SET LOCAL statement_timeout = 5000"
# So that a frozen worker loses its connection. Behind a pooler the session is not ours, and has another pid.
_END_IF_IDLE = """
    SELECT set_config(name, '3s', false) FROM pg_settings
    WHERE name = 'idle_session_timeout' AND pg_backend_pid() = %s
"""
# Readers for one Trigger share a lock, so another Trigger's sees them, whatever its variable and its URL.
_OTHER_READERS = """
    SELECT pg_advisory_lock_shared('argyll_outbox'::regclass::oid::bigint::bit(32)::integer, %(reader)s)
    WHERE pg_backend_pid() = %(pid)s;
    SELECT FROM pg_locks
    WHERE locktype = 'advisory'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND (classid, objsubid, mode) = ('argyll_outbox'::regclass::oid, 2, 'ShareLock')
        AND objid <> %(reader)s
"""
_READ = """
    SELECT id::text, CASE WHEN size <= %(bytes)s THEN body END FROM (
        SELECT *, sum(size) OVER (ORDER BY created_at, id) - size AS before FROM (
            SELECT id, created_at, body::text, octet_length(body::text) AS size FROM argyll_outbox
            WHERE id <> ALL(%(without)s::uuid[]) ORDER BY created_at, id LIMIT %(limit)s) AS oldest) AS sized
    WHERE coalesce(before, 0) <= %(bytes)s ORDER BY created_at, id
"""
_DELETE = "DELETE FROM argyll_outbox WHERE id = ANY(%s::uuid[]) RETURNING id::text"
_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?://(.*)", re.DOTALL)  # SQLAlchemy's has its driver too
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")


class PostgresOutbox:
    """It connects when it is first used, and again after any trouble."""

    def __init__(self, url: str, reader: str = "") -> None:
        self._url = url
        self._reader = crc32(reader.encode()) // 2  # a positive integer, to Postgres
        self._connection: Connection | None = None

    def read(self, limit: int, most_bytes: int, without: Collection[str]) -> list[OutboxRow]:
        with self._explaining():
            rows = self._run(_READ, {"limit": limit, "bytes": most_bytes, "without": list(without)})
        return [OutboxRow(*row) for row in rows]

    def delete(self, ids: Collection[str]) -> list[str]:
        with self._explaining():
            with suppress(LockNotAvailable):
                return [id for (id,) in self._run(_DELETE, [list(ids)])]
            self._run(_DELETE, [[]])  # raises if the whole table is locked, and not just some rows
            deleted = []
            for id in ids:
                with suppress(LockNotAvailable):
                    deleted += self._run(f"SET LOCAL lock_timeout = 1; {_DELETE}", [[id]])
            return [id for (id,) in deleted]

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _run(self, statement: str, values: Any) -> list[Any]:
        if not self._connection or self._connection.was_dropped():
            self._connect()
        assert self._connection
        return self._connection.execute(f"{_LIMITS}; {statement}", values).set_result(-1).fetchall()

    def _connect(self) -> None:
        self.close()
        if not (url := _URL.fullmatch(self._url)):
            raise OutboxTrouble("its secret must be a URL that begins with postgresql://")
        self._connection = connection = Connection.connect(
            conninfo(f"postgresql://{url[1]}"), autocommit=True, cursor_factory=psycopg.ClientCursor
        )
        connection.gives_up = lambda since, _: time.monotonic() - since > _SILENCE_SECONDS
        connection.execute(_END_IF_IDLE, [connection.info.backend_pid])
        # A row that can be read and never deleted would take effect again once its Flow has expired.
        connection.execute(f"{_LIMITS}; {_DELETE}", [[]])
        ours = {"reader": self._reader, "pid": connection.info.backend_pid}
        if connection.execute(_OTHER_READERS, ours).set_result(-1).fetchall():
            self.close()
            raise OutboxTrouble("another Trigger reads that table, and a row would take effect for both")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, SettingError, UnicodeError) as error:
            self.close()
            raise OutboxTrouble(_cause(error)) from None


def _cause(error: BaseException) -> str:
    match error:
        case UndefinedTable():
            return "its database has no table argyll_outbox"
        case LockNotAvailable():
            return "the table argyll_outbox is locked"
        case QueryCanceled():
            return "its database is too slow"
        case psycopg.Error(sqlstate=str()):
            return f"its database says: {error.diag.message_primary}"
        case psycopg.OperationalError():
            # libpq quotes parts of the URL, and a password with an @ in it ends up in the host's name.
            return f"its database is out of reach: {_QUOTED.sub(SECRET_MASK, str(error).splitlines()[0])}"
    return "its URL has an unknown option, or needs percent-encoding"
