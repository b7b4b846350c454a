"""The Flask app, whose routes are the rows of the table."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from threading import Semaphore
from typing import Any, NoReturn
from wsgiref.types import StartResponse, WSGIEnvironment

import flask
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from argyll.api.operation import Operation, error_response, not_routed
from argyll.api.request import AwaitOutcome, Request
from argyll.api.table import OPERATIONS
from argyll.engine.engine import Engine
from argyll.model.errors import Refusal
from argyll.model.events import Aggregate
from argyll.model.flows.views import Outcome
from argyll.schemas import spellings
from argyll.settings import AccessRole
from web import bodies, console, sockets
from web.access import Guard
from web.waiters import Waiters

log = logging.getLogger(__name__)


class App(flask.Flask):
    def __init__(self, engine: Engine, guard: Guard) -> None:
        super().__init__("web", static_folder=None)
        self.engine = engine
        self.guard = guard
        share = engine.settings.web_threads * 2 // 5  # two such shares leave a fifth for other requests
        self.waiters = Waiters(share)
        self.socket_seats = Semaphore(share)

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

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ["PATH_INFO"] = spellings.path(environ.get("PATH_INFO", ""))
        return self.wsgi_app(environ, start_response)

    def _serve(self, operation: Operation, /, **parts: str) -> Response:
        return operation.serve(_WebRequest(self, flask.request), parts)


class _WebRequest(Request):
    head: flask.Request

    def __init__(self, app: App, request: flask.Request) -> None:
        super().__init__(app.engine, request)
        self._app = app

    def role(self) -> AccessRole:
        return self._app.guard.role_of(self.head.environ)

    def body_as_sent(self) -> bytes:
        return bodies.read_as_sent(self.head, self.limits.body_bytes)

    @contextmanager
    def watching(self, flow_id: str) -> Iterator[AwaitOutcome]:
        def await_outcome(wait: int, was_active: bool) -> Outcome:
            with self._app.waiters.admit(watch, self.head.environ.get("gunicorn.socket")):
                return self.engine.reading.await_outcome(flow_id, watch, wait, was_active)

        with self._app.engine.live.watch(Aggregate("flow", flow_id), outcomes_only=True) as watch:
            yield await_outcome

    def open_socket(self) -> Response:
        return sockets.follow_events(self._app.engine, self._app.socket_seats)

    def console_file(self, name: str) -> Response:
        return console.read_file(name)


def _answer_error(error: Exception) -> Response:
    request = flask.request
    if isinstance(error, Refusal):
        response = error_response(error.status, str(error))
    elif isinstance(error, HTTPException):
        response = not_routed(error, request)
    else:
        # The rule and not the URL, which may hold a receipt token and a signature.
        log.error("%s %s failed", request.method, request.url_rule, exc_info=error)
        response = error_response(500, "the engine failed on this request; its log has the cause")
    bodies.discard_unread(request)
    return response
