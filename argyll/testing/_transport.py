"""The client's transport to an engine in the same process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from urllib.parse import parse_qsl, unquote, urlsplit

from argyll.engine.use_cases import UseCases
from argyll.model.errors import Refusal
from argyll.model.values.json import JsonObject, dumps
from argyll.sdk import Unreachable
from argyll.sdk._calls import PROBLEM
from argyll.sdk._client.exchanges import Reply, Request
from argyll.sdk._client.transports import Transport
from argyll.testing import _routes


class InProcess(Transport):
    """`run_ready` is called after each request that may have changed something."""

    def __init__(self, engine: UseCases, run_ready: Callable[[], None]) -> None:
        self._engine = engine
        self._run_ready = run_ready
        self._loses_callbacks = False

    def send(self, request: Request) -> Reply:
        try:
            answer = self._answer(request)
        except Refusal as refusal:
            return Reply(refusal.status, dumps({"error": str(refusal)}).encode())
        if request.method != "GET":
            self._run_ready()
        return Reply(HTTPStatus.OK, dumps(answer).encode())

    def close(self) -> None:
        """Nothing is open."""

    @contextmanager
    def losing_callbacks(self) -> Iterator[None]:
        self._loses_callbacks = True
        try:
            yield
        finally:
            self._loses_callbacks = False

    def _answer(self, request: Request) -> JsonObject:
        url, body = urlsplit(request.url), request.body or b""
        path, query = unquote(url.path), dict(parse_qsl(url.query, keep_blank_values=True))
        if not path.startswith("/callbacks/"):
            return _routes.respond(self._engine, request.method, path, query, body)
        if self._loses_callbacks:  # raised and not replied, or the Webhook would go on trying in real time
            raise Unreachable("can't reach the engine: this rehearsal loses the callback")
        _routes.call_back(self._engine, path, query, body, request.headers["Content-Type"] == PROBLEM)
        return {}
