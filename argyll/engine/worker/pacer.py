"""The thread that offers a worker the work whose turn at a Connection has come."""

import logging
import threading
import time
from collections.abc import Callable

from argyll.engine.connections.gate import ConnectionGate
from argyll.model.errors import Unavailable
from argyll.model.flows.due import Hint

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.002  # so that one look answers many commits
_AFTER_ERROR_SECONDS = 0.5


class Pacer:
    """It sleeps while no Connection has a line or a grant."""

    def __init__(
        self, gate: ConnectionGate, clock: Callable[[], int], take: Callable[[list[Hint]], None]
    ) -> None:
        self._gate = gate
        self._clock = clock
        self._take = take
        self._stopping = False
        threading.Thread(target=self._run, name="pacer", daemon=True).start()

    def stop(self) -> None:
        """Safe in a signal handler. A worker that stops must take no more of a rate."""
        self._stopping = True

    def _run(self) -> None:
        while True:
            next_at = self._gate.next_at(now := self._clock())
            self._gate.changed.wait(None if next_at is None else max(next_at - now, 0) / 1000)
            self._gate.changed.clear()
            if self._stopping:
                return
            try:
                self._take(self._gate.tend())
                time.sleep(_PAUSE_SECONDS)
            except Exception as error:
                if not isinstance(error, Unavailable):
                    log.exception("the pacer raised")
                time.sleep(_AFTER_ERROR_SECONDS)
