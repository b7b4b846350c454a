"""A client's connection, on which no thread waits without end."""

import errno
import select
import socket
import time
from collections.abc import Callable
from typing import Any

_SILENCE_SECONDS = 30
_SLOW_SECONDS = 1  # of waiting for the client, in all, within one request
_LOOK_SECONDS = 0.25


class ClientSocket(socket.socket):
    """Gives up on a client that is silent for long, or that is slow while other requests need its thread.

    The descriptor never blocks. Its timeout is only noted, which also spares each request four system calls.
    """

    def __init__(self, accepted: socket.socket, threads_are_short: Callable[[], bool]) -> None:
        super().__init__(accepted.family, accepted.type, accepted.proto, accepted.detach())
        super().setblocking(False)
        self._threads_are_short = threads_are_short
        self._timeout: float | None = None
        self._waited = 0.0
        self._given_up = False

    def begin_request(self) -> None:
        self._waited = 0.0

    def gettimeout(self) -> float | None:
        return self._timeout

    def settimeout(self, seconds: float | None) -> None:
        self._timeout = seconds

    def setblocking(self, blocking: bool) -> None:
        self._timeout = None if blocking else 0

    def recv(self, size: int, flags: int = 0) -> bytes:
        while True:
            try:
                return super().recv(size, flags)
            except BlockingIOError:
                self._await(select.POLLIN)

    def send(self, data: Any, flags: int = 0) -> int:
        while True:
            try:
                return super().send(data, flags)
            except BlockingIOError:
                self._await(select.POLLOUT)

    def sendall(self, data: Any, flags: int = 0) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self.send(rest, flags) :]

    def _await(self, event: int) -> None:
        poll = select.poll()
        poll.register(self, event)
        deadline = time.monotonic() + (_SILENCE_SECONDS if self._timeout is None else self._timeout)
        while not self._given_up and (now := time.monotonic()) < deadline:
            if self._waited > _SLOW_SECONDS and self._threads_are_short():
                break
            ready = poll.poll(1000 * min(_LOOK_SECONDS, deadline - now))
            self._waited += time.monotonic() - now
            if ready:
                return
        self._given_up = True
        raise TimeoutError(errno.ECONNRESET, "the client is too slow")  # gunicorn logs no trace for it
