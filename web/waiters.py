"""The requests that wait for a Flow's outcome, of which a process holds a bounded number."""

import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from argyll.engine.live import Watch

_HUNG_UP = getattr(select, "POLLRDHUP", select.POLLHUP)  # only Linux has the first


class Waiters:
    def __init__(self, most: int) -> None:
        self._most = most
        self._lock = threading.Lock()
        self._callers: dict[Watch, socket.socket | None] = {}

    @contextmanager
    def admit(self, watch: Watch, caller: socket.socket | None) -> Iterator[None]:
        """Ends the watch at once if there is no room for it."""
        with self._lock:
            if len(self._callers) >= self._most:
                self._end_abandoned()
            if len(self._callers) < self._most:
                self._callers[watch] = caller
            else:
                watch.end()
        try:
            yield
        finally:
            with self._lock:
                self._callers.pop(watch, None)

    def _end_abandoned(self) -> None:
        """Only when room is short, since a caller that has shut just its own side still wants the answer."""
        watches = {caller.fileno(): watch for watch, caller in self._callers.items() if caller}
        poll = select.poll()
        for descriptor in watches:
            poll.register(descriptor, _HUNG_UP)
        for descriptor, _ in poll.poll(0):
            del self._callers[watches[descriptor]]
            watches[descriptor].end()
