"""The few threads that do what is too slow for a round."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Executor
from typing import Generic, TypeVar

T = TypeVar("T")

_THREADS_FOR_A_LINE = 2
_LARGEST_BATCH = 64


class Helpers(Generic[T]):
    """Items that are slow for the same reason stand in one line, so that no reason takes every thread."""

    def __init__(self, executor: Executor, process: Callable[[list[T]], None]) -> None:
        self._executor = executor
        self._process = process
        self._lock = threading.Lock()
        self._lines: dict[Hashable, list[T]] = {}
        self._threads: Counter[Hashable] = Counter()

    def put(self, line: Hashable, items: Sequence[T]) -> None:
        with self._lock:
            self._lines.setdefault(line, []).extend(items)
            if self._threads[line] == _THREADS_FOR_A_LINE:
                return
            self._threads[line] += 1
        self._executor.submit(self._serve, line)

    def _serve(self, line: Hashable) -> None:
        """Takes one batch, and then lets the other lines go first."""
        with self._lock:
            waiting = self._lines.pop(line, [])
            if not waiting:
                self._threads -= Counter([line])
                return
            if rest := waiting[_LARGEST_BATCH:]:
                self._lines[line] = rest
        try:
            self._process(waiting[:_LARGEST_BATCH])
        finally:
            self._executor.submit(self._serve, line)
