"""Statements that the loop sends by itself. What is asked during one of them goes into the next."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

from argyll import loops
from argyll.model.errors import Outage

T = TypeVar("T")
R = TypeVar("R")

_LARGEST = 128
_GATHERING_TURNS = 7


class Batches(Generic[T, R]):
    """`process` runs as a strand. All who are in a batch get its one result, or its exception.

    While `more_are_near`, a batch gives them a few turns of the loop to join it.
    """

    def __init__(self, process: Callable[[list[T]], R], more_are_near: Callable[[], bool] = bool) -> None:
        self._more_are_near = more_are_near
        self._process = process
        self._waiting: list[tuple[T, asyncio.Future[R]]] = []
        self._is_busy = False

    def add(self, item: T) -> asyncio.Future[R]:
        result: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        if not self._is_busy:
            self._is_busy = True
            loops.start(self._process_all)
        return result

    def _process_all(self) -> None:
        while self._waiting:
            for _ in range(_GATHERING_TURNS):  # or each turn's few starts would cost a commit
                if self._more_are_near():
                    loops.give_way(after_seconds=0)
            batch, self._waiting = self._waiting[:_LARGEST], self._waiting[_LARGEST:]
            try:
                result = self._process([item for item, _ in batch])
            except Exception as error:
                if isinstance(error, Outage):  # or each later batch would wait for Postgres in turn
                    batch, self._waiting = batch + self._waiting, []
                for _, future in batch:
                    if not future.cancelled():
                        future.set_exception(error)
            else:
                for _, future in batch:
                    if not future.cancelled():
                        future.set_result(result)
        self._is_busy = False
