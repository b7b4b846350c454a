"""The Flask app, whose routes are the rows of the table."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from typing import Any, NoReturn
from wsgiref.types import WSGIEnvironment

import flask
from werkzeug import Response
from werkzeug.exceptions import HTTPException
from werkzeug.utils import redirect

from argyll.api.operation import Operation, error_response, not_routed
from argyll.api.request import AwaitOutcome, Request
from argyll.api.table import OPERATIONS
from argyll.engine.engine import Engine
from argyll.model.errors import Invalid, Refusal, TooLarge
from argyll.model.flows.state import FlowStatus
from argyll.model.flows.views import Outcome
from argyll.model.operations.access import Caller
from argyll.model.operations.namespaces import split
from argyll.schemas import spellings
from web import console
from web.access import Guard
from web.callers import Callers

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1


class LengthRequired(Refusal):
    status = 411


class App(flask.Flask):
    def __init__(self, engine: Engine, guard: Guard) -> None:
        super().__init__("web", static_folder=None)
        self.engine = engine
        self.callers = Callers(engine)

        self.url_map.strict_slashes = self.url_map.merge_slashes = False  # both would answer with redirects
        self.register_error_handler(Exception, _answer_error)
        self.before_request(guard.check_site)
        if engine.settings.cors_origins:
            self.after_request(guard.share)
        for operation in OPERATIONS:
            add = partial(
                super().add_url_rule, operation.path, operation.name, partial(self._serve, operation)
            )
            add(methods=[operation.method])
            if operation.status == HTTPStatus.SWITCHING_PROTOCOLS:  # routed apart from a plain GET
                add(websocket=True)

    def add_url_rule(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a route must declare its role: make it a row of argyll/api/table.py")

    def request_context(self, environ: WSGIEnvironment) -> flask.ctx.RequestContext:
        environ["SCRIPT_NAME"], path = split(environ.get("PATH_INFO", ""))
        environ["PATH_INFO"] = spellings.path(path or "/")
        environ["argyll.lacks_slash"] = not path
        return super().request_context(environ)

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """Flask would inspect each function for each request."""
        return func

    async def respond(self, environ: WSGIEnvironment) -> Response:
        """Flask's own stages, for a server on an event loop. `environ["argyll.request"]` is its Request."""
        with self.request_context(environ):
            try:
                self.preprocess_request()
                answer: Any = self.dispatch_request()
                if not isinstance(answer, Response):  # as Flask's own answer to OPTIONS is
                    answer = await answer
            except Exception as error:
                answer = self.handle_user_exception(error)
            return self.finalize_request(answer)

    def _serve(self, operation: Operation, /, **parts: str) -> Any:
        head = flask.request._get_current_object()  # type: ignore[attr-defined]
        if on_the_loop := head.environ.pop("argyll.request", None):
            return operation.serve(on_the_loop(head), parts)
        return operation.serve_now(_WsgiRequest(self, head), parts)


class WebRequest(Request):
    head: flask.Request

    def __init__(self, app: App, head: flask.Request) -> None:
        super().__init__(app.engine, head)
        self._callers = app.callers
        self._sign_on = app.engine.settings.sign_on

    async def identify(self) -> Caller:
        return await self._callers.identify(self.head.environ, self.namespace)

    def check_new_token(self, name: str) -> None:
        self._callers.check_new_token(name)

    def console_file(self, name: str) -> Response:
        if self.head.environ["argyll.lacks_slash"] and self.head.root_path:  # the page's links are relative
            return redirect(f"./{self.namespace}/")
        return console.read_file(name, self._sign_on)


class _WsgiRequest(WebRequest):
    """For whoever calls the app as Flask's test client does: all on one thread, with no limit on waiting."""

    async def body_as_sent(self) -> bytes:
        environ, declared = self.head.environ, self.head.content_length or 0
        if "HTTP_TRANSFER_ENCODING" in environ:
            raise LengthRequired("this server reads no chunked body: send a Content-Length")
        if declared > self.limits.body_bytes:
            raise TooLarge(self.limits.body_bytes)
        body: bytes = environ["wsgi.input"].read(declared)
        if len(body) < declared:
            raise Invalid("the body was cut short")
        return body

    @contextmanager
    def watching(self, flow_id: str) -> Iterator[AwaitOutcome]:
        async def await_outcome(wait: int, was_active: bool) -> Outcome:
            deadline, read = time.monotonic() + wait / 1000, self.engine.reading.outcome
            while (found := read(flow_id)).status is FlowStatus.ACTIVE and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
            return found

        yield await_outcome

    async def open_socket(self) -> NoReturn:
        raise Invalid("/engine/ws works only when gunicorn runs the engine as `argyll web` does")


def _answer_error(error: Exception) -> Response:
    request = flask.request
    if isinstance(error, Refusal):
        return error_response(error.status, str(error))
    if isinstance(error, HTTPException):
        return not_routed(error, request)
    # The rule and not the URL, which may hold a receipt token and a signature.
    log.error("%s %s failed", request.method, request.url_rule, exc_info=error)
    return error_response(500, "the engine failed on this request; its log has the cause")
