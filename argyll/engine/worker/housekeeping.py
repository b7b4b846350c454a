"""What a worker does every second, each on a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable

from argyll.engine.engine import Engine
from argyll.engine.worker.firing import Firers
from argyll.engine.worker.node import Worker
from argyll.engine.worker.outboxes import Outboxes
from argyll.model.errors import Unavailable

log = logging.getLogger(__name__)

_WITHOUT_TICK_SECONDS = 1.2  # then the jobs wake by themselves
_BEAT_IS_GONE_SECONDS = 3
_TIDY_SECONDS = 3


class Housekeeping:
    def __init__(self, engine: Engine, worker: Worker) -> None:
        self._engine = engine
        self._worker = worker
        self._beat_at: float | None = None
        self._tidied_at = 0.0
        self._wake_ups: list[threading.Event] = []

    def start(self) -> None:
        worker = self._worker
        firers = Firers(self._engine, lambda: worker.stopping)
        outboxes = Outboxes(self._engine, lambda: worker.stopping)
        jobs = (worker.sweep, self._poll, self._run_schedules, firers.look, outboxes.look, self._tidy)
        for job in jobs:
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
        return self._beat_at is not None and time.monotonic() - self._beat_at < _BEAT_IS_GONE_SECONDS

    def _repeat(self, job: Callable[[], None], wake_up: threading.Event) -> None:
        while not self._worker.stopping:
            try:
                job()
            except Unavailable as error:
                log.debug("%s must wait: %s", job.__name__, error)
            except Exception:
                log.exception("%s raised", job.__name__)
            wake_up.wait(_WITHOUT_TICK_SECONDS if self._hears_beat else 1)
            wake_up.clear()

    def _poll(self) -> None:
        self._worker.polls.tick(self._hears_beat)

    def _run_schedules(self) -> None:
        self._engine.schedules.run_due()

    def _tidy(self) -> None:
        if time.monotonic() - self._tidied_at > _TIDY_SECONDS:
            self._tidied_at = time.monotonic()
            if ended := self._engine.database.end_stalled_sessions():
                log.warning("ended %d Postgres sessions that had stalled in mid-commit", ended)
            self._engine.retention.expire(self._engine.policy.flow_retention)
