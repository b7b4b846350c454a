"""How ordinary code runs on an event loop, where everything else waits while it does.

A strand is a function that runs on the loop in a greenlet. Whenever it waits for Postgres, the loop goes on
with other work. So the store and the use cases are written once, for threads and for loops. A strand must not
wait in any other way, and must hold no thread's lock while it waits: another strand could ask for that lock.

Code that runs `at_once` is stopped at the first thing that may take long, before that has had any effect.
Its caller then does it all again on a thread.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from selectors import EVENT_READ, EVENT_WRITE
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

T = TypeVar("T")

_LONGEST_TURN_SECONDS = 0.01

_THREADS = ThreadPoolExecutor(32, "off-loop")  # not the loop's own, which name look-ups that hang can fill
_is_at_once = ContextVar("is_at_once", default=False)


class TooSlow(Exception):
    """This may take long, so it must be done again with no hurry."""


class NoThread(RuntimeError):
    """No thread could be started, so the function was not called, and never will be."""


@contextmanager
def at_once() -> Iterator[None]:
    """Await nothing within it. Only a strand may wait for Postgres there."""
    token = _is_at_once.set(True)
    try:
        yield
    finally:
        _is_at_once.reset(token)


def is_at_once() -> bool:
    return _is_at_once.get()


def may_take_long() -> None:
    """Whatever blocks its thread, or computes without a small bound, calls this first."""
    if _is_at_once.get():
        raise TooSlow


class Strand(greenlet):  # type: ignore[misc]
    """Only the strand itself calls its methods."""

    loop: asyncio.AbstractEventLoop
    turn_began: float
    others_cpu = 0.0  # the seconds that its thread has spent while it waited

    def wait_for_socket(self, socket: int, events: int, seconds: float) -> int:
        """Returns the event that came, as `selectors` numbers them, or 0 if none came in time."""
        came: asyncio.Future[int] = self.loop.create_future()

        # These must not switch to the strand. While libuv polls or runs timers it points into the thread's
        # stack, which a switch overwrites, and removing a reader or a timer would then corrupt memory.
        def tell(event: int) -> None:
            if not came.done():
                came.set_result(event)

        if events & EVENT_READ:
            self.loop.add_reader(socket, tell, EVENT_READ)
        if events & EVENT_WRITE:
            self.loop.add_writer(socket, tell, EVENT_WRITE)
        timer = self.loop.call_later(seconds, tell, 0)
        event = self.wait_for(came)
        timer.cancel()
        if events & EVENT_READ:
            self.loop.remove_reader(socket)
        if events & EVENT_WRITE:
            self.loop.remove_writer(socket)
        return event

    def wait_for(self, future: asyncio.Future[T]) -> T:
        future.add_done_callback(self.switch)
        self._leave()
        return future.result()

    def give_way(self) -> None:
        self.loop.call_soon(self.switch)
        self._leave()

    def _leave(self) -> Any:
        assert self.parent is not None
        left_at = time.thread_time()
        resumed_with = self.parent.switch()
        self.others_cpu += time.thread_time() - left_at
        self.turn_began = time.monotonic()
        return resumed_with


class Bell:
    """One strand sleeps until it is rung. Only code on the same loop may ring it."""

    def __init__(self) -> None:
        self._rung: asyncio.Future[None] | None = None

    def ring(self) -> None:
        if self._rung and not self._rung.done():
            self._rung.set_result(None)

    def wait(self, seconds: float) -> None:
        current = strand()
        assert current
        self._rung = current.loop.create_future()
        timer = current.loop.call_later(seconds, self.ring)
        current.wait_for(self._rung)
        timer.cancel()


class Places:
    """A few strands of one loop may be within it at a time. The others wait for their turns."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._waiting: deque[asyncio.Future[None]] = deque()

    def __enter__(self) -> None:
        if self._free:
            self._free -= 1
            return
        current = strand()
        assert current
        self._waiting.append(turn := current.loop.create_future())
        current.wait_for(turn)

    def __exit__(self, *_: object) -> None:
        if self._waiting:
            self._waiting.popleft().set_result(None)
        else:
            self._free += 1


def strand() -> Strand | None:
    """The one that is running, if any."""
    current = getcurrent()
    return current if isinstance(current, Strand) else None


def start(function: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
    """Runs the function as a strand of the running loop. Cancelling the future does not stop it."""
    loop = asyncio.get_running_loop()
    future: asyncio.Future[T] = loop.create_future()

    def run() -> None:
        try:
            result = function(*arguments)
            if not future.cancelled():
                future.set_result(result)
        except Exception as error:
            if not future.cancelled():
                future.set_exception(error)

    def begin() -> None:
        new = Strand(run)  # made in a callback, so that its parent is the loop and never another strand
        new.loop, new.turn_began = loop, time.monotonic()
        new.switch()

    loop.call_soon(begin)
    return future


def off_loop(function: Callable[..., T], *arguments: Any, executor: Executor = _THREADS) -> T:
    """Calls the function. A strand has a thread do that, and waits."""
    if not (current := strand()):
        return function(*arguments)
    outcome: Future[T] = Future()

    def call() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(function(*arguments))
            except BaseException as error:
                outcome.set_exception(error)

    try:
        executor.submit(call)
    except RuntimeError as error:
        # The executor has queued the call even so, and a thread could make it after our caller has gone on.
        if outcome.cancel():
            raise NoThread(str(error)) from None
    return current.wait_for(asyncio.wrap_future(outcome, loop=current.loop))


def each(function: Callable[[T], None], items: Iterable[T], strands: int) -> None:
    """Calls the function for each item in turn. While a strand waits over one, others go on with the next."""
    left = iter(items)

    def take_turns() -> None:
        for item in left:
            function(item)
            give_way()

    if not (current := strand()):
        take_turns()
        return
    others: list[asyncio.Future[None]] = []
    joining = current.loop.call_soon(lambda: others.extend(start(take_turns) for _ in range(strands - 1)))
    take_turns()
    joining.cancel()
    for other in others:
        current.wait_for(other)


def sleep(seconds: float) -> None:
    if strand():
        Bell().wait(seconds)
    else:
        time.sleep(seconds)


def give_way(after_seconds: float = _LONGEST_TURN_SECONDS) -> None:
    """Lets the loop do its other work, if this is a strand that has kept it for so long."""
    if (current := strand()) and time.monotonic() - current.turn_began >= after_seconds:
        current.give_way()


def cpu_seconds() -> float:
    """A clock that runs only while this strand, or this thread, computes."""
    return time.thread_time() - (current.others_cpu if (current := strand()) else 0)
