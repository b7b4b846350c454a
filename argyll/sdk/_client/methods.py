"""Decorators that make one exchange a method of both clients.

Each makes a plain function, which hands the exchange to the client's transport. The protocols tell a type
checker what that gives: the result on a `Client`, and something to await on an `AsyncClient`.
"""

import functools
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, cast, overload

from argyll.sdk._client.exchanges import Engine, Exchange, Stream
from argyll.sdk._client.transports import AsyncTransport, Transport

AnyTransport = TypeVar("AnyTransport", bound=Transport | AsyncTransport)
P = ParamSpec("P")
T = TypeVar("T", covariant=True)


class Methods(Generic[AnyTransport]):
    def __init__(self, engine: Engine, transport: AnyTransport) -> None:
        self._engine = engine
        self._transport = transport


class Method(Protocol[P, T]):
    @overload
    def __get__(self, client: None, owner: type, /) -> Callable[..., Any]: ...
    @overload
    def __get__(self, client: Methods[Transport], owner: type, /) -> Callable[P, T]: ...
    @overload
    def __get__(
        self, client: Methods[AsyncTransport], owner: type, /
    ) -> Callable[P, Coroutine[Any, Any, T]]: ...


class StreamMethod(Protocol[P, T]):
    @overload
    def __get__(self, client: None, owner: type, /) -> Callable[..., Any]: ...
    @overload
    def __get__(self, client: Methods[Transport], owner: type, /) -> Callable[P, Iterator[T]]: ...
    @overload
    def __get__(self, client: Methods[AsyncTransport], owner: type, /) -> Callable[P, AsyncIterator[T]]: ...


def method(exchange: Callable[Concatenate[Any, P], Exchange[T]]) -> Method[P, T]:
    @functools.wraps(exchange)
    def run(self: Methods[Any], *args: Any, **kwargs: Any) -> Any:
        return self._transport.run(exchange(self, *args, **kwargs))

    return cast(Method[P, T], run)


def stream_method(stream: Callable[Concatenate[Any, P], Stream[T]]) -> StreamMethod[P, T]:
    @functools.wraps(stream)
    def run(self: Methods[Any], *args: Any, **kwargs: Any) -> Any:
        return self._transport.stream(stream(self, *args, **kwargs))

    return cast(StreamMethod[P, T], run)
