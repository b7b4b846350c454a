"""The event loop on which a worker plays its rounds and makes all its calls, in a thread of its own."""

import asyncio
import socket
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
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
        self._loop.set_default_executor(ThreadPoolExecutor(_HELPER_THREADS, "calls-helper"))
        self._thread = threading.Thread(target=self._loop.run_forever, name="loop", daemon=True)
        self._thread.start()

    def call(self, function: Callable[..., object], *arguments: object) -> None:
        """Has the loop call the function. Any thread may ask that, and it waits for nothing."""
        if threading.current_thread() is self._thread:
            function(*arguments)
        else:
            self._loop.call_soon_threadsafe(function, *arguments)

    def start(self, coroutines: list[Coroutine[Any, Any, object]]) -> None:
        self.call(self._start, coroutines)

    def submit(self, coroutine: Coroutine[Any, Any, None]) -> Future[None]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def close(self, last: Coroutine[Any, Any, None]) -> None:
        """Cancels what is under way, runs `last`, and ends the thread."""
        self.submit(self._finish(last)).result()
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
