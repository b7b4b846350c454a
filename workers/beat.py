"""Beat's scheduler. It keeps no file, and two of them do no harm."""

import logging
from typing import Any

from celery.beat import Scheduler

log = logging.getLogger(__name__)


class Ticker(Scheduler):  # type: ignore[misc]
    """Sends each entry as a control command, which reaches every worker however busy its pool is."""

    def setup_schedule(self) -> None:
        self.merge_inplace(self.app.conf.beat_schedule)

    @property
    def producer(self) -> None:
        """Celery's own would wait for the broker and then give up, which ends the process."""

    def apply_entry(self, entry: Any, producer: object = None) -> None:
        try:
            self.app.control.broadcast(entry.task)
        except Exception as error:
            log.warning(
                "Redis takes no tick, so workers keep their own time: %s: %s", type(error).__name__, error
            )
