"""One request and its answer, bounded in time and size. A request is never sent twice."""

import re
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import lru_cache, partial
from http.client import BadStatusLine, HTTPException, RemoteDisconnected

from msgspec import Struct
from urllib3 import HTTPResponse
from urllib3.exceptions import DecodeError, HTTPError

from argyll.calls.connections import Connection, Connections
from argyll.calls.routes import Route, find_route
from argyll.calls.watchdog import Deadline, Watchdog

ERROR_BODY_BYTES = 64 * 1024

_CHUNK_BYTES = 64 * 1024
_DRAIN_MS = 100
_URL = re.compile(r"([^/]*//[^/?]*)/?(.*)")
_BROKEN = (OSError, HTTPException, HTTPError)


class Request(Struct, frozen=True):
    method: str
    route: Route
    target: str  # the path and query, sent exactly as they are
    headers: Mapping[str, str]
    body: bytes | None


class Answer(Struct, frozen=True):
    status: int
    retry_after: str
    body: bytes  # of a non-2xx answer, only the start


class Unanswered(Exception):
    """A transport error or a timeout."""


class Unreadable(Exception):
    """A 2xx answer whose body cannot be used. The text completes "the response is ..."."""


class Transport:
    def __init__(self, connections: int, environ: Mapping[str, str]) -> None:
        self._connections = Connections(connections, environ)
        self._watchdog = Watchdog()
        self._route = lru_cache(maxsize=1024)(partial(find_route, environ=environ))

    def locate(self, url: str) -> tuple[Route, str]:
        """The route and the target for an expanded endpoint."""
        origin, rest = _URL.findall(url)[0]
        return self._route(origin), f"/{rest}"

    def exchange(self, request: Request, timeout_ms: int, body_limit: int | None) -> Answer:
        """Without a `body_limit`, the body of a 2xx answer is ignored."""
        deadline = Deadline(self._watchdog, timeout_ms)
        try:
            return self._exchange(request, deadline, body_limit)
        except (Unreadable, *_BROKEN) as error:
            service = request.route.service
            if deadline.passed:
                raise Unanswered(f"the call to {service} timed out after {timeout_ms} ms") from None
            if isinstance(error, Unreadable):
                raise
            raise Unanswered(f"the call to {service} failed: {_cause(error)}") from None
        finally:
            deadline.release()

    def close(self) -> None:
        self._connections.close()
        self._watchdog.close()

    def _exchange(self, request: Request, deadline: Deadline, body_limit: int | None) -> Answer:
        connection = self._connections.take(request.route, deadline)
        reusable = False
        try:
            with closing(_send(connection, request, deadline)) as response:
                if not 200 <= response.status < 300:
                    body, whole = _read_what_comes(response)
                elif body_limit is None:
                    body, whole = b"", self._drain(connection, response)
                else:
                    body, whole = _read_all(response, body_limit, deadline), True
            deadline.release()  # first, so that a connection found to be in time cannot be shut later
            reusable = whole and not connection.is_closed and not deadline.passed
            return Answer(response.status, response.headers.get("Retry-After", ""), body)
        finally:
            if reusable:
                self._connections.keep(request.route, connection)
            else:
                connection.discard()

    def _drain(self, connection: Connection, response: HTTPResponse) -> bool:
        """Reading an ignored body saves the connection, which is worth only a short wait."""
        if connection.is_closed or not connection.handle:
            return False
        grace = Deadline(self._watchdog, _DRAIN_MS)
        try:
            grace.guard(connection.handle)
            _, whole = _read_what_comes(response)
        finally:
            grace.release()
        return whole and not grace.passed


def _send(connection: Connection, request: Request, deadline: Deadline) -> HTTPResponse:
    route, target, headers = request.route, request.target, request.headers
    if route.forwarded:
        target = f"http://{str(route.service).removesuffix(':80')}{target}"
        headers = {**route.proxy_headers, **headers}
    deadline.remaining()
    # A service may answer, say with a 413, and hang up before it has read all.
    with suppress(ConnectionError):
        connection.send_request(request.method, target, request.body, headers)
    return connection.getresponse()


def _read_all(response: HTTPResponse, limit: int, deadline: Deadline) -> bytes:
    too_large = f"larger than the limit of {limit} bytes"
    if (response.length_remaining or 0) > limit and "Content-Encoding" not in response.headers:
        raise Unreadable(too_large)
    chunks, size = [], 0
    try:
        while chunk := response.read(_CHUNK_BYTES):
            chunks.append(chunk)
            if (size := size + len(chunk)) > limit:
                raise Unreadable(too_large)
    except DecodeError:
        raise Unreadable("not compressed as its Content-Encoding says") from None
    if response.length_remaining is None:
        deadline.remaining()  # a body of no stated length that the watchdog cut short looks complete
    return b"".join(chunks)


def _read_what_comes(response: HTTPResponse) -> tuple[bytes, bool]:
    """The start of a body, and whether that is all of it. The status stands even if the body breaks off."""
    try:
        body = response.read(ERROR_BODY_BYTES)
        return body, not response.read(1)
    except _BROKEN:
        return b"", False


def _cause(error: BaseException) -> str:
    if isinstance(error, RemoteDisconnected):
        return "the connection was closed before an answer came"
    if isinstance(error, BadStatusLine):
        return f"the answer is not HTTP: {error}"
    if isinstance(error, HTTPError) and error.args:
        return str(error.args[0])
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
