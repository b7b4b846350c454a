"""Logs, as lines of text or of JSON. What a record has in `extra` becomes a field of the JSON."""

import logging

from pythonjsonlogger.json import JsonFormatter

from argyll.settings import Settings


def set_up(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(formatter(settings))
    logging.basicConfig(level=settings.log_level.upper(), handlers=[handler])
    logging.captureWarnings(True)
    # These tell of every task, which would cost more than the task itself.
    for name in ("celery.app.trace", "celery.worker.strategy", "celery.pool"):
        logging.getLogger(name).setLevel(logging.WARNING)
    logging.getLogger("opentelemetry.trace.span").setLevel(logging.ERROR)  # it quotes a malformed tracestate


def formatter(settings: Settings) -> logging.Formatter:
    if settings.log_format == "text":
        return logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s")
    names = {"levelname": "level", "name": "logger"}
    return JsonFormatter(["levelname", "name", "message"], rename_fields=names, timestamp="time")
