"""How committing threads take turns: a lock for each Flow, and group commit."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

T = TypeVar("T")

K = TypeVar("K", bound=Hashable)

_LARGEST = 32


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


class Ticket(Generic[T]):
    def __init__(self, item: T) -> None:
        self.item = item
        self.done = False
        self.error: Exception | None = None
        self.gate = threading.Lock()
        self.gate.acquire()

    def finish(self, error: Exception | None = None) -> None:
        self.done, self.error = True, error


class Batches(Generic[K, T]):
    """While one thread writes, others queue, and the next of them writes for them all.

    `process` finishes at least one of a batch's tickets. The others go into the next batch.

    Nobody ever waits for a batch to fill, so a lone writer pays nothing for this.
    """

    def __init__(self, process: Callable[[K, list[Ticket[T]]], None]) -> None:
        self._process = process
        self._lock = threading.Lock()
        self._queues: dict[K, list[Ticket[T]]] = {}  # the first of each queue leads

    def submit(self, queue: K, ticket: Ticket[T]) -> None:
        """Returns once the ticket is done."""
        with self._lock:
            waiting = self._queues.setdefault(queue, [])
            waiting.append(ticket)
            if len(waiting) == 1:
                ticket.gate.release()
        while ticket.gate.acquire() and not ticket.done:
            self._lead(queue, waiting)

    def _lead(self, queue: K, waiting: list[Ticket[T]]) -> None:
        batch = waiting[:_LARGEST]
        try:
            self._process(queue, batch)
        except Exception as error:
            for ticket in batch:
                if not ticket.done:
                    ticket.finish(error)
        with self._lock:
            waiting[: len(batch)] = [ticket for ticket in batch if not ticket.done]
            if waiting:
                waiting[0].gate.release()
            else:
                del self._queues[queue]
        for ticket in batch:
            if ticket.done:
                ticket.gate.release()
