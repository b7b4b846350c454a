"""What requests compete for: the loop's turns, a few threads, the interpreter, and memory for bodies."""

import asyncio
import gc
import time
from collections import OrderedDict, deque
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from contextvars import copy_context
from typing import Any, NoReturn, TypeVar

from msgspec.structs import replace

from argyll.api.request import SMALL_BYTES, Lane
from argyll.engine.commit.batches import KeyedLocks
from argyll.model.definitions.scripts import ScriptError, Site
from argyll.model.errors import Outage, Unavailable
from argyll.model.limits import MIB, Limits
from argyll.model.values.json import Json, JsonObject, Missing
from argyll.scripts import Scripts

T = TypeVar("T")

THREADS = {Lane.START: 16, Lane.REPORT: 16, Lane.OTHER: 16, Lane.FOLLOW: 4, Lane.HEALTH: 2}
BEHIND_SECONDS = 2  # once a start has waited this long, those that come after it are refused
_REFUSAL_SECONDS = 1
_STARTS_IN_A_TURN = 2
_STARTS_AFTER_A_HOLD = 4
_HELD_SECONDS = 0.01
_LONGEST_WAIT_SECONDS = 20  # platforms' routers cut a silent request at 30
_LARGE_AT_A_TIME = 2  # parsed JSON can take 25 times the memory of its text
_BUDGET_BYTES = 64 * MIB
_SLOW_BODY_SECONDS = 5
_COLLECT_BYTES = MIB
_TAKEN_FOR_ONE_REFUSED = 8  # bytes
_QUICK_SCRIPT_MS = 5


class Busy(Unavailable):
    def __init__(self, lacking: str = "requests") -> None:
        super().__init__(f"this process has too many {lacking} under way; try again")


async def refuse_start() -> NoReturn:
    """After a pause, or clients that ask again at once would keep the loop busy with refusing them."""
    await asyncio.sleep(_REFUSAL_SECONDS)
    raise Busy("starts")


class _Passage:
    def __init__(self) -> None:
        self.waiting: deque[tuple[float, asyncio.Future[None]]] = deque()
        self.room = _STARTS_IN_A_TURN

    def open_for(self, room: int) -> bool:
        """Returns whether any were waiting."""
        self.room = room
        while self.room and self.waiting:
            if not (place := self.waiting.popleft()[1]).cancelled():
                place.set_result(None)
                self.room -= 1
        return self.room < room


class Precedence:
    """Begins and answers a few starts in each turn of the loop, so that no request waits behind many.

    A report runs on a thread, which a busy loop keeps from the interpreter after each of its queries. So
    while one is under way, the next few starts are held until it ends, though only for a moment.
    """

    def __init__(self) -> None:
        self._in, self._out = _Passage(), _Passage()
        self._reports = 0
        self._is_turn_coming = False
        self._hold: asyncio.TimerHandle | None = None

    def is_letting_in(self) -> bool:
        return self._in.room < _STARTS_IN_A_TURN and not self._hold

    async def let_start_in(self) -> None:
        if self._in.waiting and time.monotonic() - self._in.waiting[0][0] > BEHIND_SECONDS:
            await refuse_start()
        await self._pass(self._in)

    async def let_answer_out(self) -> None:
        await self._pass(self._out)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        self._reports += 1
        try:
            yield
        finally:
            self._reports -= 1
            if self._hold and not self._reports:
                self._hold.cancel()
                self._hold, self._is_turn_coming = None, False
                self._ask_for_turn()

    def _ask_for_turn(self) -> None:
        if not self._is_turn_coming:
            self._is_turn_coming = True
            asyncio.get_running_loop().call_soon(self._hold_or_turn)

    def _hold_or_turn(self) -> None:
        if self._reports:
            self._hold = asyncio.get_running_loop().call_later(
                _HELD_SECONDS, self._turn, _STARTS_AFTER_A_HOLD
            )
        else:
            self._turn(_STARTS_IN_A_TURN)

    def _turn(self, room: int) -> None:
        self._hold, self._is_turn_coming = None, False
        if self._in.open_for(room) | self._out.open_for(room):
            self._ask_for_turn()

    async def _pass(self, passage: _Passage) -> None:
        if passage.room:
            passage.room -= 1
            self._ask_for_turn()
        else:
            passage.waiting.append((time.monotonic(), place := asyncio.get_running_loop().create_future()))
            await place


class _Queue:
    def __init__(self, places: int) -> None:
        self.places = asyncio.Semaphore(places)
        self.waiting_since: OrderedDict[object, float] = OrderedDict()
        self.users = 0


