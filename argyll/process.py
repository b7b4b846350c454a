"""What every long-running process sets up for itself."""

import gc
import logging
import os
import resource


def set_up_logging(level: str) -> None:
    logging.basicConfig(level=level.upper(), format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    # These tell of every task, which would cost more than the task itself.
    for name in ("celery.app.trace", "celery.worker.strategy", "celery.pool"):
        logging.getLogger(name).setLevel(logging.WARNING)


def ignore_celery_variables() -> None:
    """Celery prefers CELERY_BROKER_URL and its like to our settings, and they are meant for another app."""
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]


def allow_open_files(wanted: int) -> int:
    """Returns how many of those the hard limit allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = min(wanted, hard) if hard >= 0 else wanted
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed


def calm_the_collector() -> None:
    """Call it once everything is imported. By default Python looks for cycles several times in each Flow."""
    gc.freeze()
    gc.set_threshold(20_000)
