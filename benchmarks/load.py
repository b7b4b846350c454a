"""Plays both the client that starts Flows and the services that they call, on one thin event loop.

A Flow counts as done when its last call arrives, which every engine shows in the same way.
"""

import asyncio
import json
import time
from collections.abc import Callable
from itertools import count

_ANSWER = b'{"customer":"c-1042","price":4999,"receipt":"r-77","part":1}'
_OK = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (
    len(_ANSWER),
    _ANSWER,
)
_REFUSED = b"HTTP/1.1 422 Refused\r\nContent-Length: 0\r\n\r\n"
_PATIENCE_SECONDS = 60

Body = Callable[[int], object]


class _Messages(asyncio.Protocol):
    """Cuts a connection's bytes into HTTP messages, all of which must have a Content-Length or no body."""

    def __init__(self, receive: Callable[["_Messages", bytes, bytes], None]) -> None:
        self._receive = receive
        self._buffer = b""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        head, found, rest = self._buffer.partition(b"\r\n\r\n")
        length = int(head.lower().partition(b"content-length:")[2].partition(b"\r")[0] or 0) if found else 0
        if found and len(rest) >= length:
            self._buffer = b""
            self._receive(self, head, rest)


class Load:
    """The service answers at once, after a second below /slow, and with a refusal at /refuse."""

    def __init__(self) -> None:
        self.calls = 0
        self._loop = asyncio.new_event_loop()
        self._orders = count()
        self._awaited: dict[int, asyncio.Future[None]] = {}
        listening = self._loop.create_server(lambda: _Messages(self._serve), "127.0.0.1", 0, backlog=1024)
        self._server = self._loop.run_until_complete(listening)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def run(self, port: int, path: str, body: Body, in_flight: int, seconds: float) -> list[float]:
        """Keeps that many Flows going for that long. Returns the seconds that each took."""
        clients = [self._client(port, path, body, time.monotonic() + seconds) for _ in range(in_flight)]

        async def together() -> list[float]:
            return [took for each in await asyncio.gather(*clients) for took in each]

        return self._loop.run_until_complete(together())

    def serve_while(self, work: Callable[[], object]) -> object:
        return self._loop.run_until_complete(self._loop.run_in_executor(None, work))

    def after(self, seconds: float, action: Callable[[], object]) -> None:
        self._loop.call_later(seconds, action)

    async def _client(self, port: int, path: str, body: Body, until: float) -> list[float]:
        answers: asyncio.Queue[bytes] = asyncio.Queue()
        transport, _ = await self._loop.create_connection(
            lambda: _Messages(lambda _, head, text: answers.put_nowait(head + text)), "127.0.0.1", port
        )
        request = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nContent-Type: application/json\r\n"
        times = []
        while (began := time.monotonic()) < until:
            done = self._awaited[order := next(self._orders)] = self._loop.create_future()
            text = json.dumps(body(order))
            transport.write(f"{request}Content-Length: {len(text)}\r\n\r\n{text}".encode())
            async with asyncio.timeout(_PATIENCE_SECONDS):
                answer = await answers.get()
                assert answer.startswith(b"HTTP/1.1 201"), answer
                await done
            times.append(time.monotonic() - began)
        transport.close()
        return times

    def _serve(self, connection: _Messages, head: bytes, body: bytes) -> None:
        self.calls += 1
        path = head.split(b" ", 2)[1]
        if path.startswith(b"/slow"):
            self._loop.call_later(1, self._answer, connection, path, body)
        else:
            self._answer(connection, path, body)

    def _answer(self, connection: _Messages, path: bytes, body: bytes) -> None:
        connection.transport.write(_REFUSED if path == b"/refuse" else _OK)
        if path.endswith(b"/last") and (done := self._awaited.pop(json.loads(body)["order"], None)):
            done.set_result(None)
