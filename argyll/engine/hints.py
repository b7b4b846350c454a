"""Gets word of due rows to a worker. Postgres holds the rows, so any of this may be lost."""

from collections.abc import Callable
from typing import TypeAlias

from argyll.engine.send_buffer import SendBuffer
from argyll.model.flows.due import Hint

Publish: TypeAlias = Callable[[list[Hint]], None]
"""Has a Celery task handle these."""

_PAUSE_SECONDS = 0.01  # so that under load a message carries the hints of many commits


class Hints:
    def __init__(self, publish: Publish) -> None:
        self.keep: Callable[[list[Hint]], None] | None = None  # in a worker, hands hints to its own rounds
        self._buffer = SendBuffer("hints", publish, pause_seconds=_PAUSE_SECONDS, fallback=self._fall_back)

    def send(self, hints: list[Hint], committed_at: int) -> None:
        """A worker shares only new work that could begin at once, and keeps the rest."""
        if not (keep := self.keep):
            self.publish(hints)
            return
        self.publish([hint for hint in hints if hint.needs_worker and hint.at == committed_at])
        keep([hint for hint in hints if not (hint.needs_worker and hint.at == committed_at)])

    def publish(self, hints: list[Hint]) -> None:
        self._buffer.put(hints)

    def close(self) -> None:
        self._buffer.close()

    def _fall_back(self, hints: list[Hint]) -> None:
        if keep := self.keep:
            keep(hints)
