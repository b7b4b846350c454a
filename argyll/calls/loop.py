"""The event loop on which a process makes all its calls, in a thread of its own."""

import asyncio
import socket
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from ipaddress import ip_address
from typing import Any, TypeVar

import uvloop

T = TypeVar("T")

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
        self._loop.set_default_executor(ThreadPoolExecutor(_HELPER_THREADS, "argyll-calls-helper"))
        self._thread = threading.Thread(target=self._loop.run_forever, name="argyll-calls", daemon=True)
        self._thread.start()

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Waits for the result, on any thread but the loop's own."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
