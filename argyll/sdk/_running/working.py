"""A runner's life: for the length of a `with` or an `async with`, or until a signal."""

import asyncio
import logging
import os
import re
import secrets
import signal
import socket
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from typing import Any, NoReturn, TypeAlias

import uvloop

from argyll.sdk._actions import awaited
from argyll.sdk._client import AsyncClient, Client
from argyll.sdk._errors import DefinitionError, Unreachable
from argyll.sdk._running.runner import PATH, Runner
from argyll.sdk._steps import Step

CONCURRENCY = 40

Register: TypeAlias = Callable[[Any], object]
"""Takes a client. With an AsyncClient it may give something to await."""

_log = logging.getLogger("argyll.sdk")


class Working:
    """What `Service.working` gives. Leaving the block waits until the work in hand is done and reported."""

    def __init__(
        self,
        steps: Mapping[str, Step[..., Any]],
        register: Register,
        client: Client | AsyncClient | None,
        concurrency: int,
    ) -> None:
        if type(concurrency) is not int or concurrency < 1:
            raise DefinitionError(f"concurrency must be a whole number from 1 up, not {concurrency!r}")
        host = re.sub(r"[^A-Za-z0-9_.-]", "-", socket.gethostname())[:100]
        self._name = f"{host}-{os.getpid()}-{secrets.token_hex(3)}"
        self._steps = steps
        self._register = register
        self._client = client
        self._concurrency = concurrency
        self._running: Future[None] = Future()

    def __enter__(self) -> Client:
        self._block = self._blocking()
        return self._block.__enter__()

    def __exit__(self, *error: Any) -> None:
        self._block.__exit__(*error)

    async def __aenter__(self) -> AsyncClient:
        self._async_block = self._awaiting()
        client: AsyncClient = await self._async_block.__aenter__()
        return client

    async def __aexit__(self, *error: Any) -> None:
        await self._async_block.__aexit__(*error)

    def until_signalled(self) -> None:
        """It waits for an engine that is away, since the two are often started together."""
        with _interrupted_once(), suppress(KeyboardInterrupt), ExitStack() as running:
            while True:
                try:
                    running.enter_context(self)
                    break
                except Unreachable as error:
                    _log.warning("%s; trying again", error)
                    time.sleep(1)
            self._running.result()

    @contextmanager
    def _blocking(self) -> Iterator[Client]:
        if isinstance(self._client, AsyncClient):
            raise TypeError("an AsyncClient needs `async with`")
        with ExitStack() as stack:
            client = self._client or stack.enter_context(Client())
            self._register(client)
            if not client._runs_itself(self._steps):
                self._greet(client)
                steps_loop = stack.enter_context(_loop_on_a_thread("argyll-steps", asyncio.new_event_loop))
                stop = self._start(client, steps_loop, stack)
                stack.callback(lambda: stop().result())
            yield client

    @asynccontextmanager
    async def _awaiting(self) -> AsyncIterator[Any]:
        async with AsyncExitStack() as stack:
            client = self._client or await stack.enter_async_context(AsyncClient())
            await awaited(self._register(client))
            if not client._runs_itself(self._steps):
                await awaited(self._greet(client))
                stop = self._start(client, asyncio.get_running_loop(), stack)
                stack.push_async_callback(lambda: asyncio.shield(asyncio.wrap_future(stop())))
            yield client

    def _greet(self, client: Any) -> Any:
        """It takes no work, and raises now if the engine won't have this runner, as for a wrong token."""
        return client.request("POST", PATH, {"runner": self._name, "steps": [*self._steps]})

    def _start(
        self,
        client: Client | AsyncClient,
        steps_loop: asyncio.AbstractEventLoop,
        stack: ExitStack | AsyncExitStack,
    ) -> Callable[[], Future[None]]:
        """Gives a function that stops the runner and gives its end."""
        loop = stack.enter_context(_loop_on_a_thread("argyll-runner", uvloop.new_event_loop))
        runner = Runner(self._name, self._steps, client._engine, self._concurrency, loop, steps_loop)
        _log.info("the runner %s works for %s on: %s", self._name, client.url, ", ".join(self._steps))

        def stop() -> Future[None]:
            loop.call_soon_threadsafe(runner.stop)
            return self._running

        self._running = asyncio.run_coroutine_threadsafe(runner.run(), loop)
        self._running.add_done_callback(_log_any_error)
        return stop


def _log_any_error(running: Future[None]) -> None:
    """A block hears of it only at its end, which may be days away."""
    if not running.cancelled() and (error := running.exception()):
        _log.critical("the runner has stopped, and takes no more work", exc_info=error)


@contextmanager
def _loop_on_a_thread(
    name: str, new_loop: Callable[[], asyncio.AbstractEventLoop]
) -> Iterator[asyncio.AbstractEventLoop]:
    loop, leaving = new_loop(), asyncio.Event()

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(leaving.wait())

    (thread := threading.Thread(target=run, name=name, daemon=True)).start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(leaving.set)
        thread.join()


@contextmanager
def _interrupted_once() -> Iterator[None]:
    """SIGTERM often comes twice, from a supervisor and through a process group. A second Ctrl-C is meant."""

    def interrupt(*_: object) -> NoReturn:
        signal.signal(signal.SIGTERM, lambda *_: None)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        _log.info("finishing the work in hand; Ctrl-C drops it")
        raise KeyboardInterrupt

    before = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
