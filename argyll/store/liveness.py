"""Tells a Postgres that has stopped answering from one that is slow over a statement.

A frozen server's kernel still acknowledges what we send, so no TCP timeout fires. A deadline on every
statement would keep a large commit from ever succeeding. So a long silence is put to a new connection.
"""

import logging
import threading
import time
from contextlib import closing

import psycopg

from argyll.store.connections import Connection

log = logging.getLogger(__name__)

_DOUBT_SECONDS = 1.5
_PROBE_SECONDS = 3
_PAUSE_SECONDS = 1
_LONGEST_SILENCE_SECONDS = 60  # for one session that hangs on a server that answers others


class Liveness:
    def __init__(self, conninfo: str) -> None:
        self.is_frozen = False
        self._conninfo = conninfo
        self._probing = threading.Lock()
        self._closed = threading.Event()

    def gives_up(self, silent_seconds: float) -> bool:
        if silent_seconds < _DOUBT_SECONDS:
            return False
        self.doubt()
        return self.is_frozen or silent_seconds > _LONGEST_SILENCE_SECONDS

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
                probe.gives_up = lambda _: time.monotonic() > deadline
                probe.execute("SELECT 1")  # a pooler lets clients in by itself
        except psycopg.Error:
            return time.monotonic() < deadline
        return True