class Threads:
    """One lane's threads. Requests wait for them on the loop, in the order in which they came."""

    def __init__(self, lane: Lane) -> None:
        self._count = THREADS[lane]
        self._refuses_early = lane is Lane.START
        self._pool = ThreadPoolExecutor(self._count, lane.name.lower())
        self._queues: dict[Hashable, _Queue] = {}
        self._next_reads: dict[Hashable, asyncio.Task[Any]] = {}
        self._outage, self._outage_at = "", 0.0

    async def run(self, work: Callable[[], T], kind: Hashable = None) -> T:
        """Work of one kind may all be slow for one reason, so it gets at most half of the threads."""
        came = time.monotonic()
        of_its_kind = nullcontext() if kind is None else self._turn(("kind", kind), self._count // 2)
        async with of_its_kind, self._turn("threads", self._count):
            if self._outage_at > came:  # or all who have queued would wait for Postgres, a few at a time
                raise Outage(self._outage)
            try:
                return await asyncio.get_running_loop().run_in_executor(self._pool, copy_context().run, work)
            except Outage as outage:
                self._outage, self._outage_at = str(outage), time.monotonic()
                raise

    async def read_once(self, key: Hashable, read: Callable[[], T]) -> T:
        """Callers with one key share a read. None joins one that has begun, which may be too old for it."""

        async def in_turn() -> T:
            try:
                async with self._turn(("read", key), 1):
                    del self._next_reads[key]
                    return await self.run(read)
            finally:
                if self._next_reads.get(key) is asyncio.current_task():  # it never had its turn
                    del self._next_reads[key]

        if key not in self._next_reads:
            self._next_reads[key] = asyncio.create_task(in_turn())
        result: T = await asyncio.shield(self._next_reads[key])
        return result

    def turn_for_large_body(self) -> AbstractAsyncContextManager[None]:
        return self._turn("large", _LARGE_AT_A_TIME)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    @asynccontextmanager
    async def _turn(self, name: Hashable, places: int) -> AsyncIterator[None]:
        queue = self._queues.get(name) or self._queues.setdefault(name, _Queue(places))
        queue.users += 1
        try:
            await (self._wait_in(queue) if queue.places.locked() else queue.places.acquire())
            try:
                yield
            finally:
                queue.places.release()
        finally:
            queue.users -= 1
            if not queue.users:
                del self._queues[name]

    async def _wait_in(self, queue: _Queue) -> None:
        now, ticket = time.monotonic(), object()
        if self._refuses_early and now - next(iter(queue.waiting_since.values()), now) > BEHIND_SECONDS:
            await refuse_start()
        queue.waiting_since[ticket] = now
        try:
            async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
                await queue.places.acquire()
        except TimeoutError:
            raise Busy from None
        finally:
            del queue.waiting_since[ticket]


class Budget:
    """The bytes of the bodies in flight. They count as they arrive, so a client can't merely claim them."""

    def __init__(self, limits: Limits) -> None:
        self.arriving: dict[Callable[[], None], float] = {}  # how to cut each body off, and when it began
        self._most = max(_BUDGET_BYTES, 4 * limits.body_bytes)
        self._taken = 0
        self._refused = 0

    def take(self, more: int, in_all: int, lane: Lane) -> None:
        """A small body is never refused. The last quarter is kept for requests that end work."""
        most = self._most if lane is Lane.REPORT else self._most * 3 // 4
        if in_all > SMALL_BYTES and self._taken + more > most:
            too_early = time.monotonic() - _SLOW_BODY_SECONDS
            for cut_off in [each for each, began in self.arriving.items() if began < too_early]:
                cut_off()
            raise Busy("large bodies")
        self._taken += more

    def give_back(self, size: int, was_refused: bool) -> None:
        """A refusal and the frames that hold its body refer to each other, so only a collection frees it."""
        self._taken -= size
        if was_refused or size > _COLLECT_BYTES:
            # A collection pauses the loop, so a body that was taken counts for less. It does count, since a
            # batch that is answered with 200 may have refusals.
            self._refused += size if was_refused else size // _TAKEN_FOR_ONE_REFUSED
            if self._refused > _COLLECT_BYTES:
                self._refused = 0
                asyncio.get_running_loop().call_soon(gc.collect)


class ContainedScripts(Scripts):
    """A script that proves slow runs on one thread at a time. Many would starve the loop."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._quick = Scripts(replace(limits, script_ms=min(_QUICK_SCRIPT_MS, limits.script_ms)))
        self._slow: KeyedLocks[None] = KeyedLocks()

    def evaluate(self, site: Site, values: JsonObject) -> Json | Missing:
        if site.script.language == "lua":  # which runs in other processes
            return super().evaluate(site, values)
        began = time.thread_time()
        try:
            return self._quick.evaluate(site, values)
        except ScriptError:
            if time.thread_time() - began < min(_QUICK_SCRIPT_MS, self._limits.script_ms) / 1000:
                raise
        with self._slow.interest(site) as entry, entry.lock:
            return super().evaluate(site, values)
