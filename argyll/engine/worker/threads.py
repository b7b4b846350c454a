"""Shares a worker's threads between Steps, so that a service which hangs cannot take them all."""

import threading
from collections import Counter

_FEW = 2


class ThreadShares:
    """The last twentieth of the threads is kept for Steps that have few calls under way."""

    def __init__(self, threads: int) -> None:
        self._open_to_all = threads - max(threads // 20, min(threads // 2, _FEW))
        self._lock = threading.RLock()
        self._step_of: dict[int, str] = {}  # by thread
        self._calls: Counter[str] = Counter()

    def take(self, step_id: str) -> bool:
        """Counts this thread as calling the Step, if it may. It keeps its share from one call to the next."""
        with self._lock:
            self.give_up()
            if not self.room(step_id):
                return False
            self._step_of[threading.get_ident()] = step_id
            self._calls[step_id] += 1
            return True

    def give_up(self) -> None:
        with self._lock:
            if (step_id := self._step_of.pop(threading.get_ident(), None)) is not None:
                self._calls[step_id] -= 1
                if not self._calls[step_id]:
                    del self._calls[step_id]

    def room(self, step_id: str) -> int:
        return max(self._open_to_all - len(self._step_of), _FEW - self._calls[step_id], 0)
