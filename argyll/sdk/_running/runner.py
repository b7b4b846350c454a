"""A runner's side of `POST /engine/work`.

Three coroutines each have at most one request under way, so that none waits for another:

| Coroutine | Its request | Its `room` |
| --- | --- | --- |
| `_take` | Waits for work | All that is free |
| `_report` | Has each result that came during the last; doesn't wait | That, and the room of those results |
| `_beat` | Has the progress, and goes only when no other has gone lately | None |

Work takes up room until its report is answered. So an outage loses no result, and piles none up.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Collection, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from msgspec import Struct

from argyll.model.values.json import JsonObject
from argyll.sdk._actions import Action
from argyll.sdk._client.exchanges import Engine, pauses, typed
from argyll.sdk._client.transports import AiohttpTransport
from argyll.sdk._errors import ArgyllError, EngineError
from argyll.sdk._heartbeats import BEATS_IN_A_HEARTBEAT, PROGRESS_SECONDS
from argyll.sdk._running.functions import Functions, Held, Work, lacking_output
from argyll.sdk._steps import Step

PATH = "/engine/work"

_MOST_AT_ONCE = 500
_MOST_PROGRESSES = 100  # which fit in a body at their largest
_WAIT_MS = 20_000
_TICK_SECONDS = 0.1
_BAD_BODY = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)

_log = logging.getLogger("argyll.sdk")


class _Refused(Struct):
    error: str
    lease: Any = None


class _Answer(Struct):
    work: list[Work]
    stop: list[str]
    refused: list[_Refused]


class Runner:
    """Its state belongs to `loop`. `async def` functions run on `steps_loop`, so they can't delay a beat."""

    def __init__(
        self,
        name: str,
        steps: Mapping[str, Step[..., Any]],
        engine: Engine,
        concurrency: int,
        loop: asyncio.AbstractEventLoop,
        steps_loop: asyncio.AbstractEventLoop,
    ) -> None:
        self._name = name
        self._steps = steps
        self._definitions = {id: each._description() for id, each in steps.items()}
        self._known = {
            (id, action): _sent_names(self._definitions[id], action)
            for id, each in steps.items()
            for action in each._actions
        }
        self._engine = engine
        self._transport = AiohttpTransport()
        self._concurrency = concurrency
        self._loop = loop
        self._functions = Functions(steps_loop, concurrency, self._end)
        self._tasks = asyncio.TaskGroup()
        self._held: dict[str, Held] = {}
        self._ended: deque[Held] = deque()  # the functions' threads add to it
        self._is_waking = False
        self._offered = 0  # the free room that requests under way have offered
        self._beat_at = 0.0
        self._is_cut_off = False
        self._pauses = pauses(longest=1)
        self._has_ended, self._has_held, self._has_freed = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._stopping = asyncio.Event()

    async def run(self) -> None:
        """Until `stop`, and then until all that it holds is reported."""
        async with aclosing(self), self._tasks:
            taking = self._tasks.create_task(self._take())
            others = [self._tasks.create_task(each()) for each in (self._report, self._beat)]
            await self._stopping.wait()
            # To hang up on the request that waits could lose work that is being handed over. One that lists
            # no Steps ends it, but may overtake it, and so is repeated.
            while not taking.done():
                await self._try(self._ask())
                await asyncio.wait([taking], timeout=5 * _TICK_SECONDS)
            while self._held or self._offered:
                await self._wait_for(self._has_freed)
            for each in others:
                each.cancel()

    def stop(self) -> None:
        self._stopping.set()
        self._has_freed.set()

    async def aclose(self) -> None:
        self._functions.close()
        await self._transport.close()

    # The three kinds of request

    async def _take(self) -> None:
        while not self._stopping.is_set():
            if free := self._free():
                wait = min(_WAIT_MS, self._shortest_heartbeat() // BEATS_IN_A_HEARTBEAT)
                await self._try(self._ask(free=free, wait=wait))
            else:
                await self._wait_for(self._has_freed)

    async def _report(self) -> None:
        most = _MOST_AT_ONCE
        while True:
            self._is_waking = False
            if not self._ended:
                await self._wait_for(self._has_ended)
                continue
            batch = [self._ended.popleft() for _ in range(min(most, len(self._ended)))]
            if not (error := await self._try(self._ask(free=self._free(), ended=batch))):
                most = min(2 * most, _MOST_AT_ONCE)
                continue
            # One result that the engine can't read, such as a huge one, must not hold up the others.
            most = max(1, len(batch) // 2)
            if len(batch) == 1 and isinstance(error, EngineError) and error.status in _BAD_BODY:
                self._refused(batch[0], error.message)
            else:
                self._ended.extend(batch)

    async def _beat(self) -> None:
        progress_at = 0.0
        while True:
            if not self._held:
                await self._wait_for(self._has_held)
            await asyncio.sleep(_TICK_SECONDS)
            now, held = time.monotonic(), [*self._held.values()]
            news = {each: value for each in held if (value := each.progress) is not each.sent_progress}
            is_due = any(now - max(self._beat_at, each.since) >= _interval(each.work) for each in held)
            if is_due or (news and now - progress_at >= PROGRESS_SECONDS):
                progress_at = now
                await self._try(self._send_beat(dict([*news.items()][:_MOST_PROGRESSES])))

    async def _send_beat(self, news: Mapping[Held, Any]) -> None:
        # A connection that has died in silence is given up in time for another beat.
        timeout = min(self._engine.timeout, max(1, self._shortest_heartbeat() / 1000 / BEATS_IN_A_HEARTBEAT))
        reports = [{"lease": each.work.lease, "progress": value} for each, value in news.items()]
        try:
            await self._ask(reports=reports, engine=replace(self._engine, timeout=timeout))
        except EngineError as error:
            if not (news and error.status in _BAD_BODY):
                raise
            _log.error("the engine did not take the progress: %s", error)
        for each, value in news.items():
            each.sent_progress = value

    async def _ask(
        self,
        *,
        free: int = 0,
        wait: int = 0,
        ended: Sequence[Held] = (),
        reports: Sequence[JsonObject] = (),
        engine: Engine | None = None,
    ) -> None:
        is_taking = not self._stopping.is_set()
        body = {
            "runner": self._name,
            "steps": [*self._steps] if is_taking else [],
            "room": free + len(ended) if is_taking else 0,
            "holding": [*self._held],
            "wait": wait,
            "reports": [*reports, *(report for each in ended for report in _last_reports(each))],
        }
        sent_at = time.monotonic()
        self._offered += free
        try:
            exchange = (engine or self._engine).ask("POST", PATH, body, held=wait / 1000)
            answer = typed(await self._transport.run(exchange), _Answer)
        finally:
            self._offered -= free
            self._has_freed.set()
        self._beat_at = max(self._beat_at, sent_at)
        refused = {str(each.lease): each.error for each in answer.refused}
        for each in ended:
            if "outputs" in each.ending and each.work.lease in refused:
                self._refused(each, refused.pop(each.work.lease))
            else:
                del self._held[each.work.lease]
        for error in refused.values():
            _log.warning("the engine refused a report: %s", error)
        self._begin(answer.work)
        for lease in answer.stop:
            if (held := self._held.get(lease)) and not held.stopping:
                self._stop(held)

    async def _try(self, request: Awaitable[None]) -> ArgyllError | None:
        """Pauses after an error, and returns it. An outage is logged once."""
        try:
            await request
        except ArgyllError as error:
            if not self._is_cut_off:
                _log.warning("%s; this runner keeps its results, and tries again", error)
            self._is_cut_off = True
            await asyncio.sleep(next(self._pauses))
            return error
        if self._is_cut_off:
            _log.info("the engine answers again")
            self._is_cut_off, self._pauses = False, pauses(longest=1)
        return None

    def _free(self) -> int:
        return min(self._concurrency - len(self._held) - self._offered, _MOST_AT_ONCE)

    def _shortest_heartbeat(self) -> int:
        usual = BEATS_IN_A_HEARTBEAT * _WAIT_MS
        return min((each.work.heartbeat for each in self._held.values()), default=usual)

    async def _wait_for(self, event: asyncio.Event) -> None:
        event.clear()
        await event.wait()

    # The work

    def _begin(self, batch: Sequence[Work]) -> None:
        ready = []
        for work in batch:
            held = self._held[work.lease] = Held(work)
            self._has_held.set()
            if self._stopping.is_set():
                self._end(held, {"release": "the runner is stopping"})
            elif (known := self._known.get((work.step_id, work.action))) is None:
                self._end(held, {"release": f"the runner has no function to {work.action} {work.step_id!r}"})
            elif lack := lacking_output(action := self._action(work), work.types):
                self._end(held, {"release": f"{action.function.__name__} is of another version: {lack}"})
            elif unknown := work.inputs.keys() - known:
                self._tasks.create_task(self._begin_unless_outdated(held, unknown))
            else:
                ready.append((held, action))
        self._functions.begin(ready)

    async def _begin_unless_outdated(self, held: Held, unknown: Collection[str]) -> None:
        """An input that the function has dropped is left out. One that it has yet to get must not be.

        It would charge in the wrong currency, say. Only the registered definition tells which this is.
        """
        work, action = held.work, self._action(held.work)
        try:
            registered = await self._transport.run(
                self._engine.insist("GET", f"/engine/steps/{work.step_id}")
            )
        except ArgyllError as error:
            if not (isinstance(error, EngineError) and error.status == HTTPStatus.NOT_FOUND):
                self._end(held, {"release": f"the runner can't tell whether it is of that version: {error}"})
                return
            registered = {}
        if lacked := _sent_names(registered, work.action) & {*unknown}:
            name = action.function.__name__
            self._end(held, {"release": f"{name} is of another version: it has no parameter {min(lacked)!r}"})
        else:
            self._functions.begin([(held, action)])

    def _action(self, work: Work) -> Action:
        return self._steps[work.step_id]._actions[work.action]

    def _stop(self, held: Held) -> None:
        """Work that changes something is not cut off half done while it still has time."""
        held.stopping = True
        is_pure = self._definitions.get(held.work.step_id, {}).get("handling") in ("pure", "memoized")
        if not held.ending:
            self._functions.cancel(held, 0 if is_pure else held.work.deadline.timestamp() - time.time())

    def _end(self, held: Held, report: JsonObject) -> None:
        """On any thread."""
        held.ending = report
        self._ended.append(held)
        if not self._is_waking:  # one wake-up serves all that end before it is acted on
            self._is_waking = True
            self._loop.call_soon_threadsafe(self._has_ended.set)

    def _refused(self, held: Held, error: str) -> None:
        """The work was done, so its attempt ends in doubt, and not as a failure that undoes nothing."""
        work = held.work
        _log.error("the result of %s was not taken in flow %r: %s", work.step_id, work.flow_id, error)
        if "outputs" in held.ending or held.progress is not None:
            held.progress = held.sent_progress = None
            self._end(held, {"retry": f"the engine did not take the result: {error}"})
        else:
            del self._held[work.lease]
            self._has_freed.set()


def _interval(work: Work) -> float:
    return work.heartbeat / 1000 / BEATS_IN_A_HEARTBEAT


def _last_reports(held: Held) -> list[JsonObject]:
    """The next attempt must get the very last progress."""
    reports = [{"lease": held.work.lease} | held.ending]
    if "retry" in held.ending and held.progress is not held.sent_progress:
        reports.insert(0, {"lease": held.work.lease, "progress": held.progress})
    return reports


def _sent_names(definition: JsonObject, action: str) -> set[str]:
    """The invocation names of the values that the action is sent."""
    return {
        each.get(each["role"], {}).get("mapping", {}).get("name", name)
        for name, each in definition.get("attributes", {}).items()
        if (each.get("compensated") if action == "compensate" else each["role"] != "output")
    }
