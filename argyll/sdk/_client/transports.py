"""The two ways to carry out an exchange: by blocking, and by awaiting."""

import asyncio
import os
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator
from functools import cache
from io import BytesIO
from typing import TYPE_CHECKING, TypeVar, cast
from weakref import WeakValueDictionary

import requests
from requests.utils import get_environ_proxies, requote_uri, select_proxy

from argyll.sdk._client.exchanges import Exchange, Found, NoReply, Pause, Reply, Request, Stream
from argyll.sdk._errors import ArgyllError
from argyll.sdk._urls import origin

if TYPE_CHECKING:
    import aiohttp

T = TypeVar("T")

_MOST_IN_ONE_WRITE = 2**20  # aiohttp warns of more, unless it may read the body in pieces


class Transport(ABC):
    @abstractmethod
    def send(self, request: Request) -> Reply | NoReply: ...

    @abstractmethod
    def close(self) -> None: ...

    def run(self, exchange: Exchange[T]) -> T:
        reply = None
        while True:
            try:
                need = exchange.send(reply)
            except StopIteration as end:
                return cast(T, end.value)
            reply = self._meet(need)

    def stream(self, stream: Stream[T]) -> Iterator[T]:
        reply = None
        while need := _next_need(stream, reply):
            if isinstance(need, Found):
                yield from need.items
            else:
                reply = self._meet(need)

    def _meet(self, need: Request | Pause) -> Reply | NoReply | None:
        if isinstance(need, Request):
            return self.send(need)
        time.sleep(need.seconds)
        return None


IN_PROCESS: WeakValueDictionary[str, Transport] = WeakValueDictionary()
"""The engines of `argyll.testing`, by the origin of their webhook URLs."""


class AsyncTransport(ABC):
    @abstractmethod
    async def send(self, request: Request) -> Reply | NoReply: ...

    @abstractmethod
    async def close(self) -> None: ...

    async def run(self, exchange: Exchange[T]) -> T:
        reply = None
        while True:
            try:
                need = exchange.send(reply)
            except StopIteration as end:
                return cast(T, end.value)
            reply = await self._meet(need)

    async def stream(self, stream: Stream[T]) -> AsyncIterator[T]:
        reply = None
        while need := _next_need(stream, reply):
            if isinstance(need, Found):
                for item in need.items:
                    yield item
            else:
                reply = await self._meet(need)

    async def _meet(self, need: Request | Pause) -> Reply | NoReply | None:
        return await (self.send(need) if isinstance(need, Request) else asyncio.sleep(need.seconds))


class RequestsTransport(Transport):
    def __init__(self) -> None:
        self._session = requests.Session()

    def send(self, request: Request) -> Reply | NoReply:
        try:
            response = self._session.request(
                request.method,
                request.url,
                data=request.body,
                headers=request.headers,
                auth=lambda prepared: prepared,  # with none, a netrc entry would replace the token
                timeout=(request.connect_timeout, request.read_timeout),
                allow_redirects=False,
            )
        except requests.RequestException as error:
            return NoReply(_root_cause(error))
        return Reply(response.status_code, response.content)

    def close(self) -> None:
        self._session.close()


class AiohttpTransport(AsyncTransport):
    """It imports aiohttp at the first request, so that programs without it start sooner."""

    def __init__(self) -> None:
        self._open: tuple[aiohttp.ClientSession, asyncio.AbstractEventLoop] | None = None
        # To read the environment takes about as long as the rest of a request.
        self._proxy_for = cache(lambda url: select_proxy(url, get_environ_proxies(url)))

    async def send(self, request: Request) -> Reply | NoReply:
        import aiohttp
        from yarl import URL

        timeout = aiohttp.ClientTimeout(connect=request.connect_timeout, sock_read=request.read_timeout)
        try:
            async with self._session().request(
                request.method,
                URL(requote_uri(request.url), encoded=True),
                data=BytesIO(body) if (body := request.body) and len(body) > _MOST_IN_ONE_WRITE else body,
                headers=request.headers,
                # Not trust_env, with which a netrc entry would clash with the token.
                proxy=self._proxy_for(origin(request.url)),
                timeout=timeout,
                allow_redirects=False,
            ) as response:
                return Reply(response.status, await response.read())
        except TimeoutError:
            return NoReply("timed out")
        except aiohttp.ClientError as error:
            return NoReply(_root_cause(error))

    async def close(self) -> None:
        if self._open:
            (session, _), self._open = self._open, None
            await session.close()

    def _session(self) -> "aiohttp.ClientSession":
        import aiohttp

        loop = asyncio.get_running_loop()
        # Each wait holds a connection, so any limit on them would let waits hold up starts.
        self._open = self._open or (aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)), loop)
        if self._open[1] is not loop:
            raise ArgyllError("this AsyncClient is open on another event loop; make one for each loop")
        return self._open[0]


def _next_need(stream: Stream[T], reply: Reply | NoReply | None) -> Request | Pause | Found[T] | None:
    try:
        return stream.send(reply)
    except StopIteration:
        return None


def _root_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or (None if isinstance(error, TimeoutError) else error.__context__):
        error = deeper
        if isinstance(error, OSError):
            break
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)  # asyncio puts the address in place of the reason
    return getattr(error, "strerror", None) or str(error)
