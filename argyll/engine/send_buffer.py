"""Sends things to Redis without ever making the sender wait for it."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")

_CAPACITY = 20_000
_PAUSE_AFTER_ERROR = 0.5


class SendBuffer(Generic[T]):
    """A bounded queue with one sending thread. What it carries is a hint, so it may drop some."""

    def __init__(
        self,
        name: str,
        send: Callable[[list[T]], None],
        gather_seconds: float = 0,
        pause_seconds: float = 0,
        fallback: Callable[[list[T]], None] | None = None,
    ) -> None:
        """Under load it pauses after each sending. `fallback` gets what could not be sent."""
        self._pause_seconds = pause_seconds
        self._fallback = fallback
        self._send = send
        self._gather_seconds = gather_seconds
        self._urgent = threading.Event()
        self._queue: deque[T] = deque(maxlen=_CAPACITY)
        self._filled = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def put(self, items: Iterable[T], urgent: bool = False) -> None:
        """Unless something is urgent, it waits `gather_seconds` for more to go with it."""
        self._queue.extend(items)
        if urgent:
            self._urgent.set()
        if self._queue and not self._filled.is_set():
            self._filled.set()

    def close(self) -> None:
        self._closing = True
        self._filled.set()
        self._thread.join(1)

    def _run(self) -> None:
        failing, sent_at = False, 0.0
        while self._queue or not self._closing:
            if not self._closing:
                self._filled.wait()
                if self._gather_seconds and self._urgent.wait(self._gather_seconds):
                    self._urgent.clear()
            self._filled.clear()
            if not (batch := [self._queue.popleft() for _ in range(len(self._queue))]):
                continue
            began = time.monotonic()
            try:
                self._send(batch)
                failing = False
                # A lone sender whose items come one after another is not made to wait.
                if len(batch) > 1 or began - sent_at < self._pause_seconds / 2:
                    time.sleep(self._pause_seconds)
                sent_at = began
            except Exception as error:
                if not failing:
                    cause = error.__cause__ or error  # kombu wraps what Redis said
                    log.warning(
                        "Redis takes no %s; Postgres is polled meanwhile: %s: %s",
                        self._thread.name,
                        type(cause).__name__,
                        cause,
                    )
                failing = True
                if self._fallback:
                    self._fallback(batch)
                time.sleep(_PAUSE_AFTER_ERROR)
