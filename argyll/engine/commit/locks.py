"""One lock for each key, kept only while some thread is interested in it."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

T = TypeVar("T")


class KeyedLock(Generic[T]):
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.kept: T | None = None  # for the next holder of the lock
        self.interested = 0


class KeyedLocks(Generic[T]):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._locks: dict[Hashable, KeyedLock[T]] = {}

    @contextmanager
    def interest(self, key: Hashable) -> Iterator[KeyedLock[T]]:
        with self._lock:
            entry = self._locks.get(key) or self._locks.setdefault(key, KeyedLock())
            entry.interested += 1
        try:
            yield entry
        finally:
            with self._lock:
                entry.interested -= 1
                if not entry.interested:
                    del self._locks[key]
