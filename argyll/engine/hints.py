"""Gets word of due rows to a worker, on time. Postgres holds the rows, so any of this may be lost."""

import heapq
import threading
import time
from collections.abc import Callable, Iterable
from typing import TypeAlias

from argyll.engine.send_buffer import SendBuffer
from argyll.model.due import Hint

Publish: TypeAlias = Callable[[list[Hint]], None]
"""Has a Celery task handle each of these."""


class Hints:
    def __init__(self, publish: Publish) -> None:
        # In a worker, this takes the rows that need no call.
        self.housekeeping: Callable[[Hint], None] | None = None
        self._buffer = SendBuffer("hints", publish)
        self._timers: list[tuple[float, Hint]] = []
        self._timers_changed = threading.Condition()
        threading.Thread(target=self._keep_time, name="timers", daemon=True).start()

    @property
    def unsent(self) -> int:
        return len(self._buffer)

    def send(self, hints: Iterable[Hint], now: int) -> None:
        for hint in hints:
            if hint.at <= now:
                self._deliver(hint)
                continue
            with self._timers_changed:
                heapq.heappush(self._timers, (time.monotonic() + (hint.at - now) / 1000, hint))
                if self._timers[0][1] is hint:
                    self._timers_changed.notify()

    def close(self) -> None:
        self._buffer.close()

    def _deliver(self, hint: Hint) -> None:
        if self.housekeeping and not hint.needs_worker:
            self.housekeeping(hint)
        else:
            self._buffer.put([hint])

    def _keep_time(self) -> None:
        with self._timers_changed:
            while True:
                left = self._timers[0][0] - time.monotonic() if self._timers else None
                if left is None or left > 0:
                    self._timers_changed.wait(left)
                else:
                    self._deliver(heapq.heappop(self._timers)[1])
