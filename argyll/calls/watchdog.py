"""Deadlines on the clock. A socket's own timeout bounds only silence, so one thread shuts late sockets."""

import math
import socket
import threading
from contextlib import suppress
from time import monotonic

_LONGEST = 2_000_000  # seconds; a socket's timeout must fit 31 bits of milliseconds


class Watchdog:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._sockets: dict[Deadline, socket.socket] = {}
        self._wakes_at = math.inf
        self._running = False
        self._closed = False

    def watch(self, deadline: "Deadline", handle: socket.socket) -> None:
        with self._lock:
            self._sockets[deadline] = handle
            if not self._running:
                threading.Thread(target=self._run, name="argyll-watchdog", daemon=True).start()
                self._running = True
            if deadline.at < self._wakes_at:
                self._wakes_at = deadline.at
                self._changed.notify()

    def release(self, deadline: "Deadline") -> None:
        with self._lock:
            self._sockets.pop(deadline, None)

    def close(self) -> None:
        """Lets the thread end once it has no socket to watch."""
        with self._lock:
            self._closed = True
            self._changed.notify()

    def _run(self) -> None:
        """Sleeps until the first deadline it was told of, even one since released, so few calls wake it."""
        with self._lock:
            while self._sockets or not self._closed:
                self._changed.wait(min(self._wakes_at - monotonic(), _LONGEST))
                if monotonic() >= self._wakes_at:
                    self._shut_late_sockets()
                    self._wakes_at = min((deadline.at for deadline in self._sockets), default=math.inf)
            self._running = False

    def _shut_late_sockets(self) -> None:
        for late in [deadline for deadline in self._sockets if deadline.passed]:
            with suppress(OSError):
                self._sockets.pop(late).shutdown(socket.SHUT_RDWR)


class Deadline:
    """When an attempt must end. The socket that it guards is shut then, and never before."""

    def __init__(self, watchdog: Watchdog, milliseconds: int) -> None:
        self._watchdog = watchdog
        self.at = monotonic() + min(milliseconds, _LONGEST * 1000) / 1000

    @property
    def passed(self) -> bool:
        return monotonic() >= self.at

    def remaining(self) -> float:
        """The seconds left; raises TimeoutError when there are none."""
        if (seconds := self.at - monotonic()) <= 0:
            raise TimeoutError
        return seconds

    def guard(self, handle: socket.socket) -> None:
        """Release it before closing the handle, whose number could pass to some other connection."""
        self._watchdog.watch(self, handle)

    def release(self) -> None:
        self._watchdog.release(self)
