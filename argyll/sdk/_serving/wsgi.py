"""Routes as a WSGI app and in a Flask app, and a server for Steps that have no app of their own."""

import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import flask
from flask import Flask
from werkzeug import wrappers
from werkzeug.serving import ThreadedWSGIServer, WSGIRequestHandler, select_address_family

from argyll.sdk._errors import ArgyllError, DefinitionError
from argyll.sdk._serving.routes import Request, Routes


def application(routes: Routes) -> WSGIApplication:
    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = wrappers.Request(environ)
        path = routes.below_prefix(request.root_path, request.path)
        return _respond(routes, request, path)(environ, start_response)

    return app


def mount(routes: Routes, app: flask.Flask) -> None:
    blueprint = flask.Blueprint(f"argyll:{routes.prefix}", __name__)
    if blueprint.name in app.blueprints:
        raise DefinitionError(f"a Service is mounted at {routes.prefix}/ already; choose another prefix")

    @blueprint.get(f"{routes.prefix}/health")
    def health() -> wrappers.Response:
        return _respond(routes, flask.request, "/health")

    @blueprint.post(f"{routes.prefix}/steps/<id>/<any(invoke, compensate):name>")
    def perform(id: str, name: str) -> wrappers.Response:
        return _respond(routes, flask.request, f"/steps/{id}/{name}")

    @blueprint.post(f"{routes.shared_prefix}/<path:_>/<any(invoke, compensate):name>")
    def other_version(_: str, name: str) -> wrappers.Response:
        """Flask tries a rule with a `path` last."""
        return _respond(routes, flask.request, "")

    app.register_blueprint(blueprint)


def _respond(routes: Routes, request: wrappers.Request, path: str) -> wrappers.Response:
    answer = routes.respond(Request(request.method, path, request.headers.items()), request.get_data)
    return wrappers.Response(answer.body, answer.status, content_type=answer.content_type)


class _Server(ThreadedWSGIServer):
    daemon_threads = False  # so that closing waits for the calls under way


class _Handler(WSGIRequestHandler):
    timeout = 10  # a silent connection can't hold up the closing for longer

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """The engine records every call, and health polls would flood the terminal."""


@contextmanager
def listening(app: Flask, host: str, port: int) -> Iterator[str]:
    """Gives the server's URL."""
    family = select_address_family(host, port)
    try:  # left to bind for itself, Werkzeug would exit the program
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise ArgyllError(f"can't listen on {host}:{port}: {error.strerror}") from None
    with listener:
        port = listener.getsockname()[1]
        server = _Server(host, port, app, _Handler, fd=listener.fileno())
    thread = threading.Thread(target=server.serve_forever, args=[0.05], daemon=True)
    thread.start()
    try:
        yield f"http://[{host}]:{port}" if family == socket.AF_INET6 else f"http://{host}:{port}"
    finally:
        server.shutdown()
        thread.join()
