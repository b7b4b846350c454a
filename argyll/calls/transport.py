"""One request and its answer, bounded in time and size. A request is never sent twice."""

import asyncio
import gzip
import io
import os
import re
import socket
import ssl
import zlib
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import Any

from aiohappyeyeballs import start_connection
from msgspec import Struct

from argyll.calls.lines import ERROR_BODY_BYTES, Broken, Line, Opening, Reading
from argyll.calls.routes import Route, Server, find_route, tls_context
from argyll.model.errors import Invalid

# A request that crosses the server's closing of an idle connection is lost, and cannot safely be
# repeated. Common servers wait two seconds or more, so a connection is retired before that.
IDLE_SECONDS = 1.5

_INFLATED_AT_ONCE = 64 * 1024
_ADDRESS_SECONDS = 1
_NEXT_ADDRESS_SECONDS = 0.25  # after which a name's next address is tried as well, as RFC 8305 advises
_CLOCK_STEP_MS = 2  # the loop's clock is coarse, and a call must not be given up early
_URL = re.compile(r"([^/]*//[^/?]*)/?(.*)")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")


class Request(Struct, frozen=True):
    method: str
    route: Route
    target: str  # the path and query, sent exactly as they are
    headers: Mapping[str, str]
    body: bytes | None
    on_connected: Callable[[], None] | None = None  # called when nothing is left to do but send it


class Answer(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]  # found in any case, and listed as often as they came
    body: bytes  # of a non-2xx answer, only the start


class Unanswered(Exception):
    """A transport error or a timeout."""

    def __init__(self, text: str, sent: bool) -> None:
        super().__init__(text)
        self.sent = sent  # whether the request may have reached the service


class Unreadable(Exception):
    """A 2xx answer whose body cannot be used. The text completes "the response is ..."."""


