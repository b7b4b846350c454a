"""The few threads that do what is too slow for a round."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Executor
from typing import Generic, TypeVar

T = TypeVar("T")

_THREADS_FOR_A_LINE = 2
_THREADS_FOR_A_FAMILY = 3
_LARGEST_BATCH = 64


class Helpers(Generic[T]):
    """Items that are slow for the same reason stand in one line, so that no reason takes every thread.

    Lines that may all be slow together, such as those of one Feed's keys, share the threads of a family.
    """

    def __init__(self, executor: Executor, process: Callable[[list[T]], None]) -> None:
        self._executor = executor
        self._process = process
        self._lock = threading.Lock()
        self._families: dict[Hashable, dict[Hashable, list[T]]] = {}
        self._family_threads: Counter[Hashable] = Counter()
        self._line_threads: Counter[Hashable] = Counter()

    def put(self, line: Hashable, items: Sequence[T], family: Hashable = None) -> None:
        family = family or line
        with self._lock:
            self._families.setdefault(family, {}).setdefault(line, []).extend(items)
            if self._family_threads[family] == _THREADS_FOR_A_FAMILY:
                return
            self._family_threads[family] += 1
        self._executor.submit(self._serve, family)

    def _serve(self, family: Hashable) -> None:
        """Takes one batch, and then lets the other lines go first."""
        with self._lock:
            lines = self._families.get(family, {})
            free = [each for each in lines if self._line_threads[each] < _THREADS_FOR_A_LINE]
            if not free:  # any line that is left has threads, which will come back for it
                self._family_threads -= Counter([family])
                return
            waiting = lines.pop(line := free[0])
            if rest := waiting[_LARGEST_BATCH:]:
                lines[line] = rest
            if not lines:
                del self._families[family]
            self._line_threads[line] += 1
        try:
            self._process(waiting[:_LARGEST_BATCH])
        finally:
            with self._lock:
                self._line_threads -= Counter([line])
            self._executor.submit(self._serve, family)
