"""What a worker does every second, each on a thread of its own.

Each job asks in one query which namespaces need it, so those that are idle cost nothing.
"""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from itertools import count

from argyll.engine.engine import Engine, Process
from argyll.engine.worker.node import Worker
from argyll.engine.worker.outboxes import RENEW_SECONDS, Outboxes
from argyll.engine.worker.turns import BatchTurns, Firers
from argyll.model.definitions.catalog import Catalog
from argyll.model.errors import NotFound, Outage, Unavailable
from argyll.store.interface.namespaces import Need

log = logging.getLogger(__name__)

_WITHOUT_TICK_SECONDS = 1.2  # then the jobs wake by themselves
_BEAT_IS_GONE_SECONDS = 3
_TIDY_SECONDS = 3


class Housekeeping:
    def __init__(self, process: Process, worker: Worker) -> None:
        self._process = process
        self._worker = worker
        self._beat_at: float | None = None
        self._tidied_at = 0.0
        self._wake_ups: list[threading.Event] = []
        self._firers = Firers(lambda: worker.stopping)
        self._batches = BatchTurns(lambda: worker.stopping)
        self._outboxes: dict[Engine, Outboxes] = {}
        self._for_polls, self._for_outboxes = _Polled(process), _Polled(process)
        self._untidy: list[Engine] = []  # those whose last turn left some of what has expired
        self._turns = count(secrets.randbits(32))  # so that workers begin at different namespaces

    def start(self) -> None:
        jobs = (
            self._sweep,
            self._poll,
            self._run_schedules,
            self._find_turns,
            self._read_outboxes,
            self._tidy,
        )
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

    def _needing(self, need: Need) -> list[Engine]:
        return self._process.engines_needing(need, self._process.store.now())

    def _sweep(self) -> None:
        self._worker.let_go_of_deleted(self._process.namespaces.current())
        _for_each(self._needing(Need.SWEEP), lambda engine: self._worker.part(engine).sweep())

    def _run_schedules(self) -> None:
        _for_each(self._needing(Need.SCHEDULES), lambda engine: engine.schedules.run_due())

    def _find_turns(self) -> None:
        """One query, while no Trigger owes a firing and no batch is under way."""
        engines = self._process.only_those_needing(Need.TURNS, 0)
        _for_each(engines, self._firers.look)
        _for_each(engines, self._batches.look)

    def _poll(self) -> None:
        was_on_record = self._worker.default.polls.tick(self._hears_beat)
        self._for_polls.each(
            lambda engine, catalog: self._worker.part(engine).polls.go_on(catalog, was_on_record)
        )

    def _read_outboxes(self) -> None:
        """It goes on while there is one, since their leases are shorter than a tick."""
        found: list[bool] = []

        def look(engine: Engine, catalog: Catalog) -> None:
            if engine not in self._outboxes:
                self._outboxes[engine] = Outboxes(engine, lambda: self._worker.stopping)
            found.append(self._outboxes[engine].look(catalog))

        while not self._worker.stopping:
            look(self._process.default, self._process.default.catalog.current())
            self._for_outboxes.each(look)
            if not any(found):
                return
            found.clear()
            time.sleep(RENEW_SECONDS)

    def _tidy(self) -> None:
        if time.monotonic() - self._tidied_at <= _TIDY_SECONDS:
            return
        self._tidied_at = time.monotonic()
        process, keep_ms = self._process, self._process.settings.policy.flow_retention
        if ended := process.database.end_stalled_sessions():
            log.warning("ended %d Postgres sessions that had stalled in mid-commit", ended)
        engines = [*self._needing(Need.EXPIRY), *self._untidy]
        if keep_ms is not None:
            engines += process.engines_needing(Need.RETENTION, process.store.now() - keep_ms)
        # What else expires can wait, so it is looked for in one more namespace each time.
        if others := process.namespaces.cached().others:
            engines.append(process.engine(others[next(self._turns) % len(others)]))
        self._untidy = []

        def expire(engine: Engine) -> None:
            if engine.retention.expire(keep_ms):
                self._untidy.append(engine)

        _for_each(dict.fromkeys(engines), expire)


class _Polled:
    """The namespaces besides `default` that have a health URL or an outbox. One query finds changes."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._last: dict[int, int] = {}

    def each(self, job: Callable[[Engine, Catalog], None]) -> None:
        """One that has just ceased to have any is given once more, so that its polls end."""

        def do(engine: Engine) -> None:
            catalog = engine.catalog.cached()
            is_current = revisions.get(engine.namespace.number) == catalog.revision
            job(engine, catalog if is_current else engine.catalog.current())

        others = self._process.namespaces.cached().others
        revisions = self._process.store.namespaces.polled() if others else {}
        wanted = (each for each in others if each.number in revisions or each.number in self._last)
        _for_each(map(self._process.engine, wanted), do)
        self._last = revisions


def _for_each(engines: Iterable[Engine], job: Callable[[Engine], None]) -> None:
    """What goes wrong in one namespace must not keep the others waiting."""
    for engine in engines:
        try:
            job(engine)
        except Outage:
            raise
        except (Unavailable, NotFound) as error:  # the latter if the namespace has just been deleted
            log.debug("namespace %s must wait: %s", engine.namespace.id, error)
        except Exception:
            log.exception("housekeeping raised in namespace %s", engine.namespace.id)
