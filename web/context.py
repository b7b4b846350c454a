"""What one web process's views share."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Semaphore

from flask import Flask, current_app

from argyll.engine.engine import Engine
from web.waiters import Waiters


class Seats:
    """A bound on how many threads may be doing one slow thing."""

    def __init__(self, count: int) -> None:
        self._free = Semaphore(count)

    @contextmanager
    def take(self) -> Iterator[bool]:
        """Says at once whether one was free."""
        taken = self._free.acquire(blocking=False)
        try:
            yield taken
        finally:
            if taken:
                self._free.release()


class Context:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.limits = engine.settings.policy.limits
        share = engine.settings.web_threads * 2 // 5  # two such shares leave a fifth for other requests
        self.waiters = Waiters(share)
        self.sockets = Seats(share)


def context_of(app: Flask) -> Context:
    found: Context = app.extensions["argyll"]
    return found


def context() -> Context:
    return context_of(current_app)


def engine() -> Engine:
    return context().engine
