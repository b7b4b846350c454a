"""Routes as a WSGI app, and in a Flask app."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import flask
from werkzeug import wrappers

from argyll.sdk._errors import DefinitionError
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
