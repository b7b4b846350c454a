"""Turns a Call into a request, and whatever comes of that into a Result."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from argyll.calls import answers, contents
from argyll.calls.brokers import Brokers
from argyll.calls.credentials import Credentials
from argyll.calls.redaction import Redactor
from argyll.calls.routes import Route
from argyll.calls.tokens import NoToken, Tokens
from argyll.calls.transport import Request, Transport, Unanswered, Unreadable
from argyll.model.calls.attempts import (
    Action,
    Call,
    FailedAttempt,
    Result,
    SensitiveInCall,
)
from argyll.model.definitions.connections import Connection
from argyll.model.definitions.headers import merged, resolve, secrets_in
from argyll.model.definitions.steps import Method, Mode
from argyll.model.definitions.templates import expand
from argyll.model.errors import Invalid
from argyll.model.limits import Limits

_USUAL_HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "Argyll"}
_LARGE_BYTES = 64 * 1024


class Caller:
    """Makes any number of calls at once, on one event loop."""

    def __init__(self, limits: Limits, environ: Mapping[str, str]) -> None:
        self._limits = limits
        self._environ = environ
        self._transport = Transport(environ)
        self._brokers = Brokers(environ)
        self.tokens = Tokens(self._transport, environ, _USUAL_HEADERS)

    async def perform(
        self,
        call: Call,
        timeout_ms: int,
        credentials: Credentials | None = None,
        on_connected: Callable[[], None] | None = None,
    ) -> Result:
        """Makes one attempt. The last two are for a call through a Connection. Never raises."""
        redactor = Redactor()
        try:
            if call.task:
                return await self._brokers.publish(call, call.task, timeout_ms)
            call = credentials.complete(call) if credentials else call
            request = self._request(call, credentials.header_names if credentials else ())
            if credentials:
                request = credentials.with_token(replace(request, on_connected=on_connected))
                request = credentials.signed(request, call.idempotency_key, self._environ)
            redactor = self._redactor(
                request.route, call.headers, call.signature, credentials, call.sensitive
            )
            return await self._attempt(call, request, timeout_ms, redactor, credentials)
        except Exception as error:
            return _failure(error, redactor)

    async def probe(
        self,
        url: str,
        headers: Sequence[tuple[str, str]],
        timeout_ms: int = 3000,
        connection: Connection | None = None,
    ) -> str | None:
        """A health check: None when healthy, else what is wrong. Never raises."""
        credentials = None
        if connection:
            url, headers = connection.url_of(url), connection.headers_with(headers)
        for _ in range(2):  # once more with a new token
            try:
                if connection:
                    token = (
                        await self.tokens.get(connection.oauth2, timeout_ms) if connection.oauth2 else None
                    )
                    credentials = Credentials(connection, token)
            except (NoToken, Invalid) as error:
                return f"oauth2: {error}"
            failure = await self._probe(url, headers, timeout_ms, credentials)
            if not (failure and self._drop_token(credentials, failure.status)):
                break
        return failure.error if failure else None

    async def close(self) -> None:
        await self._transport.close()
        self._brokers.close()

    async def _probe(
        self, url: str, headers: Sequence[tuple[str, str]], timeout_ms: int, credentials: Credentials | None
    ) -> FailedAttempt | None:
        redactor = Redactor()
        try:
            route, target = self._transport.locate(expand(url, {}))
            request = Request(Method.GET, route, target, self._headers(route, _USUAL_HEADERS, headers), None)
            request = credentials.with_token(request) if credentials else request
            redactor = self._redactor(route, headers, None, credentials)
            answer = await self._transport.exchange(request, timeout_ms, body_limit=None)
            return answers.refusal(answer, redactor) if answer.status >= 400 else None
        except Exception as error:
            return _failure(error, redactor)

    def _drop_token(self, credentials: Credentials | None, status: int | None) -> bool:
        """If the status is the refusal of an access token."""
        oauth2, token = (credentials.connection.oauth2, credentials.token) if credentials else (None, None)
        if not (oauth2 and token and oauth2.is_refusal(status)):
            return False
        self.tokens.drop(oauth2, token)
        return True

    async def _attempt(
        self,
        call: Call,
        request: Request,
        timeout_ms: int,
        redactor: Redactor,
        credentials: Credentials | None,
    ) -> Result:
        limit = self._limits.body_bytes
        if call.http.response:
            answer = await self._transport.exchange(request, timeout_ms, limit, error_limit=limit)
        else:
            has_outputs = call.action is Action.INVOKE and call.http.mode is Mode.SYNC
            answer = await self._transport.exchange(request, timeout_ms, limit if has_outputs else None)
        url, refuses_token = (
            request.route.service.origin + request.target,
            self._drop_token(credentials, answer.status),
        )
        judge = partial(answers.judge, call, url, answer, self._limits.json_depth, redactor, refuses_token)
        return await asyncio.to_thread(judge) if len(answer.body) > _LARGE_BYTES else judge()

    def _request(self, call: Call, reserved: Iterable[str] = ()) -> Request:
        """`reserved` names further headers, in lower case, that a script may not set."""
        endpoint = expand(call.http.endpoint, call.placeholders)
        route, target = self._transport.locate(contents.url(call, endpoint))
        headers = _USUAL_HEADERS | contents.engine_headers(call)
        if body := contents.body(call):
            headers["Content-Type"] = body.type
        headers = self._headers(route, headers, call.headers)
        if call.shaped:
            logins = {"authorization"} if route.service.credentials else set()
            headers = contents.with_script_headers(
                call, headers, {*logins, *reserved, *(name.lower() for name, _ in call.headers)}
            )
        return Request(
            call.http.method, route, target, headers, contents.encoded(body, headers) if body else None
        )

    def _headers(
        self, route: Route, ours: dict[str, str], steps: Sequence[tuple[str, str]]
    ) -> dict[str, str]:
        """The Step's headers replace ours of the same name."""
        if route.service.credentials:
            ours = {**ours, "Authorization": f"Basic {route.service.credentials}"}
        return merged(ours, resolve(steps, self._environ)) if steps else ours

    def _redactor(
        self,
        route: Route,
        headers: Sequence[tuple[str, str]],
        signature: str | None,
        credentials: Credentials | None,
        sensitive: SensitiveInCall | None = None,
    ) -> Redactor:
        logins = [
            server.credentials for server in (route.service, route.proxy) if server and server.credentials
        ]
        further = credentials.secrets(self._environ) if credentials else []
        return Redactor([*secrets_in(headers, self._environ), *logins, *further], signature, sensitive)


def _failure(error: Exception, redactor: Redactor) -> FailedAttempt:
    if isinstance(error, Invalid):
        return FailedAttempt(str(error))
    if isinstance(error, Unreadable):
        return FailedAttempt(f"the response is {error}", in_doubt=True)
    if isinstance(error, Unanswered):
        text, sent = str(error), error.sent
    else:  # whatever else went wrong, the service may have done the work
        text, sent = f"the call failed: {type(error).__name__}: {error}", True
    return FailedAttempt(answers.shorten(redactor.error(text)), unanswered=True, in_doubt=sent)
