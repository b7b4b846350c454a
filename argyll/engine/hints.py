"""Gets word of due rows to a worker, on time. Postgres holds the rows, so any of this may be lost."""

import heapq
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeAlias

from argyll.engine.outbox import Outbox
from argyll.model.errors import Unavailable
from argyll.store import slots
from argyll.store.database import Database
from argyll.store.due import Hint

__all__ = ["Hint", "Hints", "Publish"]

Publish: TypeAlias = Callable[[list[Hint]], None]
"""Has a Celery task handle each of these."""


class Hints:
    def __init__(self, database: Database, publish: Publish) -> None:
        self.housekeeping: Callable[[Hint], None] | None = (
            None  # in a worker, takes the rows that need no call
        )
        self._database = database
        self._outbox = Outbox("hints", publish)
        self._timers: list[tuple[float, Hint]] = []
        self._timers_changed = threading.Condition()
        threading.Thread(target=self._keep_time, name="timers", daemon=True).start()

    @property
    def unsent(self) -> int:
        return len(self._outbox)

    def send(self, hints: Iterable[Hint], now: int) -> None:
        for hint in hints:
            if hint.at <= now:
                self._deliver(hint)
                continue
            with self._timers_changed:
                heapq.heappush(self._timers, (time.monotonic() + (hint.at - now) / 1000, hint))
                if self._timers[0][1] is hint:
                    self._timers_changed.notify()

    def offer_slots(self, hold: str) -> None:
        """Wakes the work that is next in line for the free slots, if any are free."""
        _, step_id, cap = hold.split("/")
        with suppress(Unavailable):  # the sweep offers them too
            self._outbox.put(slots.next_in_line(self._database, step_id, int(cap)))

    def close(self) -> None:
        self._outbox.close()

    def _deliver(self, hint: Hint) -> None:
        if self.housekeeping and not hint.pooled:
            self.housekeeping(hint)
        else:
            self._outbox.put([hint])

    def _keep_time(self) -> None:
        with self._timers_changed:
            while True:
                left = self._timers[0][0] - time.monotonic() if self._timers else None
                if left is None or left > 0:
                    self._timers_changed.wait(left)
                else:
                    self._deliver(heapq.heappop(self._timers)[1])
