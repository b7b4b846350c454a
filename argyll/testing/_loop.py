"""The one event loop on which all Sandboxes run `async def`, so that those may share a client."""

import asyncio
import atexit
import inspect
import threading
from contextvars import copy_context
from typing import Any

from argyll.sdk import _actions

_runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)  # with a factory, it is no thread's own loop
_in_use = threading.Lock()

atexit.register(_runner.close)


def finished(value: Any) -> Any:
    """The value, once it is awaited if it must be."""
    if not inspect.isawaitable(value):
        return value
    # What is running on the loop may have called the Sandbox, and then it blocks the loop until we return.
    if not _in_use.acquire(blocking=False):
        return _actions.finished(value)
    try:
        pending = _actions.awaited_on_other_loop(value)
        return _actions.outside_any_loop(lambda: _runner.run(pending, context=copy_context()))
    finally:
        _in_use.release()
