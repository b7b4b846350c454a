"""One request and its answer, bounded in time and size. A request is never sent twice."""

import asyncio
import io
import os
import re
import socket
import ssl
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cached_property, lru_cache, partial
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from aiohttp.http_exceptions import ContentEncodingError, HttpProcessingError
from msgspec import Struct
from yarl import URL

from argyll.calls.routes import Route, find_route, tls_context

ERROR_BODY_BYTES = 64 * 1024

# A request that crosses the server's closing of an idle connection is lost, and cannot safely be
# repeated. Common servers wait two seconds or more, so a connection is retired before that.
IDLE_SECONDS = 1.5

_CHUNK_BYTES = 64 * 1024
_MOST_HEADERS = 1000
_DRAIN_SECONDS = 0.1
_CLOCK_STEP_MS = 2  # the loop's clock is coarse, and a call must not be given up early
_URL = re.compile(r"([^/]*//[^/?]*)/?(.*)")
_BROKEN = (OSError, aiohttp.ClientError, HttpProcessingError)


class Request(Struct, frozen=True):
    method: str
    route: Route
    target: str  # the path and query, sent exactly as they are
    headers: Mapping[str, str]
    body: bytes | None
    on_connected: Callable[[], None] | None = None  # called when nothing is left to do but send it


class Answer(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]  # as aiohttp has them: found in any case, and listed as often as they came
    body: bytes  # of a non-2xx answer, only the start


class Unanswered(Exception):
    """A transport error or a timeout."""

    def __init__(self, text: str, sent: bool) -> None:
        super().__init__(text)
        self.sent = sent  # whether the request may have reached the service


class Unreadable(Exception):
    """A 2xx answer whose body cannot be used. The text completes "the response is ..."."""


class _Line(Struct):
    """The connection of one exchange. Until there is one, nothing has been sent."""

    on_connected: Callable[[], None] | None
    transport: asyncio.Transport | None = None


_line: ContextVar[_Line] = ContextVar("line")


class _Connector(aiohttp.TCPConnector):
    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        connection = await super().connect(*arguments, **options)
        line = _line.get()
        line.transport = connection.transport
        if line.on_connected:
            line.on_connected()
        return connection


class _Lost(Exception):
    """Carries an error past aiohttp, which would answer it by repeating a GET, PUT or DELETE."""


async def _send_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    try:
        return await send(request)
    except _BROKEN as error:
        raise _Lost(_cause(error)) from None


