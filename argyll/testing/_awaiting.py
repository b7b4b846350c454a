"""Users' functions may be `async def`, and so may the test that has a Sandbox call them."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

from argyll.sdk._actions import awaited

T = TypeVar("T")


def finished(value: Any) -> Any:
    """The value, once it is awaited if it must be."""
    return outside_any_loop(lambda: asyncio.run(awaited(value))) if inspect.isawaitable(value) else value


def outside_any_loop(function: Callable[[], T]) -> T:
    """A loop that runs in this thread is the test's, which is blocked until the Sandbox returns."""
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
