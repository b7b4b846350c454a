"""The command lines of the engine's processes, as the Procfile has them."""

import shlex
import sys
from pathlib import Path

import argyll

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
