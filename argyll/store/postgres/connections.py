"""One connection to Postgres: its settings, and how long it waits for an answer."""

import select
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import TransactionStatus
from psycopg.rows import TupleRow

from argyll import loops
from argyll.settings import SettingError
from argyll.store.forms.formats import NEWEST

T = TypeVar("T")

_UNLESS_GIVEN: dict[str, Any] = {
    "connect_timeout": 3,
    "fallback_application_name": "argyll",
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}

USUAL_IDLE_MS = 10_000
USUAL_LOCK_MS = 10_000

# Without the first, a plan that was prepared while a table was small would go on reading all of it.
# Without the last, every table refuses writes: that is how a migration stops the processes of other releases.
_SETTINGS = {"enable_seqscan": "off", "jit": "off", "lock_timeout": USUAL_LOCK_MS, "argyll.format": NEWEST}
_NAMESPACE = "argyll.namespace"
_UNKNOWN = -1
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"

_RECENTLY_USED_SECONDS = 0.05
_INTERVAL_SECONDS = 0.1


def conninfo(url: str) -> str:
    """The URL's own options win over ours, except for the encoding."""
    try:
        given = conninfo_to_dict(url)
    except (psycopg.ProgrammingError, UnicodeError):  # libpq's own complaint may quote the password
        raise SettingError("DATABASE_URL", "has an unknown option, or needs percent-encoding") from None
    ours = {name: value for name, value in _UNLESS_GIVEN.items() if name not in given}
    return make_conninfo(url, client_encoding="UTF8", **ours)


class Connection(psycopg.Connection[TupleRow]):
    """In autocommit, and read committed whatever the server's default.

    Behind a pooler such as PgBouncer, other clients use the session between our transactions. There it
    prepares no statement, and makes its settings anew in each transaction. In a strand it never blocks.
    """

    _behind_pooler = False
    _pid: int | None = None  # set if the session is ours alone, and has our settings
    _used_at = 0.0
    _namespace = 0

    executed: list[psycopg.Cursor[TupleRow]] | None = None  # gathers them while it is a list

    gives_up: Callable[[float, int | None], bool] | None = None
    """Is asked ten times a second while Postgres is silent: since when, and in which process if we know."""

    def set_up(self) -> None:
        self.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        # A pooler greets its clients with a process id of its own making.
        [(pid,)] = self.execute("SELECT pg_backend_pid()", prepare=False)
        if pid == self.info.backend_pid:
            self._pid = pid
            own = {"default_transaction_isolation": "read committed", _NAMESPACE: self._namespace}
            self.execute(_setting(_SETTINGS | own, "false"))
        else:
            self._behind_pooler = True
            self.prepare_threshold = None

    def enter(self, namespace: int) -> None:
        """From now on the views have only that namespace's rows. A rollback would undo this."""
        if namespace != self._namespace and self._pid:
            self._namespace = _UNKNOWN  # if no answer comes
            self.execute(f"SET {_NAMESPACE} = {namespace:d}", prepare=False)
        self._namespace = namespace

    def execute(self, query: Any, params: Any = None, **options: Any) -> psycopg.Cursor[TupleRow]:
        is_alone = (
            self.pgconn.transaction_status == TransactionStatus.IDLE and not self.pgconn.pipeline_status
        )
        if self._behind_pooler and is_alone:
            with self.one_round_trip():
                return super().execute(query, params, **options)
        cursor = super().execute(query, params, **options)
        if self.executed is not None:
            self.executed.append(cursor)
        return cursor

    @contextmanager
    def one_round_trip(self) -> Iterator[None]:
        """Sends statements as one transaction, so that no lock is held while we are not running.

        Read their results after the block. Within a transaction, they are simply part of that.
        """
        if self._pid or self.pgconn.transaction_status != TransactionStatus.IDLE:
            with self.pipeline():  # which Postgres runs as one transaction
                yield
            return
        try:
            with self.pipeline():
                super().execute(_BEGIN)
                super().execute(self._for_the_transaction(USUAL_IDLE_MS, USUAL_LOCK_MS))
                yield
                super().execute("COMMIT")
        finally:
            self._roll_back_if_open()

    @contextmanager
    def bounded_transaction(
        self, idle_ms: int = USUAL_IDLE_MS, lock_ms: int = USUAL_LOCK_MS
    ) -> Iterator[None]:
        """Begins in one round trip. Raising psycopg's Rollback ends it quietly."""
        try:
            super().execute(f"{_BEGIN}; {self._for_the_transaction(idle_ms, lock_ms)}", prepare=False)
            with suppress(psycopg.Rollback):
                yield
                self.commit()
        finally:
            self._roll_back_if_open()

    def was_dropped(self) -> bool:
        """Whether the server ended it while it was idle, which is all that a server says unasked."""
        return time.monotonic() - self._used_at > _RECENTLY_USED_SECONDS and self._has_input()

    def wait(self, gen: PQGen[T], *args: Any, **options: Any) -> T:
        """Psycopg does all its waiting here, and resumes the exchange with no event at each interval."""
        exchange = self._watched(gen)
        if not (strand := loops.strand()):
            return super().wait(exchange, *args, **options)
        try:
            wanted = next(exchange)
            while True:
                wanted = exchange.send(strand.wait_for_socket(self.pgconn.socket, wanted, _INTERVAL_SECONDS))
        except StopIteration as end:
            result: T = end.value
            return result

    def _for_the_transaction(self, idle_ms: int, lock_ms: int) -> str:
        own = {"idle_in_transaction_session_timeout": idle_ms, "lock_timeout": lock_ms}
        return _setting(own if self._pid else _SETTINGS | own | {_NAMESPACE: self._namespace}, "true")

    def _roll_back_if_open(self) -> None:
        if self.pgconn.transaction_status in (TransactionStatus.INERROR, TransactionStatus.INTRANS):
            self.rollback()

    def _has_input(self) -> bool:
        poll = select.poll()
        poll.register(self, select.POLLIN)
        return bool(poll.poll(0))

    def _watched(self, exchange: PQGen[T]) -> PQGen[T]:
        self._used_at = time.monotonic()
        try:
            wanted = next(exchange)
            while True:
                if ready := (yield wanted):
                    self._used_at = time.monotonic()
                elif self.gives_up and self.gives_up(self._used_at, self._pid) and not self._has_input():
                    self.pgconn.finish()
                    raise psycopg.OperationalError("Postgres does not answer")
                wanted = exchange.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result


def _setting(settings: Mapping[str, object], is_local: str) -> str:
    calls = (f"set_config('{name}', '{value}', {is_local})" for name, value in settings.items())
    return f"SELECT {', '.join(calls)}"
