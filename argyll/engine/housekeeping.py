"""A worker's few threads outside the Celery pool, where no slow call can starve them."""

import logging
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue

from argyll.engine import retention
from argyll.engine.engine import Engine
from argyll.engine.schedules import run_due_schedules
from argyll.engine.worker import Worker
from argyll.model.errors import Unavailable
from argyll.store import due
from argyll.store.due import Hint

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 3  # with no tick from beat for this long, the chores wake by themselves
_DESK_THREADS = 4
_SHORT_QUEUE = 1000
_TIDY_SECONDS = 3


class Housekeeping:
    """`backlog` tells how many tasks wait in the broker, or None if the broker gives no answer."""

    def __init__(self, engine: Engine, worker: Worker, backlog: Callable[[], int | None]) -> None:
        self._engine = engine
        self._worker = worker
        self._backlog = backlog
        self._beat_at: float | None = None
        self._tidied_at = 0.0
        self._bells: list[threading.Event] = []
        # Letters can come by the thousand, and a deadline must not wait behind them.
        self._timers: SimpleQueue[Hint] = SimpleQueue()
        self._letters: SimpleQueue[Hint] = SimpleQueue()
        self._queued: set[Hint] = set()

    def start(self) -> None:
        self._engine.hints.housekeeping = self._accept
        for desk in (self._timers, self._letters) * _DESK_THREADS:
            threading.Thread(target=self._serve, args=[desk], name="desk", daemon=True).start()
        for chore in (
            self._sweep_unpooled,
            self._sweep_pooled,
            self._poll,
            self._run_schedules,
            self._tidy,
        ):
            self._bells.append(bell := threading.Event())
            threading.Thread(target=self._repeat, args=[chore, bell], name="chore", daemon=True).start()

    def tick(self) -> None:
        self._beat_at = time.monotonic()
        for bell in self._bells:
            bell.set()

    @property
    def _hears_beat(self) -> bool:
        return self._beat_at is not None and time.monotonic() - self._beat_at < _PATIENCE_SECONDS

    def _accept(self, hint: Hint) -> None:
        if hint not in self._queued:
            self._queued.add(hint)
            (self._letters if hint.name.startswith("letter/") else self._timers).put(hint)

    def _serve(self, desk: SimpleQueue[Hint]) -> None:
        while True:
            self._queued.discard(hint := desk.get())
            self._worker.handle(hint)

    def _repeat(self, chore: Callable[[], None], bell: threading.Event) -> None:
        while not self._worker.stopping:
            try:
                chore()
            except Unavailable as error:
                log.debug("%s must wait: %s", chore.__name__, error)
            except Exception:
                log.exception("%s raised", chore.__name__)
            bell.wait(_PATIENCE_SECONDS if self._hears_beat else 1)
            bell.clear()

    def _sweep_unpooled(self) -> None:
        self._sweep(pooled=False, room=2 * _SHORT_QUEUE)

    def _sweep_pooled(self) -> None:
        """While the broker's queue is long, what has fallen due is most likely in it."""
        backlog = self._backlog()
        if backlog is not None and (room := _SHORT_QUEUE - backlog - self._engine.hints.unsent) > 0:
            self._sweep(pooled=True, room=room)
            self._worker.holds.sweep()

    def _sweep(self, pooled: bool, room: int) -> None:
        database = self._engine.database
        found = due.sweep(database, pooled, database.now(), room)
        self._engine.hints.send(found, database.guess_now())

    def _poll(self) -> None:
        self._worker.polls.tick(self._hears_beat)

    def _run_schedules(self) -> None:
        run_due_schedules(self._engine.database, self._engine.catalog, self._engine.flows.start)

    def _tidy(self) -> None:
        if time.monotonic() - self._tidied_at > _TIDY_SECONDS:
            self._tidied_at = time.monotonic()
            if ended := self._engine.database.end_stalled_sessions():
                log.warning("ended %d Postgres sessions that had stalled in mid-commit", ended)
            retention.expire(self._engine.database, self._engine.settings)
