"""One lock for each key, kept only while some thread is interested in it."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

T = TypeVar("T")


class Turn(Generic[T]):
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.kept: T | None = None  # for the next holder of the lock
        self.interested = 0


class Turns(Generic[T]):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._turns: dict[Hashable, Turn[T]] = {}

    @contextmanager
    def interest(self, key: Hashable) -> Iterator[Turn[T]]:
        with self._lock:
            turn = self._turns.get(key) or self._turns.setdefault(key, Turn())
            turn.interested += 1
        try:
            yield turn
        finally:
            with self._lock:
                turn.interested -= 1
                if not turn.interested:
                    del self._turns[key]
