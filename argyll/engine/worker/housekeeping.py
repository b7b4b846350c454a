"""A worker's few threads outside the Celery pool, where no slow call can starve them."""

import logging
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue

from argyll.engine import retention
from argyll.engine.engine import Engine
from argyll.engine.schedules import run_due_schedules
from argyll.engine.worker.attempts import Worker
from argyll.model.due import DueKind, Hint
from argyll.model.errors import Unavailable
from argyll.store import due

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 3  # with no tick from beat for this long, the jobs wake by themselves
_THREADS_FOR_EACH_QUEUE = 4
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
        self._wake_ups: list[threading.Event] = []
        # Letters can come by the thousand, and a deadline must not wait behind them.
        self._timers: SimpleQueue[Hint] = SimpleQueue()
        self._letters: SimpleQueue[Hint] = SimpleQueue()
        self._queued: set[Hint] = set()

    def start(self) -> None:
        self._engine.hints.housekeeping = self._accept
        for queue in (self._timers, self._letters) * _THREADS_FOR_EACH_QUEUE:
            threading.Thread(target=self._serve, args=[queue], name="housekeeping", daemon=True).start()
        for job in (
            self._sweep_own,
            self._sweep_for_workers,
            self._poll,
            self._run_schedules,
            self._tidy,
        ):
            self._wake_ups.append(wake_up := threading.Event())
            threading.Thread(
                target=self._repeat, args=[job, wake_up], name="housekeeping", daemon=True
            ).start()

    def tick(self) -> None:
        self._beat_at = time.monotonic()
        for wake_up in self._wake_ups:
            wake_up.set()

    @property
    def _hears_beat(self) -> bool:
        return self._beat_at is not None and time.monotonic() - self._beat_at < _PATIENCE_SECONDS

    def _accept(self, hint: Hint) -> None:
        if hint not in self._queued:
            self._queued.add(hint)
            (self._letters if hint.key.kind is DueKind.LETTER else self._timers).put(hint)

    def _serve(self, queue: SimpleQueue[Hint]) -> None:
        while True:
            self._queued.discard(hint := queue.get())
            self._worker.handle(hint)

    def _repeat(self, job: Callable[[], None], wake_up: threading.Event) -> None:
        while not self._worker.stopping:
            try:
                job()
            except Unavailable as error:
                log.debug("%s must wait: %s", job.__name__, error)
            except Exception:
                log.exception("%s raised", job.__name__)
            wake_up.wait(_PATIENCE_SECONDS if self._hears_beat else 1)
            wake_up.clear()

    def _sweep_own(self) -> None:
        self._sweep(needs_worker=False, room=2 * _SHORT_QUEUE)

    def _sweep_for_workers(self) -> None:
        """While the broker's queue is long, what has fallen due is most likely in it."""
        backlog = self._backlog()
        if backlog is not None and (room := _SHORT_QUEUE - backlog - self._engine.hints.unsent) > 0:
            self._sweep(needs_worker=True, room=room)
            self._worker.release_held()

    def _sweep(self, needs_worker: bool, room: int) -> None:
        database = self._engine.database
        found = due.sweep(database, needs_worker, database.now(), room)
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