class Transport:
    """Belongs to one event loop. It never makes a call wait for a connection."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._route = lru_cache(maxsize=1024)(partial(find_route, environ=environ))

    def locate(self, url: str) -> tuple[Route, str]:
        """The route and the target for an expanded endpoint."""
        origin, rest = _URL.findall(url)[0]
        return self._route(origin), f"/{rest}"

    async def exchange(
        self, request: Request, timeout_ms: int, body_limit: int | None, error_limit: int = ERROR_BODY_BYTES
    ) -> Answer:
        """Without a `body_limit`, a 2xx answer has only what comes of its body at once."""
        deadline = asyncio.get_running_loop().time() + (timeout_ms + _CLOCK_STEP_MS) / 1000
        _line.set(line := _Line(request.on_connected))
        try:
            async with asyncio.timeout_at(deadline):
                response = await self._send(request)
            try:
                body = await _read(response, deadline, body_limit, error_limit)
            finally:
                response.release()
            return Answer(response.status, response.headers, body)
        except TimeoutError:
            fate = f"timed out after {timeout_ms} ms"
        except (_Lost, *_BROKEN) as error:
            fate = f"failed: {_cause(error)}"
        finally:
            # Closing alone would go on sending the request, for as long as the service leaves it unread.
            if line.transport and line.transport.is_closing():
                line.transport.abort()
        raise Unanswered(f"the call to {request.route.service} {fate}", sent=line.transport is not None)

    async def close(self) -> None:
        await self._session.close()

    async def _send(self, request: Request) -> aiohttp.ClientResponse:
        route, body = request.route, request.body
        return await self._session.request(
            request.method,
            URL(route.service.origin + request.target, encoded=True),
            headers={**route.proxy_headers, **request.headers} if route.forwarded else request.headers,
            data=io.BytesIO(body) if body and len(body) > _CHUNK_BYTES else body,
            skip_auto_headers=("Content-Type",) if body is None else None,
            allow_redirects=False,
            ssl=self._tls if route.uses_tls else True,
            proxy=route.proxy.origin if route.proxy else None,
            proxy_headers=route.proxy_headers,
        )

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=_Connector(
                limit=0, keepalive_timeout=IDLE_SECONDS, resolver=aiohttp.ThreadedResolver(), ttl_dns_cache=1
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            middlewares=(_send_once,),
            read_bufsize=_CHUNK_BYTES,
            max_headers=_MOST_HEADERS,
            max_line_size=_CHUNK_BYTES,
            max_field_size=_CHUNK_BYTES,
        )

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._environ)


async def _read(
    response: aiohttp.ClientResponse, deadline: float, limit: int | None, error_limit: int
) -> bytes:
    if not 200 <= response.status < 300:
        return await _read_what_comes(response, error_limit, deadline)
    if limit is None:
        # Such a body gives no outputs, so it is worth only a short wait.
        soon = min(deadline, asyncio.get_running_loop().time() + _DRAIN_SECONDS)
        return await _read_what_comes(response, ERROR_BODY_BYTES, soon)
    too_large = f"larger than the limit of {limit} bytes"
    if (response.content_length or 0) > limit and "Content-Encoding" not in response.headers:
        raise Unreadable(too_large)
    try:
        body = await _read_past(response, limit, deadline)
    except aiohttp.ClientPayloadError as error:
        if isinstance(error.__cause__, ContentEncodingError):
            raise Unreadable("not compressed as its Content-Encoding says") from None
        raise
    if len(body) > limit:
        raise Unreadable(too_large)
    return body


async def _read_what_comes(response: aiohttp.ClientResponse, limit: int, deadline: float) -> bytes:
    """The start of a body. The status stands even if the body breaks off."""
    with suppress(*_BROKEN):
        return await _read_past(response, limit, deadline)
    return b""


async def _read_past(response: aiohttp.ClientResponse, limit: int, deadline: float) -> bytes:
    """The whole body, or a start of it that is longer than `limit`."""
    if response.content.is_eof():  # it came with the head, as most do, so no timer is needed
        return response.content.read_nowait()
    chunks, size = [], 0
    async with asyncio.timeout_at(deadline):
        while size <= limit and (chunk := await response.content.read(_CHUNK_BYTES)):
            chunks.append(chunk)
            size += len(chunk)
    return b"".join(chunks)


def _cause(error: BaseException) -> str:
    """Never aiohttp's own text, which quotes the URL or a piece of the answer: either may hold a secret."""
    match error:
        case aiohttp.ServerDisconnectedError():
            return "the connection was closed before an answer came"
        case aiohttp.ClientHttpProxyError():
            return f"the proxy refused a tunnel with HTTP {error.status}"
        case aiohttp.ClientResponseError() | HttpProcessingError():
            return "the answer is not HTTP, or has malformed or too many headers"
        case aiohttp.ClientPayloadError():
            return "the body of the answer broke off"
        case aiohttp.ClientConnectorCertificateError():
            return str(error.certificate_error)
        case aiohttp.ClientConnectorError():
            return _cause(error.os_error)
        case ssl.SSLError() | socket.gaierror():
            return error.strerror or str(error)
        case OSError(errno=int(number)):
            return os.strerror(number)
        case aiohttp.ClientError():
            return "the connection was lost"
    return str(error) or type(error).__name__
