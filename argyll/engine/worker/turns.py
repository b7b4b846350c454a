"""The threads on which a worker fires Triggers and carries batches on. They exist only while work is due."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import ClassVar, TypeAlias

from argyll.engine.batches import Remembered
from argyll.engine.use_cases import UseCases
from argyll.model.errors import Unavailable

log = logging.getLogger(__name__)

_FIRINGS_AT_ONCE = 12  # for each Trigger. Their starts share commits
_NEAR_MS = 1500  # more than the time between two looks

_Owing: TypeAlias = tuple[UseCases, str]  # a Trigger's or a batch's namespace, and its id


class _Turns(ABC):
    """Those that owe work take turns. Each is on one thread at most, so none can hold up the rest."""

    _kind: ClassVar[str]
    _most_threads: ClassVar[int]

    def __init__(self, is_stopping: Callable[[], bool]) -> None:
        self._is_stopping = is_stopping
        self._lock = threading.Lock()
        self._queue: deque[_Owing] = deque()
        self._in_hand: set[_Owing] = set()  # queued, or having their turn
        self._threads = 0

    @abstractmethod
    def _owing(self, engine: UseCases) -> Iterable[str]: ...

    @abstractmethod
    def _take_turn(self, engine: UseCases, id: str, pool: Executor) -> bool:
        """Whether it has more to do."""

    def look(self, engine: UseCases) -> None:
        """Finds those that owe work, and returns without waiting for them."""
        for id in self._owing(engine):
            owing = engine, id
            with self._lock:
                if owing in self._in_hand:
                    continue
                self._in_hand.add(owing)
                self._queue.append(owing)
                if self._threads < self._most_threads:
                    self._threads += 1
                    threading.Thread(target=self._give_turns, name=self._kind, daemon=True).start()

    def _give_turns(self) -> None:
        with ThreadPoolExecutor(_FIRINGS_AT_ONCE, "firing") as pool:
            while owing := self._next():
                (engine, id), has_more = owing, False
                try:
                    has_more = self._take_turn(engine, id, pool)
                except Unavailable as error:
                    log.debug("%s %s must wait: %s", self._kind, id, error)
                except Exception:
                    log.exception("%s %s raised, and will be tried again", self._kind, id)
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


class Firers(_Turns):
    _kind, _most_threads = "trigger", 4

    def _owing(self, engine: UseCases) -> Iterable[str]:
        return engine.store.triggers.owing()

    def _take_turn(self, engine: UseCases, id: str, pool: Executor) -> bool:
        return engine.triggers.take_turn(id, pool.map)


class BatchTurns(_Turns):
    """A turn is one Flow, and the pause that the batch's rate asks for after it."""

    _kind, _most_threads = "batch", 8

    def __init__(self, is_stopping: Callable[[], bool]) -> None:
        super().__init__(is_stopping)
        self._remembered: dict[_Owing, Remembered] = {}  # only of those that have more to do

    def _owing(self, engine: UseCases) -> Iterable[str]:
        near = engine.store.now() + _NEAR_MS
        return [id for id, due_at in engine.store.batches.due().items() if due_at <= near]

    def _take_turn(self, engine: UseCases, id: str, pool: Executor) -> bool:
        kept = self._remembered.pop((engine, id), Remembered())
        due_at = engine.batches.take_turn(id, kept)
        if due_at is None or (pause := due_at - engine.store.now()) > _NEAR_MS:
            return False
        self._remembered[engine, id] = kept
        time.sleep(max(pause, 0) / 1000)
        return True
