"""Steps that are served together and registered together."""

import os
import re
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from argyll.model.values import JsonObject
from argyll.sdk._client import Client
from argyll.sdk._errors import ArgyllError, DefinitionError
from argyll.sdk._options import given
from argyll.sdk._results import Applied
from argyll.sdk._steps import Step
from argyll.sdk._urls import base_url

if TYPE_CHECKING:
    from flask import Flask

_LOOPBACK = "127.0.0.1"
_PREFIX = re.compile(r"(/[A-Za-z0-9_-]+)*")
_SECRET = re.compile(r"ARGYLL_SECRET_[A-Z0-9_]+")


class Service:
    """Routes go below `prefix`. `feeds` are definitions that are registered with the Steps.

    `secret` names an ARGYLL_SECRET_... variable that is set both here and on the engine's workers.
    With it, the routes answer only the engine.
    """

    def __init__(
        self,
        *steps: Step[..., Any],
        prefix: str = "/argyll",
        feeds: Iterable[JsonObject] = (),
        secret: str | None = None,
    ) -> None:
        self._steps: dict[str, Step[..., Any]] = {}
        for each in steps:
            if not isinstance(each, Step):
                raise DefinitionError(f"a Service takes functions made Steps by @step, and {each!r} is none")
            if self._steps.setdefault(each.id, each) is not each:
                raise DefinitionError(f"two Steps have the id {each.id!r}")
        self._prefix = f"/{prefix.strip('/')}".rstrip("/")
        if not _PREFIX.fullmatch(self._prefix):
            raise DefinitionError(f"the prefix must be a plain path such as /argyll, not {prefix!r}")
        if secret is not None and not _SECRET.fullmatch(secret):
            raise DefinitionError("secret must be the name of a variable, such as ARGYLL_SECRET_SHOP")
        self._feeds = list(feeds)
        self._secret = secret

    def definitions(self, url: str) -> list[JsonObject]:
        """The Steps as the engine takes them. `url` is where its workers reach the root of the app."""
        root = base_url(url, "the service's") + self._prefix
        headers = {"Authorization": f"Bearer ${{{self._secret}}}"} if self._secret else None
        definitions = [each._definition(f"{root}/steps/{id}") for id, each in self._steps.items()]
        for definition in definitions:
            definition["http"] |= given(health=f"{root}/health", headers=headers)
        return definitions

    def register(self, url: str, client: Client | None = None) -> Applied:
        """Creates or replaces the definitions, all or none. Every replica may call it at every start."""
        with nullcontext(client) if client else Client() as engine:
            return engine.apply(steps=self.definitions(url), feeds=self._feeds)

    def mount(self, app: "Flask") -> None:
        from argyll.sdk._routes import blueprint  # a program that is only a client never loads Flask

        routes = blueprint(self._steps, self._prefix, self._secret_value())
        if routes.name in app.blueprints:
            raise DefinitionError(f"a Service is mounted at {self._prefix}/ already; choose another prefix")
        app.register_blueprint(routes)

    @contextmanager
    def serving(
        self, port: int = 0, *, host: str = _LOOPBACK, url: str | None = None, client: Client | None = None
    ) -> Iterator[Client]:
        """Serves in the background, registers, and gives the engine's client. Port 0 is any free one."""
        from argyll.sdk._server import listening

        if url is None and host in ("", "0.0.0.0", "::"):
            raise ArgyllError(f"the engine can't call {host!r}: say with url= where it reaches this service")
        with (
            nullcontext(client) if client else Client() as engine,
            listening(self.mount, host, port) as own_url,
        ):
            self.register(url or own_url, engine)
            yield engine

    def serve(
        self, port: int, *, host: str = _LOOPBACK, url: str | None = None, client: Client | None = None
    ) -> None:
        """Serves and registers until Ctrl-C or SIGTERM, and then lets the calls under way finish."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt), self.serving(port, host=host, url=url, client=client):
            threading.Event().wait()

    def _secret_value(self) -> str | None:
        if self._secret is None:
            return None
        if not (value := os.environ.get(self._secret, "").strip()):
            raise ArgyllError(f"{self._secret} is not set")
        return value