class Transport:
    """Belongs to one event loop. It never makes a call wait for a connection."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._route = lru_cache(maxsize=1024)(partial(find_route, environ=environ))
        self._idle: dict[Route, deque[Line]] = {}  # the longest idle first
        self._retiring: asyncio.TimerHandle | None = None
        self._addresses: dict[Server, asyncio.Task[deque[Any]]] = {}

    def locate(self, url: str) -> tuple[Route, str]:
        """The route and the target for an expanded endpoint."""
        origin, rest = _URL.findall(url)[0]
        return self._route(origin), f"/{rest}"

    async def exchange(
        self, request: Request, timeout_ms: int, body_limit: int | None, error_limit: int = ERROR_BODY_BYTES
    ) -> Answer:
        """Without a `body_limit`, a 2xx answer has only what comes of its body at once."""
        route, data, line, loop = request.route, _bytes_of(request), None, asyncio.get_running_loop()
        deadline = loop.time() + (timeout_ms + _CLOCK_STEP_MS) / 1000
        try:
            line = self._take_idle(route, loop) or await self._connect(route, deadline)
            try:
                if request.on_connected:
                    request.on_connected()
                await line.ask(data, reading := Reading(deadline, body_limit, error_limit))
            except BaseException:
                line.transport.abort()
                raise
            if reading.leaves_line_fit:
                self._keep_idle(route, line, loop)
            else:  # closing would go on sending the request, for as long as the service leaves it unread
                line.transport.abort()
            return await _answer(reading, needs_body=reading.is_success and body_limit is not None)
        except TimeoutError:
            fate = f"timed out after {timeout_ms} ms"
        except (Broken, OSError) as error:
            fate = f"failed: {_cause(error)}"
        raise Unanswered(f"the call to {route.service} {fate}", sent=line is not None)

    async def close(self) -> None:
        if self._retiring:
            self._retiring.cancel()
        for look_up in self._addresses.values():
            look_up.cancel()
        while self._idle:
            for line in self._idle.popitem()[1]:
                line.transport.abort()
        await asyncio.sleep(0)  # the loop closes them in its next turn

    # Idle connections

    def _take_idle(self, route: Route, loop: asyncio.AbstractEventLoop) -> Line | None:
        lines = self._idle.get(route)
        while lines and loop.time() - lines[-1].idle_since < IDLE_SECONDS:
            if not (line := lines.pop()).transport.is_closing():
                return line
        return None

    def _keep_idle(self, route: Route, line: Line, loop: asyncio.AbstractEventLoop) -> None:
        line.idle_since = loop.time()
        if route not in self._idle:
            self._idle[route] = deque()
        self._idle[route].append(line)
        self._retiring = self._retiring or loop.call_later(IDLE_SECONDS, self._retire, loop)

    def _retire(self, loop: asyncio.AbstractEventLoop) -> None:
        for lines in self._idle.values():
            while lines and loop.time() - lines[0].idle_since >= IDLE_SECONDS:
                lines.popleft().transport.close()
        self._idle = {route: lines for route, lines in self._idle.items() if lines}
        self._retiring = loop.call_later(IDLE_SECONDS, self._retire, loop) if self._idle else None

    # New connections

    async def _connect(self, route: Route, deadline: float) -> Line:
        loop, server = asyncio.get_running_loop(), route.proxy or route.service
        tls, name = (self._tls, server.name) if server.scheme == "https" else (None, None)
        async with asyncio.timeout_at(deadline):
            addresses = await self._addresses_of(server)
            sock = await start_connection(addresses, happy_eyeballs_delay=_NEXT_ADDRESS_SECONDS)
            _, line = await loop.create_connection(Line, sock=sock, ssl=tls, server_hostname=name)
            if route.proxy and not route.forwarded:
                try:
                    await self._open_tunnel(line, route, deadline)
                except BaseException:
                    line.transport.abort()
                    raise
        return line

    async def _open_tunnel(self, line: Line, route: Route, deadline: float) -> None:
        service = route.service
        head = _head(f"CONNECT {service}", str(service), route.proxy_headers)
        await line.ask(head, opening := Opening(deadline, None, ERROR_BODY_BYTES))
        if opening.error:
            raise opening.error
        if not opening.is_success:
            raise Broken(f"the proxy refused a tunnel with HTTP {opening.status}")
        loop = asyncio.get_running_loop()
        inner = await loop.start_tls(line.transport, line, self._tls, server_hostname=service.name)
        if not inner:
            raise Broken("the connection was lost")
        line.transport = inner

    async def _addresses_of(self, server: Server) -> list[Any]:
        """Calls share a look-up, so a name that hangs takes one thread. Its addresses take turns."""
        if server not in self._addresses:
            look_up = self._addresses[server] = asyncio.create_task(_look_up(server))
            look_up.add_done_callback(partial(self._forget_addresses, server))
        addresses = await asyncio.shield(self._addresses[server])
        in_order = list(addresses)
        addresses.rotate(-1)
        return in_order

    def _forget_addresses(self, server: Server, look_up: asyncio.Task[deque[Any]]) -> None:
        if look_up.cancelled() or look_up.exception():
            del self._addresses[server]
        else:
            look_up.get_loop().call_later(_ADDRESS_SECONDS, self._addresses.pop, server)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._environ)


async def _look_up(server: Server) -> deque[Any]:
    loop = asyncio.get_running_loop()
    return deque(
        await loop.getaddrinfo(server.host, server.port, type=socket.SOCK_STREAM, flags=socket.AI_ADDRCONFIG)
    )


def _bytes_of(request: Request) -> bytes:
    route, target, headers, body = request.route, request.target, request.headers, request.body or b""
    host = route.service.authority
    if route.forwarded:
        target, headers = f"http://{host}{target}", {**route.proxy_headers, **headers}
    if body or request.method != "GET":
        headers = {**headers, "Content-Length": str(len(body))}
    return _head(f"{request.method} {target}", host, headers) + body


def _head(start: str, host: str, headers: Mapping[str, str]) -> bytes:
    lines = [f"{start} HTTP/1.1", *map(": ".join, headers.items())]
    if "host" not in map(str.lower, headers):
        lines.insert(1, f"Host: {host}")
    if _UNPRINTABLE.search("".join(lines)):  # a line break would begin another header, or another request
        raise Invalid("the request's URL or a header has a line break or another unprintable character")
    return "\r\n".join([*lines, "", ""]).encode()


async def _answer(reading: Reading, needs_body: bool) -> Answer:
    """Unless the body is needed, the status stands whatever has become of it."""
    if reading.error and (needs_body or reading.status is None):
        raise reading.error
    assert reading.status is not None
    body, limit = b"" if reading.error else bytes(reading.body), reading.limit
    encoding = reading.headers.get("Content-Encoding", "").lower()
    if body and encoding in ("gzip", "deflate", "br", "zstd") and not (needs_body and reading.is_past_limit):
        try:
            body = await asyncio.to_thread(_inflated, body, encoding, limit + 1)
        except Unreadable:
            if needs_body:
                raise
            body = b""
    if needs_body and (reading.is_past_limit or len(body) > limit):
        raise Unreadable(f"larger than the limit of {limit} bytes")
    return Answer(reading.status, reading.headers, body)


def _inflated(body: bytes, encoding: str, most: int) -> bytes:
    if encoding not in ("gzip", "deflate"):
        raise Unreadable(f"compressed with {encoding}, and only gzip and deflate can be read")
    with suppress(OSError, EOFError, zlib.error):
        if encoding == "gzip":
            source, whole = gzip.GzipFile(fileobj=io.BytesIO(body)), bytearray()
            while piece := source.read(min(most - len(whole), _INFLATED_AT_ONCE)):
                whole += piece
            return bytes(whole)
        has_header = body[0] & 0xF == zlib.DEFLATED  # some servers leave it out
        inflater = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
        if len(inflated := inflater.decompress(body, most)) == most or inflater.eof:
            return inflated
    raise Unreadable("not compressed as its Content-Encoding says")


def _cause(error: Exception) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return str(error)
        case ssl.SSLError() | socket.gaierror():
            return error.strerror or str(error)
        case OSError(errno=int(number)):
            return os.strerror(number)
    return str(error) or "the connection was lost"
