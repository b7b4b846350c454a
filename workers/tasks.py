"""A worker process: its one task, the tick that beat sends it, and its start and end."""

import logging
import time
from functools import cache
from typing import Any, NamedTuple

from celery import bootsteps, signals
from celery.worker.control import control_command

from argyll import logs, process, settings
from argyll.engine.engine import Process
from argyll.engine.worker.housekeeping import Housekeeping
from argyll.engine.worker.node import Worker
from workers.broker import HANDLE, HINTS_HEADER, NAMESPACE_HEADER, app, publish, read_hints

log = logging.getLogger(__name__)

_OTHER_FILES = 256


class _Node(NamedTuple):
    process: Process
    worker: Worker
    housekeeping: Housekeeping


@cache
def _node() -> _Node:
    own = Process(settings.load(), publish)
    worker = Worker(own, _most_calls(own.settings.worker_threads))
    return _Node(own, worker, Housekeeping(own, worker))


def _most_calls(wanted: int) -> int:
    """Each call takes a file, and half as many again are left for idle connections and health checks."""
    files = process.allow_open_files(2 * wanted + 8 * _OTHER_FILES)
    if (allowed := max((files - _OTHER_FILES) * 2 // 3, 1)) < wanted:
        log.warning("the limit of %d open files allows only %d calls at once", files, allowed)
    return min(wanted, allowed)


def handle(task: Any, *_: object) -> None:
    """A message without the header brings nothing, and the sweep finds its work."""
    hints = read_hints(task.request.get(HINTS_HEADER) or [])
    _node().worker.handle(hints, task.request.get(NAMESPACE_HEADER) or 0)


def tick(_state: object) -> None:
    _node().housekeeping.tick()


class _PauseBeforeReconnecting(bootsteps.StartStopStep):  # type: ignore[misc]
    """A Redis that is full or demoted accepts each connection, so Celery would try again without a break."""

    def stop(self, consumer: Any) -> None:
        if not _node().worker.stopping:
            time.sleep(1)


def _set_up_logging(**_: Any) -> None:
    logs.set_up(settings.load())


def _start(**_: Any) -> None:
    _node().housekeeping.start()
    process.give_back_large_blocks()
    process.calm_the_collector()


def _claim_no_more(**_: Any) -> None:
    _node().worker.stop()


def _close(**_: Any) -> None:
    _node().worker.close()
    _node().process.close()


app.task(handle, name=HANDLE, bind=True)
app.steps["consumer"].add(_PauseBeforeReconnecting)
control_command()(tick)
signals.celeryd_init.connect(_set_up_logging)  # Celery may warn before it sets up logging
signals.setup_logging.connect(_set_up_logging)
signals.worker_init.connect(_start)
signals.worker_shutting_down.connect(_claim_no_more)
signals.worker_shutdown.connect(_close)
