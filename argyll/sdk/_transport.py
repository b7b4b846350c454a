"""Requests to the engine: JSON in and out, errors in plain words, and repeats for a bounded time."""

import random
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import msgspec
import requests

from argyll.model.values import Json, loads
from argyll.sdk._errors import ArgyllError, EngineError, Unreachable
from argyll.sdk._types import json_text

T = TypeVar("T")

_CONNECT_SECONDS = 5
_CANNOT_SERVE = (502, 503, 504)  # the engine's own 503, and what a proxy says in its place
_ID = re.compile(r"(?!\.+$)[A-Za-z0-9_.+:-]+")  # only a child Flow's id has colons


class Transport:
    def __init__(self, token: str | None, timeout: float, patience: float) -> None:
        if token and not (token.isascii() and token.isprintable()):
            raise ArgyllError("the token must be one line of ASCII text")
        self._token = token
        self._timeout = timeout
        self._patience = patience
        self._session = requests.Session()

    def close(self) -> None:
        self._session.close()

    def send(
        self,
        method: str,
        url: str,
        body: Json = None,
        query: Mapping[str, Any] | None = None,
        *,
        held: float = 0,
        content_type: str = "application/json",
        also_accept: int | None = None,
    ) -> Json:
        """One request. `held` is how many seconds the engine was asked to hold its answer."""
        try:
            response = self._session.request(
                method,
                url,
                params=query,
                data=None if body is None else encode(body),
                headers={"Content-Type": content_type},
                auth=self._authorize,  # as a plain header, a netrc entry would replace it
                timeout=(min(_CONNECT_SECONDS, self._timeout), self._timeout + held),
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise Unreachable(f"can't reach the engine at {_origin(url)}: {_root_cause(error)}") from None
        return _answer(response, also_accept)

    def insist(self, method: str, url: str, *args: Any, **options: Any) -> Json:
        """Sends a request that is safe to repeat until it is answered, or patience runs out."""
        give_up = None
        delays = pauses(longest=1)
        while True:
            try:
                return self.send(method, url, *args, **options)
            except Unreachable:
                # From the first failure on, so that a long wait doesn't use patience up.
                give_up = give_up or time.monotonic() + self._patience
                if (left := give_up - time.monotonic()) <= 0:
                    raise
            time.sleep(min(next(delays), left))

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def base_url(text: str, whose: str) -> str:
    """A URL to which paths can be added."""
    with suppress(ValueError):
        parts = urlsplit(text := text.strip())
        is_plain = not (parts.query or parts.fragment or parts.username)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_plain:
            return text.rstrip("/")
    shown = re.sub(r"[^/]*@", "...@", text)
    raise ArgyllError(f"{whose} URL must look like http://host:port, and {shown!r} does not")


def segment(id: str) -> str:
    """An id as part of a path. Quoting is not enough: servers and proxies decode `/` and resolve `..`."""
    if not _ID.fullmatch(id):
        raise EngineError(f"{id[:200]!r} is not an id: ids are made of A-Z a-z 0-9 _ . + -", 400)
    return quote(id, safe=":")


def encode(value: Json) -> bytes:
    try:
        return json_text(value).encode()
    except (TypeError, ValueError) as error:
        raise ArgyllError(f"can't be sent as JSON: {error}") from None


def typed(answer: Json, kind: type[T]) -> T:
    try:
        return msgspec.convert(answer, kind)
    except msgspec.ValidationError as error:
        raise ArgyllError(f"the answer is not that of an Argyll engine: {error}") from None


def pauses(longest: float) -> Iterator[float]:
    """Seconds that grow, with jitter so that clients cut off together don't return together."""
    pause = 0.02
    while True:
        yield pause * random.uniform(0.8, 1)
        pause = min(pause * 1.5, longest)


def _answer(response: requests.Response, also_accept: int | None) -> Json:
    status, origin = response.status_code, _origin(response.url)
    try:
        answer = loads(response.content.decode())
    except ValueError:
        answer = None
    if isinstance(answer, dict) and (200 <= status < 300 or status == also_accept):
        return answer
    message = answer.get("error") if isinstance(answer, dict) else None
    if status in _CANNOT_SERVE:
        raise Unreachable(f"the engine at {origin} can't serve: {message or f'HTTP {status}'}")
    if not isinstance(message, str):
        message = f"{origin} answered HTTP {status}, and not as an Argyll engine does"
    raise EngineError(message, status)


def _origin(url: str) -> str:
    """Without path and query, where a webhook URL has its secrets."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def _root_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or (None if isinstance(error, TimeoutError) else error.__context__):
        error = deeper
        if isinstance(error, OSError):
            break
    return getattr(error, "strerror", None) or str(error)
