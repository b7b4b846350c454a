"""Tells a Postgres that has stopped answering from one that is slow over a statement.

A frozen server's kernel still acknowledges what we send, so no TCP timeout fires. A deadline on every
statement would keep a large commit from ever succeeding. So a long silence is put to a new connection.
"""

import logging
import threading
import time
from contextlib import closing

import psycopg

from argyll.store.postgres.connections import Connection

log = logging.getLogger(__name__)

_DOUBT_SECONDS = 1.5
_PROBE_SECONDS = 3
_PAUSE_SECONDS = 1
_LOST_SECONDS = 3
_LONGEST_SILENCE_SECONDS = 60

_WORKING = "SELECT pid FROM pg_stat_activity WHERE state NOT LIKE 'idle%'"


class Liveness:
    def __init__(self, conninfo: str) -> None:
        self.is_frozen = False
        self._conninfo = conninfo
        self._probing = threading.Lock()
        self._closed = threading.Event()
        self._working: tuple[float, set[int]] = (0, set())  # when the server was asked, and whom it named

    def gives_up(self, silent_since: float, pid: int | None) -> bool:
        silent_seconds = time.monotonic() - silent_since
        if silent_seconds < _DOUBT_SECONDS:
            return False
        self.doubt()
        # A server that answers others may have lost this session, as after a failover, or frozen it alone.
        asked_at, working = self._working
        is_lost = pid is not None and pid not in working and asked_at > silent_since + _LOST_SECONDS
        return self.is_frozen or is_lost or silent_seconds > _LONGEST_SILENCE_SECONDS

    def doubt(self) -> None:
        """Has `is_frozen` brought up to date within a few seconds, and kept so for as long as it is true."""
        if self._probing.acquire(blocking=False):
            threading.Thread(target=self._probe_until_answered, name="liveness", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _probe_until_answered(self) -> None:
        try:
            while not self._closed.is_set() and not self._answers():
                if not self.is_frozen:
                    log.warning("Postgres has not answered a new connection for %d s", _PROBE_SECONDS)
                self.is_frozen = True
        finally:
            self.is_frozen = False
            self._closed.wait(_PAUSE_SECONDS)
            self._probing.release()

    def _answers(self) -> bool:
        """A prompt refusal, such as "too many clients", is an answer too."""
        deadline = time.monotonic() + _PROBE_SECONDS
        try:
            probe = Connection.connect(self._conninfo, autocommit=True, connect_timeout=_PROBE_SECONDS)
            with closing(probe):
                probe.gives_up = lambda *_: time.monotonic() > deadline
                self._working = time.monotonic(), {pid for (pid,) in probe.execute(_WORKING)}
        except psycopg.Error:
            return time.monotonic() < deadline
        return True
