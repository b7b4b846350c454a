"""One way of logging for every process."""

import logging


def set_up(level: str) -> None:
    logging.basicConfig(level=level.upper(), format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    # These tell of every task, which would cost more than the task itself.
    for name in ("celery.app.trace", "celery.worker.strategy", "celery.pool"):
        logging.getLogger(name).setLevel(logging.WARNING)
