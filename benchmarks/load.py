"""Plays both the client that starts Flows and the services that they call, on one thin event loop.

A Flow counts as done when its last call arrives, which every engine shows in the same way.
"""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager
from itertools import count, takewhile

import uvloop

_ANSWER = b'{"customer":"c-1042","price":4999,"receipt":"r-77","part":1}'
_OK = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
_REFUSED = b"HTTP/1.1 422 Refused\r\nContent-Length: 0\r\n\r\n"
_PATIENCE_SECONDS = 60

Body = Callable[[int], object]
Route = str | Callable[[int], str]
"""A request's body and path, for the number of an order."""


def _post(port: int, path: str, body: object, token: str = "") -> bytes:
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nContent-Type: application/json\r\n"
    head += f"Authorization: Bearer {token}\r\n" if token else ""
    text = json.dumps(body)
    return f"{head}Content-Length: {len(text)}\r\n\r\n{text}".encode()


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


class _Arrivals(asyncio.DatagramProtocol):
    """A last Step that calls no service sends its order's number instead."""

    def __init__(self, arrive: Callable[[int], None]) -> None:
        self._arrive = arrive

    def datagram_received(self, data: bytes, _: object) -> None:
        self._arrive(int(data))


class Load:
    """The service answers at once, but never at /hang. It echoes at /echo, and refuses at /refuse."""

    def __init__(self) -> None:
        self.calls = 0
        self.token = ""  # that `run`, `start` and `send` give
        self._loop = uvloop.new_event_loop()
        self._orders = count()
        self._awaited: dict[int, asyncio.Future[None]] = {}
        listening = self._loop.create_server(lambda: _Messages(self._serve), "127.0.0.1", 0, backlog=1024)
        self._server = self._loop.run_until_complete(listening)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        address = self._server.sockets[0].getsockname()
        self._loop.run_until_complete(
            self._loop.create_datagram_endpoint(lambda: _Arrivals(self._arrive), address)
        )

    def run(self, port: int, path: str, body: Body, in_flight: int, seconds: float) -> list[float]:
        """Keeps that many Flows going for that long. Returns the seconds that each took."""
        end = time.monotonic() + seconds
        orders = takewhile(lambda _: time.monotonic() < end, self._orders)
        return self.send(port, path, body, orders, in_flight, to_the_end=True)

    def start(self, port: int, path: str, body: Body, flows: int) -> range:
        """Starts that many Flows, and waits for none of them. Returns their orders."""
        first = next(self._orders)
        orders, self._orders = range(first, first + flows), count(first + flows)
        self.send(port, path, body, orders, 32)
        return orders

    def send(
        self,
        port: int,
        path: Route,
        body: Body,
        orders: Iterable[int],
        clients: int,
        to_the_end: bool = False,
    ) -> list[float]:
        """Posts a request for each order. Returns the seconds to its answer, or to its Flow's last call."""
        shared = iter(orders)
        return self._together(self._client(port, path, body, shared, to_the_end) for _ in range(clients))

    @contextmanager
    def flood(self, port: int, path: str, body: Body, clients: int) -> Iterator[Counter[int]]:
        """Starts Flows as fast as they are taken or refused, during other calls. Counts the statuses."""
        statuses: Counter[int] = Counter()

        async def client() -> None:
            transport, answers = await self._connect(port)
            try:
                for order in self._orders:
                    transport.write(_post(port, path, body(order)))
                    statuses[int((await answers.get()).split(b" ", 2)[1])] += 1
            finally:
                transport.close()

        tasks = [self._loop.create_task(client()) for _ in range(clients)]
        try:
            yield statuses
        finally:
            self.give_up(tasks)

    def give_up(self, tasks: list[asyncio.Task]) -> None:
        for task in tasks:
            task.cancel()
        self._loop.run_until_complete(asyncio.wait(tasks))

    def ask(self, port: int, paths: list[str]) -> list[asyncio.Task[bytes]]:
        """Sends a GET for each path on a connection of its own. The answers arrive during other calls."""

        async def answer(transport: asyncio.Transport, answers: asyncio.Queue[bytes]) -> bytes:
            try:
                return await answers.get()
            finally:
                transport.close()

        async def ask_all() -> list[asyncio.Task[bytes]]:
            tasks = []
            for path in paths:
                transport, answers = await self._connect(port)
                transport.write(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode())
                tasks.append(self._loop.create_task(answer(transport, answers)))
            return tasks

        return self._loop.run_until_complete(ask_all())

    def serve_while(self, work: Callable[[], object]) -> object:
        return self._loop.run_until_complete(self._loop.run_in_executor(None, work))

    def after(self, seconds: float, action: Callable[[], object]) -> None:
        self._loop.call_later(seconds, action)

    def _together(self, clients: Iterable[Coroutine[None, None, list[float]]]) -> list[float]:
        async def gather() -> list[float]:
            return [took for each in await asyncio.gather(*clients) for took in each]

        return self._loop.run_until_complete(gather())

    async def _connect(self, port: int) -> tuple[asyncio.Transport, asyncio.Queue[bytes]]:
        answers: asyncio.Queue[bytes] = asyncio.Queue()
        transport, _ = await self._loop.create_connection(
            lambda: _Messages(lambda _, head, text: answers.put_nowait(head + text)), "127.0.0.1", port
        )
        return transport, answers

    async def _client(
        self, port: int, path: Route, body: Body, orders: Iterator[int], to_the_end: bool
    ) -> list[float]:
        transport, answers = await self._connect(port)
        times = []
        for order in orders:
            began = time.monotonic()
            done = self._awaited[order] = self._loop.create_future()
            transport.write(
                _post(port, path if isinstance(path, str) else path(order), body(order), self.token)
            )
            async with asyncio.timeout(_PATIENCE_SECONDS):
                answer = await answers.get()
                assert answer.startswith(b"HTTP/1.1 20"), answer
                if to_the_end:
                    await done
            del self._awaited[order]
            times.append(time.monotonic() - began)
        transport.close()
        return times

    def _serve(self, connection: _Messages, head: bytes, body: bytes) -> None:
        self.calls += 1
        path = head.split(b" ", 2)[1]
        if path == b"/refuse":
            connection.transport.write(_REFUSED)
        elif path != b"/hang":
            answer = body if path == b"/echo" else _ANSWER
            connection.transport.write(_OK % (len(answer), answer))
        if path == b"/last":
            self._arrive(json.loads(body)["order"])

    def _arrive(self, order: int) -> None:
        if (done := self._awaited.get(order)) and not done.done():
            done.set_result(None)
