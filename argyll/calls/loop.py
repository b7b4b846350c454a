"""The event loop on which a process makes all its calls, in a thread of its own."""

import asyncio
import socket
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from ipaddress import ip_address
from typing import Any

import uvloop

_HELPER_THREADS = 64


class _Loop(uvloop.Loop):
    async def getaddrinfo(self, host: Any, port: Any, **options: Any) -> Any:
        """libuv looks up two names at a time, so two name servers that hang would stop every other call."""
        with suppress(ValueError):
            ip_address(host)  # needs no look-up
            return await super().getaddrinfo(host, port, **options)
        return await self.run_in_executor(None, partial(socket.getaddrinfo, host, port, **options))


class EventLoop:
    def __init__(self) -> None:
        self._loop = _Loop()
        self._tasks: set[asyncio.Task[object]] = set()  # the loop itself refers to them only weakly
        self._loop.set_default_executor(ThreadPoolExecutor(_HELPER_THREADS, "argyll-calls-helper"))
        self._thread = threading.Thread(target=self._loop.run_forever, name="argyll-calls", daemon=True)
        self._thread.start()

    def start(self, coroutines: list[Coroutine[Any, Any, object]]) -> None:
        """Any thread may call it, and it waits for nothing."""
        self._loop.call_soon_threadsafe(self._start, coroutines)

    def close(self, last: Coroutine[Any, Any, None]) -> None:
        """Cancels what is under way, runs `last`, and ends the thread."""
        asyncio.run_coroutine_threadsafe(self._finish(last), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _start(self, coroutines: list[Coroutine[Any, Any, object]]) -> None:
        for coroutine in coroutines:
            self._tasks.add(task := self._loop.create_task(coroutine))
            task.add_done_callback(self._tasks.discard)

    async def _finish(self, last: Coroutine[Any, Any, None]) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await last
