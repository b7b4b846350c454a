"""Calls a runner's functions: a plain one on a thread, and an `async def` on the loop that it is given."""

import asyncio
import inspect
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from datetime import datetime
from functools import partial
from types import ModuleType
from typing import Any, Literal

from msgspec import Struct, field

from argyll.model.values.json import Json, JsonObject
from argyll.sdk._actions import Action, Outputs, awaited
from argyll.sdk._calls import Call, is_rolled_back, log_failure, report_of, under_trace, with_heartbeat
from argyll.sdk._errors import MissingInput, UnfitInput
from argyll.sdk._heartbeats import Heartbeat

_MOST_ERROR_CHARACTERS = 10_000


class Types(Struct):
    """Of a Step, as a Flow was planned with it."""

    inputs: dict[str, str] = {}
    outputs: dict[str, str] = {}


class Work(Struct):
    """One attempt, as the engine hands it over."""

    lease: str
    flow_id: str
    step_id: str
    action: Literal["invoke", "compensate"]
    token: str
    idempotency_key: str
    attempt: int
    inputs: JsonObject
    deadline: datetime
    heartbeat: int
    in_doubt: bool = False
    progress: Any = None
    traceparent: str | None = None
    types: Types = field(default_factory=Types)


class Held(Heartbeat):
    """Work from when it is handed over until the engine has taken its report."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self.since = time.monotonic()
        self.progress: Json = None
        self.sent_progress: Json = None
        self.ending: JsonObject = {}  # its last report, without the lease
        self.task: asyncio.Task[None] | None = None
        self.call = Call(
            work.token,
            work.flow_id,
            work.step_id,
            idempotency_key=work.idempotency_key,
            in_doubt=work.in_doubt,
            attempt=work.attempt,
            last_progress=work.progress,
        )
        with_heartbeat(self.call, self)

    def report(self, progress: Json) -> None:
        if progress is not None:
            self.progress = progress


class Functions:
    """`ended` is called once for each that is begun, on any thread, with its report."""

    def __init__(
        self, loop: asyncio.AbstractEventLoop, threads: int, ended: Callable[[Held, JsonObject], None]
    ) -> None:
        self._loop = loop
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="argyll")
        self._ended = ended
        self._django = _django_in_use()

    def begin(self, batch: Sequence[tuple[Held, Action]]) -> None:
        on_loop = []
        for held, action in batch:
            if inspect.iscoroutinefunction(action.function):
                on_loop.append((held, action))
            else:
                self._threads.submit(Context().run, self._run, held, action)
        if on_loop:
            self._loop.call_soon_threadsafe(self._start_tasks, on_loop)

    def cancel(self, held: Held, after: float) -> None:
        """Only an `async def` can be."""
        self._loop.call_soon_threadsafe(
            self._loop.call_later, after, lambda: held.task and held.task.cancel()
        )

    def close(self) -> None:
        self._threads.shutdown(wait=False)

    def _run(self, held: Held, action: Action) -> None:
        work = partial(action.begin, held.work.inputs, held.call)
        try:
            with under_trace(_trace_headers(held)):
                outputs = self._django.run_like_a_request(action, work) if self._django else work()
        except BaseException as error:
            self._failed(held, action, error)
            return
        if inspect.isawaitable(outputs):  # a decorator has hidden that it is an `async def`
            self._loop.call_soon_threadsafe(self._start_task, held, action, outputs)
        else:
            self._ended(held, {"outputs": outputs})

    def _start_tasks(self, batch: Sequence[tuple[Held, Action]]) -> None:
        for held, action in batch:
            self._start_task(held, action)

    def _start_task(self, held: Held, action: Action, begun: Awaitable[Outputs] | None = None) -> None:
        def report_if_cancelled(task: asyncio.Task[None]) -> None:
            # Not in the coroutine, which never runs if it is cancelled before its first turn.
            if task.cancelled() and not held.ending:
                self._ended(held, {"retry": "the function was cancelled"})

        held.task = self._loop.create_task(self._await(held, action, begun), context=Context())
        held.task.add_done_callback(report_if_cancelled)

    async def _await(self, held: Held, action: Action, begun: Awaitable[Outputs] | None) -> None:
        try:
            with under_trace(_trace_headers(held)):
                outputs = await awaited(begun or action.begin(held.work.inputs, held.call))
        except (asyncio.CancelledError, GeneratorExit):
            raise
        except BaseException as error:  # a SystemExit would end the loop, and all other work on it
            self._failed(held, action, error)
            if self._django:
                await self._django.close_broken_connections()
        else:
            self._ended(held, {"outputs": outputs})

    def _failed(self, held: Held, action: Action, error: BaseException) -> None:
        is_retyped = isinstance(error, UnfitInput) and _takes_other_types(action, held.work.types)
        if is_retyped or isinstance(error, MissingInput):
            self._ended(held, {"release": f"{action.function.__name__} is of another version: {error}"})
            return
        log_failure(error, action.function.__name__, held.call)
        outcome, reason = report_of(error, held.call)
        report: JsonObject = {outcome: reason[:_MOST_ERROR_CHARACTERS]}
        self._ended(held, report | {"in_doubt": False} if is_rolled_back(error) else report)


def lacking_output(action: Action, planned: Types) -> str | None:
    """Why the Flow could not use the function's result. It would find that out with the work done."""
    if not action.returns:
        return None
    for name, wanted in planned.outputs.items():
        if not (given := action.returns.outputs.get(name)):
            return f"it has no output {name!r}"
        if wanted != given.type and "any" not in (wanted, given.type):
            return f"its output {name!r} is of type {given.type}, not {wanted}"
    return None


def _takes_other_types(action: Action, planned: Types) -> bool:
    sent = planned.inputs if action.returns else planned.inputs | planned.outputs
    return any(
        sent.get(name, "any") not in ("any", each.type) and each.type != "any"
        for name, each in action.parameters.inputs.items()
    )


def _trace_headers(held: Held) -> dict[str, str]:
    return {"traceparent": held.work.traceparent} if held.work.traceparent else {}


def _django_in_use() -> ModuleType | None:
    """The SDK's module for it."""
    if not ((conf := sys.modules.get("django.conf")) and conf.settings.configured):
        return None
    from argyll.sdk._serving import django

    return django
