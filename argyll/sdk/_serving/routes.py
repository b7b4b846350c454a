"""The answers to the engine's calls under any server, and telling those calls from other people's."""

import asyncio
import hmac
import inspect
import os
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any, NamedTuple, TypeVar

from standardwebhooks import Webhook, WebhookVerificationError

from argyll.model.definitions.headers import signing_key
from argyll.model.errors import Invalid
from argyll.model.limits import Limits
from argyll.model.values.json import JsonObject, dumps, parse
from argyll.sdk._actions import Action, Outputs, Work, awaited, finished
from argyll.sdk._calls import PLAIN_JSON, PROBLEM, Call, answer_to, call_in, log_failure, problem, under_trace
from argyll.sdk._errors import ArgyllError
from argyll.sdk._steps import Step

T = TypeVar("T")

_THREADS = 40  # as many as Starlette gives plain functions
_MOST_UNPROVEN_BYTES = Limits().output_bytes
_ACTION = re.compile(r"/steps/(?P<id>[^/]+)/(?P<action>invoke|compensate)")


class Secret:
    """A call either bears the secret or is signed with it. The headers' names are in lower case."""

    def __init__(self, variable: str) -> None:
        self._value = os.environ.get(variable, "").strip()
        if not self._value:
            raise ArgyllError(f"{variable} is not set")

    def is_borne(self, headers: Mapping[str, str]) -> bool:
        return hmac.compare_digest(
            headers.get("authorization", "").encode(), f"Bearer {self._value}".encode()
        )

    def has_signed(self, headers: Mapping[str, str], body: bytes, action: str) -> bool:
        """Within five minutes of now."""
        try:
            Webhook(signing_key(self._value)).verify(body, dict(headers), json_parse=False)
        except (ValueError, WebhookVerificationError):
            return False
        return _names_this_work(headers["webhook-id"], headers, action)


def _names_this_work(id: str, headers: Mapping[str, str], action: str) -> bool:
    """A signature covers no other header, so a copy of a call could otherwise pass for new work."""
    token = headers.get("argyll-receipt-token", "")
    fits_action = id == token if action == "invoke" else id.startswith(f"{token}:compensate")
    return fits_action and id == headers.get("idempotency-key", token)


class Request:
    """`path` is what follows the Service's prefix."""

    def __init__(self, method: str, path: str, headers: Iterable[tuple[str, str]]) -> None:
        self.method = method
        self.path = path
        self.headers = {name.lower(): value for name, value in headers}


class Response(NamedTuple):
    status: int
    content_type: str
    body: bytes


class _Accepted(NamedTuple):
    action: Action
    body: JsonObject
    call: Call


