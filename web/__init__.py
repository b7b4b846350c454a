"""The HTTP API, the WebSocket and the console."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask

import workers
from argyll import logs, process, settings
from argyll.engine.engine import Engine
from argyll.schemas import spellings
from web import callbacks, catalog, console, errors, flows, hooks, operations, signals, sockets
from web.access import GuardedFlask
from web.context import Context

BLUEPRINTS = (
    flows.routes,
    callbacks.routes,
    signals.routes,
    hooks.routes,
    *catalog.RESOURCES,
    operations.routes,
    sockets.routes,
    console.routes,
)


class _App(GuardedFlask):
    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ["PATH_INFO"] = spellings.path(environ.get("PATH_INFO", ""))
        return self.wsgi_app(environ, start_response)


def create_app() -> Flask:
    loaded = settings.load()
    logs.set_up(loaded)
    app = _App(__name__, loaded)
    app.url_map.strict_slashes = app.url_map.merge_slashes = False  # both would answer with redirects
    errors.register(app)
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    app.extensions["argyll"] = Context(Engine(loaded, publish=workers.publish))
    process.give_back_large_blocks()
    process.calm_the_collector()
    return app
