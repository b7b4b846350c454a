"""A pool of connections to Postgres, and its clock."""

import logging
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import copy
from importlib.resources import files
from typing import Any, Self, TypeAlias

import psycopg
from psycopg.errors import (
    DiskFull,
    IdleInTransactionSessionTimeout,
    InsufficientPrivilege,
    LockNotAvailable,
    ObjectNotInPrerequisiteState,
    ProgramLimitExceeded,
    ReadOnlySqlTransaction,
    UndefinedTable,
)
from psycopg.rows import TupleRow
from psycopg_pool import ConnectionPool, PoolTimeout

from argyll import loops
from argyll.model.audit import current_act
from argyll.model.errors import Outage
from argyll.store.postgres import deeds
from argyll.store.postgres.connections import USUAL_IDLE_MS, USUAL_LOCK_MS, Connection, conninfo
from argyll.store.postgres.liveness import Liveness

__all__ = ["HERE", "Connection", "Database", "connect"]

log = logging.getLogger(__name__)
logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # it warns of each attempt, and we of each cause

Params: TypeAlias = Sequence[Any] | Mapping[str, Any] | None

_POOL_WAIT_SECONDS = 4
_NO_WAIT_SECONDS = 0.0005  # given none at all, the pool would not even look for a free connection
_SPARE_SECONDS = 60  # the pool closes one connection that it has not needed for so long
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 8.0
_OVER_SECONDS = 60  # a trouble that has not been seen for so long is news again
_BRIEF_LOCK_MS = 50
_CLOCK_SAMPLE_MS = 2000
NOT_MIGRATED = "the database has not been migrated for this release of Argyll: run `argyll migrate`"

# For speed alone. A view's own condition uses no index, so a query adds this to use one with the namespace.
# The subquery hides the value, since a prepared plan serves every namespace.
HERE = "namespace = (SELECT current_namespace())"

# A full disk still takes changes that fit a page which it has, so only a new file tells that there is room.
_TAKE_ROOM = "CREATE TEMPORARY TABLE room ON COMMIT DROP AS SELECT generate_series(1, 30000)"

MIGRATIONS = {
    file.name: file for file in (files("argyll.store") / "migrations").iterdir() if file.name.endswith(".sql")
}


@contextmanager
def connect(url: str) -> Iterator[Connection]:
    """One connection of its own, for a command that runs once. It waits for as long as a statement takes."""
    try:
        with Connection.connect(conninfo(url), autocommit=True, prepare_threshold=None) as connection:
            connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
            yield connection
    except psycopg.OperationalError as error:
        raise Outage(f"Postgres is out of reach: {error}") from error


def pending_migrations(connection: Connection) -> list[str]:
    """In the order in which to run them."""
    return sorted(MIGRATIONS.keys() - {name for (name,) in connection.execute("SELECT name FROM migration")})


def is_migrated(connection: Connection) -> bool:
    try:
        return not pending_migrations(connection)
    except UndefinedTable:
        return False


class _LastUsedFirst(deque[Connection]):
    """Idle connections. The server process that has just worked has its plans made and its caches warm."""

    def append(self, connection: Connection, /) -> None:
        self.appendleft(connection)


