"""How gunicorn runs the app. A bad setting stops it here, with one line, before any process is started."""

import logging
import re
import signal
from types import FrameType
from typing import Any

from gunicorn.glogging import Logger

from argyll import logs
from argyll.process import allow_open_files
from argyll.settings import load
from web.access import insist_on_tokens

_settings = load()
insist_on_tokens(_settings)

_host = _settings.api_host.strip("[]")
bind = f"[{_host}]:{_settings.port}" if ":" in _host else f"{_host}:{_settings.port}"

worker_class = "web.gunicorn_worker.Worker"
workers = _settings.web_processes
threads = _settings.web_threads
worker_connections = 4 * threads  # the rest are idle between requests, and take no thread
keepalive = 620  # so that a load balancer closes first: Heroku's keeps a connection 90 s, Google's 600
graceful_timeout = 25  # platforms allow 30 seconds after SIGTERM
limit_request_line = 8190  # the most that gunicorn bounds; a deep child Flow's id needs it
sendfile = False  # it would wait for a slow client without end
control_socket_disable = True
loglevel = _settings.log_level
access_log_format = '%(h)s "%(m)s %(U)s" %(s)s %(b)s %(M)sms'  # no query, where a signature would be

_QUERY = re.compile(r"\?.*")


class _Logger(Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.addFilter(_without_query)
        for handler in (*self.error_log.handlers, *self.access_log.handlers):
            handler.setFormatter(logs.formatter(_settings))


logger_class = _Logger


def on_starting(_arbiter: Any) -> None:
    allow_open_files(2 * worker_connections)  # running out of descriptors would end the process


def post_worker_init(worker: Any) -> None:
    def stop(number: int, frame: FrameType | None) -> None:
        worker.wsgi.engine.live.stop()
        (worker.handle_exit if number == signal.SIGTERM else worker.handle_quit)(number, frame)

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, stop)


def worker_exit(_arbiter: Any, worker: Any) -> None:
    if app := getattr(worker, "wsgi", None):  # it has none if it failed to start, or seen from the arbiter
        app.engine.close()


def _without_query(record: logging.LogRecord) -> bool:
    """Gunicorn quotes a request line that it can't parse, and a callback's holds a signature."""
    record.msg, record.args = _QUERY.sub("?...", record.getMessage()), None
    return True
