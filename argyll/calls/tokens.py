"""OAuth2 access tokens, by the client credentials grant of RFC 6749. They live only in a worker's memory."""

import asyncio
import re
import time
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from math import inf
from typing import NamedTuple
from urllib.parse import quote, urlencode

from argyll.calls.transport import Answer, Request, Transport, Unanswered, Unreadable
from argyll.model.definitions.connections import BASIC, OAuth2
from argyll.model.definitions.headers import fill_in, resolve
from argyll.model.definitions.steps import Method
from argyll.model.definitions.templates import expand
from argyll.model.errors import Invalid
from argyll.model.values.json import Json, JsonObject, parse
from argyll.model.values.texts import json_source

_TIMEOUT_MS = 10_000
_ANSWER_BYTES = 64 * 1024
_ANSWER_DEPTH = 32
_EARLY_SECONDS = 30
_TOKEN = re.compile(r"[!-~]+")
# Nothing else of a refusal is quoted, since it may hold a token or the secret in any spelling.
_ERROR_CODES = (
    "invalid_request",
    "invalid_client",
    "invalid_grant",
    "unauthorized_client",
    "unsupported_grant_type",
    "invalid_scope",
)


class NoToken(Exception):
    """The token endpoint gave none. The text holds no secret."""


class _Token(NamedTuple):
    text: str
    asked_at: float
    good_until: float


class Tokens:
    """Belongs to one event loop. Connections with the same settings share a token."""

    def __init__(self, transport: Transport, environ: Mapping[str, str], headers: Mapping[str, str]) -> None:
        self._transport = transport
        self._environ = environ
        self._headers = headers
        self._kept: dict[OAuth2, _Token] = {}
        self._fetches: dict[OAuth2, asyncio.Task[str]] = {}

    async def get(self, oauth2: OAuth2, timeout_ms: int, most_age_ms: int | None = None) -> str:
        """Raises NoToken, or Invalid if a secret is not set."""
        fill_in(oauth2.client_secret, self._environ)  # a namespace that loses the secret loses the token too
        token, now = self._kept.get(oauth2), time.monotonic()
        oldest = -inf if most_age_ms is None else now - most_age_ms / 1000
        if token and oldest <= token.asked_at and now < token.good_until:
            return token.text
        if not (fetch := self._fetches.get(oauth2)):
            fetch = self._fetches[oauth2] = asyncio.create_task(self._fetch(oauth2))
            fetch.add_done_callback(
                lambda done: done.cancelled() or done.exception()
            )  # all may have given up
        await asyncio.wait([fetch], timeout=timeout_ms / 1000)  # it goes on for the others
        if not fetch.done():
            raise NoToken("the token endpoint gave no answer in time")
        return fetch.result()

    def drop(self, oauth2: OAuth2, refused: str) -> None:
        """Of many calls that were refused with one token, only the first has a new one fetched."""
        if (token := self._kept.get(oauth2)) and token.text == refused:
            del self._kept[oauth2]

    async def _fetch(self, oauth2: OAuth2) -> str:
        began = time.monotonic()
        try:
            answer = await self._transport.exchange(self._request(oauth2), _TIMEOUT_MS, _ANSWER_BYTES)
        except Unanswered as error:
            raise NoToken(str(error)) from None
        except Unreadable as error:
            raise NoToken(f"the token endpoint's answer is {error}") from None
        finally:
            del self._fetches[oauth2]
        text, seconds = _read(answer)
        self._kept[oauth2] = _Token(text, began, began + seconds - min(seconds / 5, _EARLY_SECONDS))
        return text

    def _request(self, oauth2: OAuth2) -> Request:
        route, target = self._transport.locate(expand(oauth2.token_url, {}))
        id, secret = (fill_in(each, self._environ) for each in (oauth2.client_id, oauth2.client_secret))
        headers = {**self._headers, "Content-Type": "application/x-www-form-urlencoded"}
        form = {"grant_type": "client_credentials"} | ({"scope": oauth2.scope} if oauth2.scope else {})
        form |= resolve(oauth2.params, self._environ)
        if oauth2.style == BASIC:
            login = f"{quote(id, safe='')}:{quote(secret, safe='')}"  # as section 2.3.1 asks
            headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
        else:
            form |= {"client_id": id, "client_secret": secret}
        return Request(Method.POST, route, target, headers, urlencode(form).encode())


def _read(answer: Answer) -> tuple[str, float]:
    """The token, and for how many seconds it is good."""
    fields = _fields(json_source(answer.body, answer.headers.get("Content-Type", "")))
    if not 200 <= answer.status < 300:
        code = f" ({fields['error']})" if fields.get("error") in _ERROR_CODES else ""
        raise NoToken(f"the token endpoint answered HTTP {answer.status}{code}")
    token = fields.get("access_token")
    if not (isinstance(token, str) and _TOKEN.fullmatch(token)):
        raise NoToken("the token endpoint's answer is not a JSON object with a usable access_token")
    if "bearer" not in str(fields.get("token_type") or "bearer").lower():
        raise NoToken("the token endpoint's token_type is not Bearer")
    return token, _seconds(fields.get("expires_in"))


def _fields(body: bytes | str) -> JsonObject:
    with suppress(Invalid):
        if isinstance(fields := parse(body, _ANSWER_DEPTH), dict):
            return fields
    return {}


def _seconds(expires_in: Json) -> float:
    """Some servers send a number as text. With none, the token is kept until it is refused."""
    with suppress(TypeError, ValueError, OverflowError):
        if (seconds := float(expires_in)) >= 0:
            return seconds
    return inf
