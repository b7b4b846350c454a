"""Exchanges with the engine: JSON in and out, errors in plain words, and repeats for a bounded time.

Nothing here does any I/O. An exchange is a generator that yields each request and pause that it needs,
and is sent each reply. So it is written once, and a transport carries it out with or without `await`.
"""

import random
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar
from urllib.parse import urlencode

import msgspec
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from argyll.model.values.json import Json, JsonObject, loads
from argyll.sdk._errors import ArgyllError, EngineError, Unreachable
from argyll.sdk._types import json_text, read_frozen
from argyll.sdk._urls import origin

T = TypeVar("T")

_CONNECT_SECONDS = 5
_CANNOT_SERVE = (502, 503, 504)  # the engine's own 503, and what a proxy says in its place


class Request(NamedTuple):
    method: str
    url: str  # with its query
    headers: dict[str, str]
    body: bytes | None
    connect_timeout: float
    read_timeout: float


class Reply(NamedTuple):
    status: int
    body: bytes


class NoReply(NamedTuple):
    cause: str


class Pause(NamedTuple):
    seconds: float


class Found(NamedTuple, Generic[T]):
    items: Sequence[T]


Exchange: TypeAlias = Generator[Request | Pause, Any, T]
"""Returns one result."""

Stream: TypeAlias = Generator[Request | Pause | Found[T], Any, None]
"""Yields its results as it finds them."""


@dataclass(frozen=True)
class Engine:
    """Where the engine is, and how long to wait for it."""

    url: str
    token: str = field(repr=False)
    timeout: float
    patience: float
    on_behalf_of: str | None = None

    def __post_init__(self) -> None:
        if not (self.token.isascii() and self.token.isprintable()):
            raise ArgyllError("the token must be one line of ASCII text")
        if self.on_behalf_of and not (self.on_behalf_of.isascii() and self.on_behalf_of.isprintable()):
            raise ArgyllError("on_behalf_of takes one line of ASCII text, such as an email address")

    def ask(
        self,
        method: str,
        path: str,
        body: Json = None,
        query: Mapping[str, Any] | None = None,
        *,
        held: float = 0,
        content_type: str = "application/json",
        also_accept: int | None = None,
    ) -> Exchange[JsonObject]:
        """One request. `held` is how many seconds the engine was asked to hold its answer."""
        headers = {"Content-Type": content_type}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        if self.on_behalf_of:
            headers["Argyll-On-Behalf-Of"] = self.on_behalf_of
        TraceContextTextMapPropagator().inject(headers)  # adds nothing unless a span is current
        reply = yield Request(
            method,
            self.url + _with_query(path, query or {}),
            headers,
            None if body is None else encode(body),
            min(_CONNECT_SECONDS, self.timeout),
            self.timeout + held,
        )
        return self._answer(reply, also_accept)

    def insist(self, method: str, path: str, *args: Any, **options: Any) -> Exchange[JsonObject]:
        """Sends a request that is safe to repeat until it is answered, or patience runs out."""
        give_up = None
        delays = pauses(longest=1)
        while True:
            try:
                return (yield from self.ask(method, path, *args, **options))
            except Unreachable:
                # From the first failure on, so that a long wait doesn't use patience up.
                give_up = give_up or time.monotonic() + self.patience
                if (left := give_up - time.monotonic()) <= 0:
                    raise
            yield Pause(min(next(delays), left))

    def read(
        self, kind: type[T], path: str, part: str | None = None, query: Mapping[str, Any] | None = None
    ) -> Exchange[T]:
        """The answer to a GET, or its field `part`."""
        answer = yield from self.ask("GET", path, query=query)
        return typed(answer.get(part) if part else answer, kind)

    def pages(self, kind: type[T], path: str, part: str, query: Mapping[str, Any]) -> Stream[T]:
        """The items in the field `part` of each page."""
        while True:
            page = yield from self.ask("GET", path, query=query)
            yield Found([typed(each, kind) for each in typed(page.get(part), list[Json])])
            if not page.get("next_cursor"):
                return
            query = {**query, "cursor": page["next_cursor"]}

    def _answer(self, reply: Reply | NoReply, also_accept: int | None) -> JsonObject:
        where = origin(self.url)
        if isinstance(reply, NoReply):
            raise Unreachable(f"can't reach the engine at {where}: {reply.cause}")
        try:
            answer = loads(reply.body.decode())
        except ValueError:
            answer = None
        if isinstance(answer, dict) and (200 <= reply.status < 300 or reply.status == also_accept):
            return answer
        message = answer.get("error") if isinstance(answer, dict) else None
        if reply.status in _CANNOT_SERVE:
            raise Unreachable(f"the engine at {where} can't serve: {message or f'HTTP {reply.status}'}")
        if not isinstance(message, str):
            message = f"{where} answered HTTP {reply.status}, and not as an Argyll engine does"
        raise EngineError(message, reply.status)


def encode(value: Json) -> bytes:
    try:
        return json_text(value).encode()
    except (TypeError, ValueError) as error:
        raise ArgyllError(f"can't be sent as JSON: {error}") from None


def typed(answer: Json, kind: type[T]) -> T:
    try:
        return msgspec.convert(answer, kind, dec_hook=read_frozen)
    except msgspec.ValidationError as error:
        raise ArgyllError(f"the answer is not that of an Argyll engine: {error}") from None


def pauses(longest: float) -> Iterator[float]:
    """Seconds that grow, with jitter so that clients cut off together don't return together."""
    pause = 0.02
    while True:
        yield pause * random.uniform(0.8, 1)
        pause = min(pause * 1.5, longest)


def _with_query(path: str, query: Mapping[str, Any]) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    if not (text := urlencode(given, doseq=True, errors="surrogatepass")):
        return path
    return f"{path}{'&' if '?' in path else '?'}{text}"
