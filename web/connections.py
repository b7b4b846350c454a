"""Clients' connections: how many there may be, how slow, and how they end. aiohttp speaks the HTTP."""

import asyncio
import socket
import ssl
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, cast

from aiohttp import StreamReader, web
from aiohttp.http_exceptions import LineTooLong

from argyll.api.operation import error_response

SILENCE_SECONDS = 30
_LONGEST_LINE = 8190  # a deep child Flow's id needs it
_MOST_STALLED = 16  # each may hold a large answer
_ACCEPTED_IN_A_TURN = 64
_BUFFER_BYTES = 2**15


class Connections(web.Server):
    """`look` must be called each second. The options are those of aiohttp's RequestHandler."""

    def __init__(
        self, handler: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]], most: int, **options: Any
    ) -> None:
        super().__init__(handler)
        self.most = most
        self.open: set[Connection] = set()
        self.spare: OrderedDict[Connection, None] = OrderedDict()  # those that wait for their clients
        self._options = options
        self._opening: dict[asyncio.Task[None], socket.socket] = {}  # oldest first

    def __call__(self) -> "Connection":
        return Connection(self, **self._options)

    def accept(self, listener: socket.socket, tls: ssl.SSLContext | None) -> None:
        """uvloop takes one connection in each turn, so a callback's would queue behind a flood of others."""
        for _ in range(_ACCEPTED_IN_A_TURN):
            try:
                client, _ = listener.accept()
            except OSError:  # there is no other, or its client has left
                return
            self._opening[task := asyncio.create_task(self._open(client, tls))] = client
            task.add_done_callback(lambda done: self._opening.pop(done, None))
            if tls and len(self.open) + len(self._opening) > self.most:
                self._make_room_for_handshake()

    def _make_room_for_handshake(self) -> None:
        """Handshakes may take a share of the places from idle clients, and then make room for each other."""
        if self.spare and len(self._opening) <= self.most // 2:
            self.spare.popitem(last=False)[0].wire.abort()
        else:
            with suppress(OSError):  # its client has left
                self._opening.pop(next(iter(self._opening))).shutdown(socket.SHUT_RDWR)

    async def _open(self, client: socket.socket, tls: ssl.SSLContext | None) -> None:
        try:
            await self._loop.connect_accepted_socket(self, client, ssl=tls)
        except OSError:
            client.close()

    def look(self) -> None:
        for connection in list(self.open):
            connection.look()
        stalled = [each for each in self.open if each.stalled_for]
        for connection in sorted(stalled, key=lambda each: each.stalled_for)[_MOST_STALLED:]:
            connection.wire.abort()

    def close_idle(self, even_with_half_a_head: bool) -> None:
        for connection in list(self.spare):
            if not connection.is_serving and (even_with_half_a_head or not connection.has_request):
                connection.force_close()


class Connection(web.RequestHandler):
    wire: asyncio.Transport  # aiohttp lets go of it on closing, though an answer may still be unsent

    def __init__(self, connections: Connections, **options: Any) -> None:
        super().__init__(
            connections,
            loop=asyncio.get_running_loop(),
            max_line_size=_LONGEST_LINE,
            read_bufsize=_BUFFER_BYTES,
            auto_decompress=False,  # which is done once the caller has been checked
            **options,
        )
        self._all = connections
        self.is_serving = False
        self.has_request = False  # or a part of one, since the last answer
        self.has_hung_up = False
        self.is_socket = False
        self.body: StreamReader | None = None  # of the last request
        self.patience = SILENCE_SECONDS  # with a client that takes nothing of what is sent to it
        self.stalled_for = 0
        self._unsent = 0
        self._unfinished_for = 0

    def begin(self, request: web.BaseRequest) -> None:
        self.is_serving, self.body = True, request.content
        self.set_spare(False)

    def end(self) -> None:
        self.is_serving = self.has_request = False
        self._unfinished_for = 0
        self.set_spare(True)

    def set_spare(self, is_spare: bool) -> None:
        """A spare connection may be closed to make room for a new one."""
        self._all.spare.pop(self, None)
        if is_spare and self.transport:
            self._all.spare[self] = None

    def look(self) -> None:
        unsent, self._unsent = self._unsent, self.wire.get_write_buffer_size()
        self.stalled_for = self.stalled_for + 1 if 0 < unsent <= self._unsent else 0
        if self.stalled_for >= self.patience:
            self.wire.abort()
        elif not self.is_serving and (self.has_request or self.has_hung_up):
            self._unfinished_for += 1
            # The second look, because a request that has just come may not have reached its handler.
            if self._unfinished_for > (1 if self.has_hung_up else SILENCE_SECONDS):
                self.force_close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.wire = cast(asyncio.Transport, transport)
        self._all.open.add(self)
        self.set_spare(True)
        if len(self._all.open) > self._all.most:
            self._all.spare.popitem(last=False)[0].wire.abort()  # this one, if no other is spare

    def connection_lost(self, exc: BaseException | None) -> None:
        super().connection_lost(exc)
        self.has_hung_up = True
        self._all.open.discard(self)
        self.set_spare(False)

    def data_received(self, data: bytes) -> None:
        if data and (self.body is None or self.body.is_eof()):  # not the rest of a body that was refused
            self.has_request = True
        super().data_received(data)
        # At a malformed chunk aiohttp queues its error as the next request, and leaves the body open.
        if self._messages and self.is_serving and self.body and not self.body.is_eof():
            self.body.set_exception(web.RequestPayloadError())

    def eof_received(self) -> bool:  # type: ignore[override]
        """A client that has shut only its own side still wants its answer."""
        self.has_hung_up = True
        if self.is_serving and self.body and not self.body.is_eof():
            self.body.set_exception(ConnectionResetError())
        return (self.is_serving or self.has_request) and not self.is_socket

    def resume_writing(self) -> None:
        super().resume_writing()
        self._unsent = 0

    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        """aiohttp's own would log the request's first line, where a callback has its signature."""
        if status != 400:
            return super().handle_error(request, status, exc, message)
        too_long = f"a line is longer than {_LONGEST_LINE} bytes"
        cause = too_long if isinstance(exc, LineTooLong) else (message or "").partition("\n")[0][:200]
        refusal = error_response(400, f"the request is not valid HTTP: {cause.rstrip(':')}")
        response = web.Response(body=refusal.get_data(), status=400, content_type="application/json")
        response.force_close()
        return response
