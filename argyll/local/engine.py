"""The engine's processes, web, worker and beat, and their command lines as the Procfile has them."""

import shlex
import sys
from collections.abc import Mapping
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import argyll
from argyll.local.process import LOOPBACK, Process

ROOT = Path(argyll.__file__).parents[1]
"""The folder that holds our own web, workers and celeryconfig."""

COMMANDS = {
    "web": "gunicorn --config python:web.gunicorn_config 'web:create_app()'",
    "worker": "celery --quiet --app workers worker --without-gossip --without-mingle --without-heartbeat",
    "beat": "celery --quiet --app workers beat",
}


def command(kind: str) -> list[str]:
    """Runs on this interpreter, whose scripts need not be on the PATH."""
    return [sys.executable, "-m", *shlex.split(COMMANDS[kind])]


def loopback_settings(port: int) -> dict[str, str]:
    return {"API_HOST": LOOPBACK, "PORT": str(port), "WEBHOOK_BASE_URL": f"http://{LOOPBACK}:{port}"}


class EngineProcess(Process):
    def __init__(self, kind: str, environ: Mapping[str, str], folder: Path, log: Path) -> None:
        """The folder stays empty: gunicorn and Celery would import a web.py or workers.py from it."""
        super().__init__(kind, log)
        self.environ = dict(environ)
        self._folder = folder

    def start(self) -> None:
        self._folder.mkdir(exist_ok=True)
        self._spawn(command(self.name), cwd=self._folder, env={**self.environ, "PYTHONUNBUFFERED": "1"})


def is_healthy(port: int) -> bool:
    try:
        with closing(HTTPConnection(LOOPBACK, port, timeout=5)) as connection:
            connection.request("GET", "/health")
            with connection.getresponse() as response:
                return response.status == HTTPStatus.OK
    except (OSError, HTTPException):
        return False
