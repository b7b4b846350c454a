"""Opening connections within a deadline, and keeping them between calls.

urllib3's own pool takes a connection back as soon as a body is read, while the watchdog could still
shut it, and gives each address of a host the whole timeout.
"""

import http.client
import logging
import socket
import ssl
import threading
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from io import BufferedReader
from time import monotonic
from typing import Any, cast

from urllib3.connection import HTTPConnection, HTTPSConnection, ProxyConfig

from argyll.calls.routes import Route, Server, tls_context
from argyll.calls.watchdog import Deadline

# A request that crosses the server's closing of an idle connection is lost, and cannot safely be
# repeated. Common servers wait two seconds or more, so a connection is retired before that.
IDLE_SECONDS = 1.5

# Its warning about malformed headers quotes them and the URL, and either may hold a secret.
logging.getLogger("urllib3.connection").setLevel(logging.ERROR)


class _Head:
    """Reads an answer's head. http.client would take one that breaks off for a whole, empty answer."""

    def __init__(self, stream: BufferedReader) -> None:
        self._stream = stream
        self.close = stream.close

    def readline(self, limit: int) -> bytes:
        if not (line := self._stream.readline(limit)):
            raise http.client.RemoteDisconnected("the head of the answer broke off")
        return line


class _Response(http.client.HTTPResponse):
    def begin(self) -> None:
        stream = self.fp
        self.fp = cast(BufferedReader, _Head(stream))
        try:
            super().begin()
        finally:
            self.fp = self.fp and stream  # None once closed

    def _read_status(self) -> tuple[str, int, str]:
        """http.client reads on past a 100, but would take the other interim answers as final."""
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if 102 <= status < 200 else status, reason


class Connection(HTTPConnection):
    response_class = _Response
    dial: Callable[[], socket.socket]
    deadline: Deadline
    handle: socket.socket | None = None  # a duplicate, which outlives the wrapping of the socket in TLS
    _unsent: list[bytes] | None = None

    def _new_conn(self) -> socket.socket:
        sock = self.dial()
        self.handle = sock.dup()
        self.guard_with(self.deadline)
        return sock

    def guard_with(self, deadline: Deadline) -> None:
        assert self.handle
        self.deadline = deadline
        deadline.guard(self.handle)

    def send_request(self, method: str, target: str, body: bytes | None, headers: Mapping[str, str]) -> None:
        """In one write, not one for the head and one for the body: each hands the GIL to another thread."""
        self._unsent = []
        self.request(method, target, body, headers, preload_content=False)
        request, self._unsent = b"".join(self._unsent), None
        self.send(request)

    def send(self, data: Any) -> None:
        if self._unsent is None:
            super().send(data)
        else:
            self._unsent.append(data)

    def discard(self) -> None:
        self.deadline.release()
        self.close()
        if self.handle:
            self.handle.close()


class _Secure(Connection, HTTPSConnection):
    pass


class Connections:
    """Never makes a call wait: `size` bounds only how many are kept idle."""

    def __init__(self, size: int, environ: Mapping[str, str]) -> None:
        self._size = size
        self._environ = environ
        self._lock = threading.Lock()
        self._idle: deque[tuple[Route, Connection, float]] = deque()  # the newest first
        self._resolver = ThreadPoolExecutor(size, "argyll-resolver")

    def take(self, route: Route, deadline: Deadline) -> Connection:
        """A connection that `deadline` guards. One that the server has closed is passed over."""
        while connection := self._take_idle(route):
            if connection.is_connected:
                connection.guard_with(deadline)
                return connection
            connection.discard()
        return self._open(route, deadline)

    def keep(self, route: Route, connection: Connection) -> None:
        with self._lock:
            self._idle.appendleft((route, connection, monotonic()))
            self._retire()

    def close(self) -> None:
        with self._lock:
            self._size = 0
            self._retire()
        self._resolver.shutdown(wait=False)

    def _take_idle(self, route: Route) -> Connection | None:
        with self._lock:
            self._retire()
            for place, (its_route, connection, _) in enumerate(self._idle):
                if its_route == route:
                    del self._idle[place]
                    return connection
        return None

    def _retire(self) -> None:
        oldest = monotonic() - IDLE_SECONDS
        while self._idle and (len(self._idle) > self._size or self._idle[-1][2] < oldest):
            self._idle.pop()[1].discard()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._environ)

    def _open(self, route: Route, deadline: Deadline) -> Connection:
        peer = route.proxy or route.service
        connection = self._unopened(route, peer)
        connection.deadline = deadline
        connection.dial = lambda: self._dial(peer, deadline)
        try:
            connection.connect()
        except BaseException:
            connection.discard()
            raise
        return connection

    def _unopened(self, route: Route, peer: Server) -> Connection:
        if "https" not in (peer.scheme, route.service.scheme):
            return Connection(peer.host, peer.port, timeout=None)
        connection = _Secure(peer.host, peer.port, timeout=None, ssl_context=self._tls)
        if route.proxy and not route.forwarded:
            connection.proxy_config = ProxyConfig(self._tls, False, None, None)
            connection.set_tunnel(route.service.host, route.service.port, route.proxy_headers, peer.scheme)
        return connection

    def _dial(self, peer: Server, deadline: Deadline) -> socket.socket:
        *others, last = self._addresses(peer, deadline)
        for family, address in others:
            with suppress(OSError):  # an address that stays silent must leave time for the next
                return _connect(family, address, deadline, share=0.5)
        return _connect(*last, deadline, share=1)

    def _addresses(self, peer: Server, deadline: Deadline) -> list[tuple[int, tuple[Any, ...]]]:
        look_up = partial(socket.getaddrinfo, peer.host, peer.port, type=socket.SOCK_STREAM)
        try:
            found = look_up(flags=socket.AI_NUMERICHOST)
        except socket.gaierror:
            # Nothing can interrupt the look-up of a name, so another thread waits for it.
            lookup = self._resolver.submit(look_up)
            try:
                found = lookup.result(deadline.remaining())
            finally:
                lookup.cancel()
        return [(family, address) for family, *_, address in found]


def _connect(family: int, address: tuple[Any, ...], deadline: Deadline, share: float) -> socket.socket:
    sock = socket.socket(family, socket.SOCK_STREAM)
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(deadline.remaining() * share)
        sock.connect(address)
        sock.settimeout(None)  # the watchdog takes over, which spares a poll before each read and write
    except BaseException:
        sock.close()
        raise
    return sock
