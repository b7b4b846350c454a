"""The client's transport to an engine in the same process. It serves the table that web serves."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn
from urllib.parse import unquote, urlsplit

from werkzeug import Response
from werkzeug.datastructures import Headers
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule
from werkzeug.sansio.request import Request as Head

from argyll.api.operation import error_response, not_routed
from argyll.api.request import AwaitOutcome, Request
from argyll.api.table import OPERATIONS
from argyll.engine.use_cases import UseCases
from argyll.model.definitions.triggers import Webhook
from argyll.model.errors import NotFound, Refusal, TooLarge
from argyll.model.flows.views import Outcome
from argyll.model.operations.access import ANONYMOUS, Caller
from argyll.model.operations.namespaces import split
from argyll.schemas import spellings
from argyll.sdk import Unreachable
from argyll.sdk._client import exchanges
from argyll.sdk._client.transports import Transport

_RULES = [Rule(each.path, endpoint=each, methods=[each.method]) for each in OPERATIONS]
_ROUTES = Map(_RULES, strict_slashes=False, merge_slashes=False).bind("")


class InProcess(Transport):
    """`run_ready` is called after each request that may have changed something."""

    def __init__(self, engine: UseCases, run_ready: Callable[[], None]) -> None:
        self._engine = engine
        self._run_ready = run_ready
        self._loses_callbacks = False

    def send(self, request: exchanges.Request) -> exchanges.Reply:
        url = urlsplit(request.url)
        prefix, path = split(unquote(url.path))
        path, headers = spellings.path(path), Headers(request.headers)
        # Raised and not replied, or the Webhook would go on trying in real time.
        if self._loses_callbacks and path.startswith("/callbacks/"):
            raise Unreachable("can't reach the engine: this rehearsal loses the callback")
        head = Head(request.method, url.scheme, None, prefix, path, url.query.encode(), headers, None)
        response = self._respond(head, request.body or b"")
        reply = exchanges.Reply(response.status_code, response.get_data())
        if request.method != "GET" and reply.status < 400:
            self._run_ready()
        return reply

    def close(self) -> None:
        """Nothing is open."""

    @contextmanager
    def losing_callbacks(self) -> Iterator[None]:
        self._loses_callbacks = True
        try:
            yield
        finally:
            self._loses_callbacks = False

    def _respond(self, head: Head, body: bytes) -> Response:
        try:
            rule, parts = _ROUTES.match(head.path, head.method, return_rule=True)
            response: Response = rule.endpoint.serve_now(
                _Request(self._engine, head, body, self._run_ready), parts
            )
        except HTTPException as error:
            return not_routed(error, head)
        except Refusal as refusal:
            return error_response(refusal.status, str(refusal))
        return response


class _Request(Request):
    """Every caller is an admin, and every sender of a webhook is believed."""

    def __init__(self, engine: UseCases, head: Head, body: bytes, run_ready: Callable[[], None]) -> None:
        super().__init__(engine, head)
        self._body = body
        self._run_ready = run_ready

    async def identify(self) -> Caller:
        return ANONYMOUS

    async def delivery(self, webhook: Webhook, now: int) -> tuple[str, bytes]:
        return webhook.variable, await self.body_as_sent()

    async def body_as_sent(self) -> bytes:
        if len(self._body) > self.limits.body_bytes:
            raise TooLarge(self.limits.body_bytes)
        return self._body

    @contextmanager
    def watching(self, flow_id: str) -> Iterator[AwaitOutcome]:
        async def await_outcome(wait: int, was_active: bool) -> Outcome:
            self._run_ready()  # the clock stands still, so waiting longer would change nothing
            return self.engine.reading.outcome(flow_id)

        yield await_outcome

    async def open_socket(self) -> NoReturn:
        raise NotFound("a Sandbox has no WebSocket: read events with follow()")

    def console_file(self, name: str) -> NoReturn:
        raise NotFound("a Sandbox has no console: `argyll dev` runs an engine that has one")
