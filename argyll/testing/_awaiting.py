"""Users' functions may be `async def`, and so may the test that has a Sandbox call them."""

import asyncio
import inspect
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any


def finished(value: Any) -> Any:
    """The value, once it is awaited if it must be."""
    if not inspect.isawaitable(value):
        return value
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # this thread's loop is the test's, which is blocked until the Sandbox returns
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(copy_context().run, finished, value).result()
    return asyncio.run(_awaited(value))


async def _awaited(value: Awaitable[Any]) -> Any:
    return await value
