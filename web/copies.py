"""What a process keeps of something that is elsewhere, so that a request seldom has to ask for it."""

import asyncio
import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock
from typing import Generic, TypeVar

from argyll.model.errors import Unavailable

T = TypeVar("T")

_PAUSE_SECONDS = 0.1  # from one read to the next
_PATIENCE_SECONDS = 8


class Copy(Generic[T]):
    """A thread of its own reads it, so a source that hangs holds up only those who wait for this copy.

    `read` is given the last value, and may raise Unavailable. Times are monotonic, and of a read's beginning.
    """

    def __init__(self, name: str, read: Callable[[T], T], empty: T) -> None:
        self.value = empty
        self.read_at = self.tried_at = -math.inf
        self.thread = ThreadPoolExecutor(1, name)
        self._name = name
        self._read = read
        self._latest: Future[str | None] | None = None  # it gives what went wrong
        self._is_asked_for = False
        self._lock = Lock()

    def refresh(self, after_seconds: float = 0) -> None:
        """Asks for a read that has yet to begin, unless one began within those seconds."""
        if time.monotonic() - self.tried_at >= after_seconds:
            with self._lock:
                if not self._is_asked_for:
                    self._latest, self._is_asked_for = self.thread.submit(self._read_now), True

    async def latest(self) -> T:
        """Waits for the last read that was asked for. Raises Unavailable if that failed."""
        read = self._latest
        assert read
        if not read.done() and _is_on_a_loop():
            await asyncio.wait([asyncio.wrap_future(read)], timeout=_PATIENCE_SECONDS)
            if not read.done():
                raise Unavailable(f"the {self._name} could not be read in time; try again")
        if trouble := read.result():
            raise Unavailable(trouble)
        return self.value

    def _read_now(self) -> str | None:
        time.sleep(max(0, self.tried_at + _PAUSE_SECONDS - time.monotonic()))
        with self._lock:
            self._is_asked_for, self.tried_at = False, time.monotonic()
        try:
            self.value = self._read(self.value)
        except Unavailable as error:
            return str(error)
        self.read_at = self.tried_at
        return None


def _is_on_a_loop() -> bool:
    """Under plain WSGI there is none, and a request may block its thread."""
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False
