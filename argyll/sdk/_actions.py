"""Calling a user's function, plain or `async def`, with a call's values."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, NamedTuple, TypeAlias, TypeVar

from argyll.model.values.json import JsonObject
from argyll.sdk._calls import Call, Webhook
from argyll.sdk._signatures import Parameters, Returns

T = TypeVar("T")

Outputs: TypeAlias = JsonObject | None
"""None if they are to come by webhook."""

Work: TypeAlias = Callable[[], Outputs | Awaitable[Outputs]]


class Action(NamedTuple):
    """An invocation or a compensation."""

    function: Callable[..., Any]
    parameters: Parameters
    settings: JsonObject
    returns: Returns | None = None

    @property
    def reports_later(self) -> bool:
        return self.settings.get("mode") == "async"

    def perform(self, body: JsonObject, call: Call) -> JsonObject:
        """The body of the answer, in a thread that may block."""
        return self.report(finished(self.begin(body, call)), call)

    def begin(self, body: JsonObject, call: Call) -> Outputs | Awaitable[Outputs]:
        """Judged by the result, since a decorator can hide that a function has not run its body yet."""
        value = self.function(**self.parameters.arguments(body, call))
        return self._outputs_of(value) if inspect.isawaitable(value) else self.outputs(value)

    def outputs(self, value: Any) -> Outputs:
        if inspect.isgenerator(value) or inspect.isasyncgen(value):
            raise TypeError(
                "the function gave a generator, whose body has not run: it must return, not yield"
            )
        if self.reports_later and value is None:
            return None
        return self.returns.body(value) if self.returns else {}

    def report(self, outputs: Outputs, call: Call) -> JsonObject:
        """The body of the answer. It blocks if the outputs must go by webhook."""
        if not self.reports_later:
            return outputs or {}
        if outputs is not None:
            # No patience: the engine is waiting for this request, and repeats it if it fails.
            Webhook(call.webhook_url, patience=0).complete(outputs)
        return {}

    async def _outputs_of(self, pending: Awaitable[Any]) -> Outputs:
        return self.outputs(await awaited(pending))


async def awaited(value: Any) -> Any:
    while inspect.isawaitable(value):
        value = await value
    return value


def finished(value: Any) -> Any:
    """The value, once it is awaited on an event loop of its own if it must be."""
    return outside_any_loop(lambda: asyncio.run(awaited(value))) if inspect.isawaitable(value) else value


def outside_any_loop(function: Callable[[], T]) -> T:
    """A loop that runs in this thread, such as a test's around a Sandbox, is blocked until this returns."""
    if not _has_running_loop():
        return function()
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(copy_context().run, function).result()


def _has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