class _Pool:
    """A process's small pool, which grows as needed. Every method raises Outage when Postgres can't serve."""

    def __init__(self, url: str, size: int) -> None:
        self._liveness = Liveness(conninfo(url))
        self._troubles: dict[str, float] = {}  # when each was last seen
        self._disk_was_full = False
        self._reconnect_at, self._pause = 0.0, _FIRST_PAUSE_SECONDS
        tell = self._tell

        class Pooled(Connection):
            @classmethod
            def connect(cls, *arguments: Any, **options: Any) -> Self:
                try:
                    return super().connect(*arguments, **options)
                except psycopg.OperationalError as error:
                    tell(f"Postgres takes no new connection: {' '.join(str(error).split())}")
                    raise

        # Giving up on a reconnect soon keeps the pool's backoff short; the next request tries again.
        self._pool = ConnectionPool[Connection](
            conninfo(url),
            connection_class=Pooled,
            kwargs={"autocommit": True},
            min_size=1,
            max_size=size,
            max_idle=_SPARE_SECONDS,
            timeout=_POOL_WAIT_SECONDS,
            reconnect_timeout=1,
            configure=self._set_up,
            open=False,
        )
        self._pool._pool = _LastUsedFirst()  # psycopg has no setting for the order
        self._pool.open()
        self._is_migrated = False
        self._offset = 0.0
        self._sampled_at: float | None = None

    def close(self) -> None:
        self._liveness.close()
        self._pool.close()

    @contextmanager
    def connection(self, namespace: int = 0) -> Iterator[Connection]:
        if not loops.strand():
            loops.may_take_long()
        try:
            connection = self._take()
            try:
                if not self._is_migrated:
                    if not is_migrated(connection):
                        raise self._trouble(NOT_MIGRATED)
                    self._is_migrated = True
                connection.enter(namespace)
                yield connection
            finally:
                if connection.closed:
                    self._pool.drain()  # after a restart the idle connections are dead as well
                self._pool.putconn(connection)
        except UndefinedTable as error:
            raise self._trouble(NOT_MIGRATED) from error
        except ObjectNotInPrerequisiteState as error:  # a later release has migrated it
            raise self._trouble(str(error.diag.message_primary)) from error
        except ProgramLimitExceeded:  # an OperationalError, but no outage: waiting would not help
            raise
        except ReadOnlySqlTransaction as error:
            self._look_for_the_primary()
            raise self._trouble("Postgres takes no writes: it is read-only") from error
        except DiskFull as error:
            self._disk_was_full = True
            raise self._trouble("Postgres takes no writes: its disk is full") from error
        except (psycopg.OperationalError, IdleInTransactionSessionTimeout) as error:
            raise Outage("Postgres is out of reach or too busy; try again") from error

    def check_takes_writes(self) -> None:
        with self.connection() as connection:
            connection.execute(
                "DELETE FROM node WHERE false"
            )  # refused as any write is, though it writes nothing
            if self._disk_was_full:
                with suppress(InsufficientPrivilege):  # then only the next real write can tell
                    connection.execute(_TAKE_ROOM)
                self._disk_was_full = False

    def now(self) -> int:
        """The database's time in Unix milliseconds, mostly without asking it."""
        if self._sampled_at is None or _ticks() - self._sampled_at > _CLOCK_SAMPLE_MS:
            self._sample_clock()
        return self.guess_now()

    def guess_now(self) -> int:
        """The same from the last sample, for a caller that has been given `now` and must not fail."""
        return int(_ticks() + self._offset)

    def _trouble(self, text: str) -> Outage:
        self._tell(text)
        return Outage(text)

    def _tell(self, trouble: str) -> None:
        """Logs it once, since a worker waits out an outage in silence and this one needs a person."""
        now = time.monotonic()
        seen_at, self._troubles[trouble] = self._troubles.get(trouble), now
        if seen_at is None or now - seen_at > _OVER_SECONDS:
            log.error("%s", trouble)

    def _look_for_the_primary(self) -> None:
        """After a failover, new connections may find it. While they don't, they are made ever less often."""
        if (now := time.monotonic()) < self._reconnect_at:
            return
        if now - self._reconnect_at > _OVER_SECONDS:
            self._pause = _FIRST_PAUSE_SECONDS
        self._reconnect_at, self._pause = now + self._pause, min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
        self._pool.drain()

    def _set_up(self, connection: Connection) -> None:
        connection.gives_up = self._liveness.gives_up
        connection.set_up()

    def _take(self) -> Connection:
        if self._liveness.is_frozen:  # at once, or threads that queue for one Flow would each wait in turn
            raise psycopg.OperationalError("Postgres does not answer")
        try:
            while (connection := self._next_free()).was_dropped():
                connection.close()
                self._pool.putconn(connection)
        except PoolTimeout:
            self._liveness.doubt()
            raise
        return connection

    def _next_free(self) -> Connection:
        if loops.strand():
            with suppress(PoolTimeout):
                return self._pool.getconn(_NO_WAIT_SECONDS)
        return loops.off_loop(self._pool.getconn)

    def _sample_clock(self) -> None:
        with self.connection() as connection:
            before = _ticks()
            [(theirs,)] = connection.execute("SELECT date_part('epoch', clock_timestamp()) * 1000")
            after = _ticks()
        # The true offset lies between these bounds, so a slow round trip never spoils a good estimate.
        low, high = theirs - after, theirs - before
        self._offset = low if self._sampled_at is None else min(max(self._offset, low), high)
        self._sampled_at = after


class Database:
    """Postgres as one namespace sees it, at first `default`. Its statements reach no other's rows."""

    def __init__(self, url: str, size: int) -> None:
        self._pool = pool = _Pool(url, size)
        self.namespace = 0
        self.now, self.guess_now = pool.now, pool.guess_now
        self.check_takes_writes, self.close = pool.check_takes_writes, pool.close

    def of(self, namespace: int) -> "Database":
        """Another namespace's, by its number. They share their connections."""
        other = copy(self)
        other.namespace = namespace
        return other

    def connection(self) -> AbstractContextManager[Connection]:
        """A connection in autocommit. Take no second one while holding it, or the pool can deadlock.

        For a request that is audited it is in a transaction, so that any change commits with its entry.
        """
        return self.transaction() if current_act().deed else self._pool.connection(self.namespace)

    @contextmanager
    def transaction(self, idle_ms: int = USUAL_IDLE_MS) -> Iterator[Connection]:
        """A transaction that can neither idle nor wait for a lock without end.

        At once, it waits only briefly for a lock, and then raises TooSlow.
        """
        if current_act().deed:
            self.now()  # so that the entry's time needs no second connection
        lock_ms = _BRIEF_LOCK_MS if loops.is_at_once() else USUAL_LOCK_MS
        with self._pool.connection(self.namespace) as connection:
            try:
                with (
                    connection.bounded_transaction(idle_ms, lock_ms),
                    deeds.recorded(connection, self.guess_now),
                ):
                    yield connection
            except LockNotAvailable:
                loops.may_take_long()
                raise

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


class Chapter:
    """One part of the store's interface."""

    def __init__(self, database: Database) -> None:
        self._database = database


def _ticks() -> float:
    return time.monotonic() * 1000
