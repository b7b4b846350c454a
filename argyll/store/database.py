"""Connections to Postgres, and its clock."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import psycopg
from psycopg.errors import (
    IdleInTransactionSessionTimeout,
    ProgramLimitExceeded,
    ReadOnlySqlTransaction,
    UndefinedTable,
)
from psycopg.rows import TupleRow
from psycopg_pool import ConnectionPool

from argyll.model.errors import Outage

Connection: TypeAlias = psycopg.Connection[TupleRow]
Params: TypeAlias = Sequence[Any] | Mapping[str, Any] | None

_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "connect_timeout": 3,
    "fallback_application_name": "argyll",
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}
_POOL_WAIT_SECONDS = 4
_CLOCK_SAMPLE_MS = 2000

# A prepared plan that was made while a table was small would go on reading all of it as it grows.
# No result depends on these, so nothing breaks when PgBouncer gives us a session without them.
_SESSION = "SET enable_seqscan = off; SET jit = off; SET lock_timeout = '10s'"

# Local to the transaction, so that PgBouncer can share the session.
BOUND_WAITS = """
    SELECT set_config('lock_timeout', '10s', true),
           set_config('idle_in_transaction_session_timeout', %s, true)
"""


@contextmanager
def connect(url: str) -> Iterator[Connection]:
    """One connection of its own, for a command that runs once."""
    try:
        with psycopg.connect(url, **_OPTIONS) as connection:
            yield connection
    except psycopg.OperationalError as error:
        raise Outage(f"Postgres is out of reach: {error}") from error


class Database:
    """A process's small, fixed pool. Every method raises Outage when Postgres gives no answer."""

    def __init__(self, url: str, size: int) -> None:
        # Giving up on a reconnect soon keeps the pool's backoff short; the next request tries again.
        self._pool = ConnectionPool(
            url,
            kwargs=_OPTIONS,
            min_size=size,
            timeout=_POOL_WAIT_SECONDS,
            reconnect_timeout=1,
            configure=_configure,
            open=True,
        )
        self._offset = 0.0
        self._sampled_at: float | None = None

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """A connection in autocommit. Take no second one while holding it, or the pool can deadlock."""
        try:
            connection = self._pool.getconn()
            try:
                yield connection
            except ReadOnlySqlTransaction:  # after a failover, a new connection may find the new primary
                connection.close()
                raise
            finally:
                if connection.closed:
                    self._pool.drain()  # after a restart the idle connections are dead as well
                self._pool.putconn(connection)
        except UndefinedTable as error:
            raise Outage("the database lacks Argyll's tables: run `argyll migrate`") from error
        except ProgramLimitExceeded:  # an OperationalError, but no outage: waiting would not help
            raise
        except (psycopg.OperationalError, IdleInTransactionSessionTimeout, ReadOnlySqlTransaction) as error:
            raise Outage("Postgres is out of reach or too busy; try again") from error

    @contextmanager
    def transaction(self, idle_ms: int = 10_000) -> Iterator[Connection]:
        """A transaction that can neither idle nor wait for a lock without end."""
        with self.connection() as connection, connection.transaction():
            connection.execute(BOUND_WAITS, [str(idle_ms)])
            yield connection

    def rows(self, query: str, params: Params = None) -> list[TupleRow]:
        with self.connection() as connection:
            return connection.execute(query, params).fetchall()

    def execute(self, query: str, params: Params = None) -> int:
        """Runs one statement, and returns how many rows it changed."""
        with self.connection() as connection:
            return connection.execute(query, params).rowcount

    def end_stalled_sessions(self) -> int:
        """Frees the locks of a process that froze or vanished with a request half sent.

        Postgres counts such a session as active, and so applies none of its timeouts to it.
        """
        return self.execute(
            """
            SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE (datname, usename) = (current_database(), current_user)
                AND application_name = current_setting('application_name')
                AND state = 'active' AND wait_event = 'ClientRead' AND backend_xid IS NOT NULL
                AND state_change < now() - interval '10 s'
            """
        )

    def now(self) -> int:
        """The database's time in Unix milliseconds, mostly without asking it."""
        if self._sampled_at is None or _ticks() - self._sampled_at > _CLOCK_SAMPLE_MS:
            self._sample_clock()
        return self.guess_now()

    def guess_now(self) -> int:
        """The same from the last sample, for a caller that has been given `now` and must not fail."""
        return int(_ticks() + self._offset)

    def _sample_clock(self) -> None:
        with self.connection() as connection:
            before = _ticks()
            [(theirs,)] = connection.execute("SELECT date_part('epoch', clock_timestamp()) * 1000")
            after = _ticks()
        # The true offset lies between these bounds, so a slow round trip never spoils a good estimate.
        low, high = theirs - after, theirs - before
        self._offset = low if self._sampled_at is None else min(max(self._offset, low), high)
        self._sampled_at = after


def _configure(connection: Connection) -> None:
    connection.execute(_SESSION)


def _ticks() -> float:
    return time.monotonic() * 1000
