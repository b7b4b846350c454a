"""A worker process: its one task, the tick that beat sends it, and its start and end."""

from functools import cache
from typing import Any, NamedTuple

import redis
from celery import signals
from celery.worker.control import control_command

from argyll import process, settings
from argyll.engine.engine import Engine
from argyll.engine.live import connect_redis
from argyll.engine.worker.attempts import Worker
from argyll.engine.worker.housekeeping import Housekeeping
from argyll.model.due import DueKey, Hint
from workers.broker import HANDLE, app, publish


class _Node(NamedTuple):
    engine: Engine
    worker: Worker
    housekeeping: Housekeeping


@cache
def _node() -> _Node:
    engine = Engine(settings.load(), publish)
    broker = connect_redis(engine.settings.redis_url)

    def backlog() -> int | None:
        try:
            return int(broker.llen(app.conf.task_default_queue))
        except redis.RedisError:
            return None

    worker = Worker(engine)
    return _Node(engine, worker, Housekeeping(engine, worker, backlog))


def handle(flow: str, name: str, at: int, needs_worker: bool) -> None:
    _node().worker.handle(Hint(bytes.fromhex(flow), DueKey.parse(name), at, needs_worker))


def tick(_state: object) -> None:
    _node().housekeeping.tick()


def _set_up_logging(**_: Any) -> None:
    process.set_up_logging(settings.load().log_level)


def _start(**_: Any) -> None:
    # Two for each call and each idle connection, and more for health probes.
    process.allow_open_files(4 * _node().engine.settings.worker_threads + 2048)
    _node().housekeeping.start()
    process.calm_the_collector()


def _claim_no_more(**_: Any) -> None:
    _node().worker.stopping = True


def _close(**_: Any) -> None:
    _node().worker.close()
    _node().engine.close()


app.task(handle, name=HANDLE)
control_command()(tick)
signals.setup_logging.connect(_set_up_logging)
signals.worker_init.connect(_start)
signals.worker_shutting_down.connect(_claim_no_more)
signals.worker_shutdown.connect(_close)
