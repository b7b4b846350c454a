"""How gunicorn runs the app. A bad setting stops it here, with one line, before any process is started."""

from typing import Any

from gunicorn.glogging import Logger

from argyll import logs
from argyll.settings import load
from web.access import insist_on_tokens

_settings = load()
insist_on_tokens(_settings)

_host = _settings.api_host.strip("[]")
bind = f"[{_host}]:{_settings.port}" if ":" in _host else f"{_host}:{_settings.port}"

worker_class = "web.gunicorn_worker.Worker"
workers = _settings.web_processes
worker_connections = _settings.web_connections
keepalive = 620  # so that a load balancer closes first: Heroku's keeps a connection 90 s, Google's 600
graceful_timeout = 25  # platforms allow 30 seconds after SIGTERM
control_socket_disable = True
loglevel = _settings.log_level


class _Logger(Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        for handler in (*self.error_log.handlers, *self.access_log.handlers):
            handler.setFormatter(logs.formatter(_settings))


logger_class = _Logger


def worker_exit(_arbiter: Any, worker: Any) -> None:
    if app := getattr(worker, "wsgi", None):  # it has none if it failed to start, or seen from the arbiter
        app.engine.process.close()
