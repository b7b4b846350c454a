"""The threads on which a worker fires Triggers. They exist only while firings are due."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

from argyll.engine.use_cases import UseCases
from argyll.model.errors import Unavailable

log = logging.getLogger(__name__)

_TRIGGERS_AT_ONCE = 4
_FIRINGS_AT_ONCE = 12  # for each of them. Their starts share commits

_Owing: TypeAlias = tuple[UseCases, str]  # a Trigger's namespace and its id


class Firers:
    """Triggers that owe firings take turns. Each is on one thread at most, so none can hold up the rest."""

    def __init__(self, is_stopping: Callable[[], bool]) -> None:
        self._is_stopping = is_stopping
        self._lock = threading.Lock()
        self._queue: deque[_Owing] = deque()
        self._in_hand: set[_Owing] = set()  # queued, or having their turn
        self._threads = 0

    def look(self, engine: UseCases) -> None:
        """Finds the Triggers that owe firings, and returns without waiting for them."""
        for id in engine.store.triggers.owing():
            owing = engine, id
            with self._lock:
                if owing in self._in_hand:
                    continue
                self._in_hand.add(owing)
                self._queue.append(owing)
                if self._threads < _TRIGGERS_AT_ONCE:
                    self._threads += 1
                    threading.Thread(target=self._give_turns, name="trigger", daemon=True).start()

    def _give_turns(self) -> None:
        with ThreadPoolExecutor(_FIRINGS_AT_ONCE, "firing") as pool:
            while owing := self._next():
                (engine, id), has_more = owing, False
                try:
                    has_more = engine.triggers.take_turn(id, pool.map)
                except Unavailable as error:
                    log.debug("trigger %s must wait: %s", id, error)
                except Exception:
                    log.exception("trigger %s could not fire, and will be tried again", id)
                with self._lock:
                    if has_more:
                        self._queue.append(owing)
                    else:
                        self._in_hand.remove(owing)

    def _next(self) -> _Owing | None:
        with self._lock:
            if self._queue and not self._is_stopping():
                return self._queue.popleft()
            self._threads -= 1
            return None
