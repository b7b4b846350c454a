"""Gunicorn's threaded worker, changed so that no client can hold its main thread, or all of its others."""

import select
import selectors
import socket
import time
from contextlib import suppress
from functools import partial
from typing import Any

from gunicorn.workers.gthread import TConn, ThreadWorker

from web.client_socket import ClientSocket

_LINGER_SECONDS = 2
_LINGER_BYTES = 65536
_IDLE_SECONDS = 1
_NEXT_REQUEST_MS = 20


class Worker(ThreadWorker):  # type: ignore[misc]
    _requests = 0  # that have a thread or wait for one; only the main thread changes it

    def accept(self, listener: socket.socket) -> None:
        """A new connection takes no thread until it has sent something."""
        try:
            accepted, address = listener.accept()
        except (BlockingIOError, ConnectionAbortedError):
            return
        self.nr_conns += 1
        conn = TConn(
            self.cfg, ClientSocket(accepted, self._threads_are_short), address, listener.getsockname()
        )
        conn.data_ready = True
        conn.set_timeout()
        self.keepalived_conns.append(conn)
        self.poller.register(conn.sock, selectors.EVENT_READ, partial(self.on_client_socket_readable, conn))

    def murder_keepalived(self, force: bool = False) -> None:
        """At the limit of connections, the one that has been idle longest makes room for a new one."""
        if self.nr_conns >= self.worker_connections and self.keepalived_conns:
            oldest = self.keepalived_conns[0]
            if time.monotonic() - (oldest.timeout - self.cfg.keepalive) > _IDLE_SECONDS:
                oldest.timeout = 0
        super().murder_keepalived(force)

    def enqueue_req(self, conn: TConn) -> None:
        self._requests += 1
        super().enqueue_req(conn)

    def finish_request(self, conn: TConn, future: Any) -> None:
        self._requests -= 1
        super().finish_request(conn, future)

    def handle(self, conn: TConn) -> bool:
        """Returns whether to keep the connection."""
        while True:
            if isinstance(conn.sock, ClientSocket):  # unless gunicorn has wrapped it in TLS
                conn.sock.begin_request()
            if not super().handle(conn):
                _linger(conn.sock)
                return False
            if not self.alive or self._threads_are_short() or not _sends_more_soon(conn.sock):
                return True

    def _threads_are_short(self) -> bool:
        return bool(self._requests > self.cfg.threads)


def _sends_more_soon(connection: socket.socket) -> bool:
    """A busy connection stays with its thread. Going by way of the main thread costs a tenth more CPU."""
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(_NEXT_REQUEST_MS))


def _linger(connection: socket.socket) -> None:
    """Lets the client close first, or a reset could destroy the answer (RFC 9112, 9.6).

    Gunicorn would wait for that on its main thread. There it now finds the connection ended.
    """
    deadline = time.monotonic() + _LINGER_SECONDS
    with suppress(OSError):
        connection.shutdown(socket.SHUT_WR)
        while (left := deadline - time.monotonic()) > 0:
            connection.settimeout(left)
            if not connection.recv(_LINGER_BYTES):
                break
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