class Routes:
    """Health polls aren't signed, so with `open_health` they need no secret."""

    def __init__(
        self, steps: Mapping[str, Step[..., Any]], prefix: str, secret: Secret | None, open_health: bool
    ) -> None:
        self.prefix = prefix
        # Other versions are expected below the prefix's first part, as /argyll/v2 is below /argyll.
        self.shared_prefix = "/".join(prefix.split("/")[:2])
        self._steps = steps
        self._secret = secret
        self._open_health = open_health
        # Not the loop's own pool, which is small, and which slow Steps would take from the rest of the app.
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="argyll")

    def below_prefix(self, root: str, path: str) -> str:
        """An app that is mounted at `root` has its prefix below that, unless `root` is the prefix itself."""
        for whole in (path, root + path):
            rest = whole.removeprefix(self.prefix)
            if whole.startswith(self.prefix) and (rest == "/health" or _ACTION.fullmatch(rest)):
                return rest
        return ""

    def respond(
        self,
        request: Request,
        read: Callable[[], bytes],
        run: Callable[[Action, Work], Outputs] | None = None,
    ) -> Response:
        """In a thread that may block. `run` does the work, if the server has a way of its own."""
        accepted = self._without_body(request) or self._accept(request, read())
        if isinstance(accepted, Response):
            return accepted
        action, body, call = accepted
        work = partial(action.begin, body, call)
        with under_trace(request.headers):
            try:
                return _json(action.report(run(action, work) if run else finished(work()), call))
            except Exception as error:
                call._heartbeat.flush()
                return _failure(error, accepted)

    async def respond_on_loop(
        self, request: Request, read: Callable[[], Awaitable[bytes]], has_hung_up: Callable[[], bool]
    ) -> Response:
        """An `async def` runs on this loop, and all that may block in a thread."""
        accepted = self._without_body(request) or self._accept(request, await read())
        if isinstance(accepted, Response):
            return accepted
        action, body, call = accepted

        def work() -> Outputs | Awaitable[Outputs]:
            # After a long wait for a thread, the engine may have had this work refused or undone already.
            if has_hung_up():
                raise TimeoutError("the engine stopped waiting before a thread was free, so nothing was done")
            return action.begin(body, call)

        with under_trace(request.headers):
            try:
                is_coroutine = inspect.iscoroutinefunction(action.function)
                outputs = await awaited(work() if is_coroutine else self._in_thread(work))
                report = partial(action.report, outputs, call)
                is_posted = action.reports_later and outputs is not None
                return _json(await self._in_thread(report) if is_posted else report())
            except Exception as error:
                if action.reports_later:
                    await self._in_thread(call._heartbeat.flush)
                return _failure(error, accepted)

    def _without_body(self, request: Request) -> Response | None:
        """The answer, if it doesn't depend on the body. So a stranger's body is not read."""
        is_poll = request.path == "/health"
        if not (is_poll or _ACTION.fullmatch(request.path)):
            return _no_route(request)
        if request.method not in (("GET", "HEAD") if is_poll else ("POST",)):
            return _problem(405, f"this route takes {'GET' if is_poll else 'POST'}")
        if self._secret and not self._secret.is_borne(request.headers):
            if not (self._open_health if is_poll else "webhook-signature" in request.headers):
                return _problem(401, "the service's secret is missing or wrong")
            if not is_poll:  # a signature can be checked only on the whole body, which anyone may send
                return _unless_bounded(request)
        return _json({"status": "healthy"}) if is_poll else None

    def _accept(self, request: Request, body: bytes) -> _Accepted | Response:
        *_, id, name = request.path.split("/")
        secret, headers = self._secret, request.headers
        if not body and "transfer-encoding" in headers:
            # Some servers drop a body that comes in chunks, and the function would run on its defaults.
            return _problem(411, "this server has lost the body: it needs a Content-Length, and not chunks")
        if secret and not (secret.is_borne(headers) or secret.has_signed(headers, body, name)):
            return _problem(401, "the call's signature is wrong, or more than five minutes from this clock")
        if id not in self._steps or name not in self._steps[id]._actions:
            # Retryable: during a deploy, an older replica can get the call meant for a newer one.
            return _problem(503, f"this service has no function to {name} {id!r}")
        try:
            return _Accepted(self._steps[id]._actions[name], _values(body), call_in(headers))
        except Invalid as mistake:
            return _problem(400, str(mistake))

    def _in_thread(self, function: Callable[[], T]) -> Awaitable[T]:
        return asyncio.get_running_loop().run_in_executor(self._threads, copy_context().run, _run, function)


def _run(function: Callable[[], T]) -> T:
    try:
        return function()
    except StopIteration as error:  # a future refuses to hold it, and the call would never be answered
        raise RuntimeError("the function raised StopIteration") from error


def _no_route(request: Request) -> Response:
    """A call is for another version. It may reach a replica with that, and a 404 could count as undone."""
    if "argyll-receipt-token" in request.headers:
        return _problem(503, "this service has no Steps under that prefix")
    return _problem(404, "there is no such route", PLAIN_JSON)


def _unless_bounded(request: Request) -> Response | None:
    length = request.headers.get("content-length", "")
    if "transfer-encoding" in request.headers or not re.fullmatch("[0-9]{1,18}", length):
        return _problem(411, "a signed call must have a Content-Length")
    if int(length) > _MOST_UNPROVEN_BYTES:
        return _problem(413, f"a signed call may have at most {_MOST_UNPROVEN_BYTES} bytes")
    return None


def _values(body: bytes) -> JsonObject:
    try:
        # Mappings and for_each can wrap a value that was already as deep as the engine allows.
        values = parse(body or "{}", 2 * Limits().json_depth)
    except Invalid as mistake:
        raise Invalid(f"the body is {mistake}") from None
    if not isinstance(values, dict):
        raise Invalid("the body must be a JSON object")
    return values


def _failure(error: Exception, accepted: _Accepted) -> Response:
    log_failure(error, accepted.action.function.__name__, accepted.call)
    status, content_type, detail = answer_to(error)
    return _problem(status, detail, content_type)


def _problem(status: int, detail: str, content_type: str = PROBLEM) -> Response:
    return Response(status, content_type, dumps(problem(status, detail)).encode())


def _json(body: JsonObject) -> Response:
    return Response(200, PLAIN_JSON, dumps(body).encode())
