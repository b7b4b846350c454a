"""Steps that are registered together, and run together by a runner or a server."""

import logging
import re
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property, partial
from http import HTTPStatus
from typing import Any, cast
from urllib.parse import urlsplit
from wsgiref.types import WSGIApplication

from argyll.model.answers import Applied
from argyll.model.definitions.headers import is_secret_reference
from argyll.model.values.json import JsonObject
from argyll.sdk._client import AsyncClient, Client
from argyll.sdk._client.catalog import FeedChoice, delete_all
from argyll.sdk._definitions import check_ids, naming
from argyll.sdk._errors import ArgyllError, DefinitionError
from argyll.sdk._members import Bundle, Member, Members
from argyll.sdk._running.working import CONCURRENCY, Working
from argyll.sdk._serving import asgi
from argyll.sdk._serving.routes import Routes, Secret
from argyll.sdk._steps import Step
from argyll.sdk._urls import base_url, is_loopback

_LOOPBACK = "127.0.0.1"
_NO_URL = cast(str, object())  # not None, which a setting that is missing would give
_PREFIX = re.compile(r"(/[A-Za-z0-9_-]+)*")

_log = logging.getLogger("argyll.sdk")


class Service:
    """Takes functions made Steps, and definitions such as `sleep`, `feed` and `schedule` give.

    `feeds` and `connections` take those definitions as plain dicts. `owner` marks what it registers, so that
    nobody else replaces that by mistake.

    The other options are for serving over HTTP, with routes below `prefix`. `secret` names an
    ARGYLL_SECRET_... variable that is set both here and on the engine's workers. With it, the functions are
    called only by the engine. Without it they are served only on loopback, unless `public` is true.

    Each web framework is imported by the method that needs it, so a program loads only its own.
    """

    def __init__(
        self,
        *steps: Member,
        prefix: str = "/argyll",
        feeds: Iterable[JsonObject] = (),
        connections: Iterable[JsonObject] = (),
        secret: str | None = None,
        public: bool = False,
        owner: str | None = None,
    ) -> None:
        if owner is not None:
            with naming("owner"):
                check_ids(owner)
        self._owner = owner
        self._members = Members("a new version goes in a Service with another prefix")
        self._members.add(steps)
        self._members.add(feeds, "feeds")
        self._members.add(connections, "connections")
        self._members.check()
        self._steps = self._members.with_functions
        self._prefix = f"/{prefix.strip('/')}".rstrip("/")
        if not _PREFIX.fullmatch(self._prefix):
            raise DefinitionError(f"the prefix must be a plain path such as /argyll, not {prefix!r}")
        if secret is not None and not is_secret_reference(f"${{{secret}}}"):
            raise DefinitionError("secret must be the name of a variable, such as ARGYLL_SECRET_SHOP")
        if not isinstance(public, bool):  # "false", from a setting, would open the routes
            raise DefinitionError(f"public must be True or False, not {public!r}")
        self._secret = secret
        self._public = public

    def work(
        self,
        *,
        concurrency: int = CONCURRENCY,
        client: Client | None = None,
        register: bool = True,
        feeds: FeedChoice | None = None,
    ) -> None:
        """Registers, and runs the functions until Ctrl-C or SIGTERM. Then it finishes the work in hand."""
        self.working(concurrency=concurrency, client=client, register=register, feeds=feeds).until_signalled()

    def working(
        self,
        *,
        concurrency: int = CONCURRENCY,
        client: Client | AsyncClient | None = None,
        register: bool = True,
        feeds: FeedChoice | None = None,
    ) -> Working:
        """The same in the background, for a `with` block, to which it gives the engine's client.

        With `async with` that is an AsyncClient, and `async def` functions run on the block's loop.
        """
        bundle = self._bundle(_NO_URL)  # even if it is not registered, for its mistakes

        def apply(engine: Any) -> object:
            return engine.apply(**bundle, feed_values=feeds, owner=self._owner) if register else None

        return Working(self._steps, apply, client, concurrency)

    def definitions(self, url: str = _NO_URL) -> list[JsonObject]:
        """The Steps as the engine takes them: for runners, or for a server whose root is at `url`."""
        steps: list[JsonObject] = self._bundle(url)["steps"]
        return steps

    def register(
        self, url: str = _NO_URL, client: Client | None = None, *, feeds: FeedChoice | None = None
    ) -> Applied:
        """Creates or replaces the definitions, all or none. Every replica may call it at every start.

        If a changed Feed would lose its value, that is a 409 unless `feeds` is "keep" or "reset".
        """
        with nullcontext(client) if client else Client() as engine:
            return engine.apply(**self._bundle(url), feed_values=feeds, owner=self._owner)

    @cached_property
    def wsgi(self) -> WSGIApplication:
        from argyll.sdk._serving import wsgi

        return wsgi.application(self._routes())

    @cached_property
    def asgi(self) -> asgi.Application:
        return asgi.Application(self._routes())

    @cached_property
    def urls(self) -> list[Any]:
        """To add to Django's `urlpatterns`."""
        from argyll.sdk._serving import django

        return django.patterns(self._routes())

    def mount(self, app: Any) -> None:
        """Adds the routes to a Flask, FastAPI or Starlette app."""
        bases = {(each.__module__.partition(".")[0], each.__name__) for each in app.__class__.__mro__}
        if ("flask", "Flask") in bases:
            from argyll.sdk._serving import wsgi

            wsgi.mount(self._routes(), app)
        elif ("starlette", "Starlette") in bases:
            asgi.mount(self._routes(), app)
        else:
            raise DefinitionError(
                f"mount takes a Flask, FastAPI or Starlette app, and {type(app).__name__} is none;"
                " use the Service's urls for Django, and its wsgi or asgi for anything else"
            )

    @contextmanager
    def serving(
        self,
        port: int = 0,
        *,
        host: str = _LOOPBACK,
        url: str | None = None,
        client: Client | None = None,
        unregister: bool = False,
        feeds: FeedChoice | None = None,
    ) -> Iterator[Client]:
        """Serves in the background, registers, and gives the engine's client. Port 0 is any free one."""
        from flask import Flask

        from argyll.sdk._serving import wsgi
        from argyll.sdk._serving.wsgi import listening

        if url is None and host in ("", "0.0.0.0", "::"):
            raise ArgyllError(f"the engine can't call {host!r}: say with url= where it reaches this service")
        # Another `url` means that a proxy or a tunnel brings other machines' requests to loopback.
        is_local = is_loopback(host) and (not url or _is_local(base_url(url, "the service's")))
        wsgi.mount(self._routes(is_local=is_local), app := Flask(__name__, static_folder=None))
        with nullcontext(client) if client else Client() as engine, listening(app, host, port) as own_url:
            if not url and is_local and not _is_local(engine.url):
                # It would replace Steps that work with ones that every new Flow waits for in vain.
                raise ArgyllError(
                    f"the engine at {engine.url} may be on another machine, whose workers can't call"
                    f" {own_url}: say with url= where they reach this service"
                )
            registered = self.register(url or own_url, engine, feeds=feeds)
            try:
                yield engine
            finally:
                if unregister:
                    _unregister(engine, self._bundle(url or own_url), registered)

    def serve(
        self,
        port: int,
        *,
        host: str = _LOOPBACK,
        url: str | None = None,
        client: Client | None = None,
        feeds: FeedChoice | None = None,
    ) -> None:
        """Serves and registers until Ctrl-C or SIGTERM, and then lets the calls under way finish."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt), self.serving(port, host=host, url=url, client=client, feeds=feeds):
            threading.Event().wait()

    def _bundle(self, url: str) -> Bundle:
        if url is _NO_URL:
            return self._members.bundle(Step._runner_definition)
        return self._members.bundle(partial(self._definition, root=base_url(url, "the service's")))

    def _definition(self, step: Step[..., Any], root: str) -> JsonObject:
        """A Connection has the host, and signs with the secret, which then never has to be sent."""
        base = self._prefix if step._connection else root + self._prefix
        definition = step._definition(f"{base}/steps/{step.id}")
        definition["http"]["health"] = f"{base}/health"
        if self._secret and not step._connection:
            definition["http"]["headers"] = {"Authorization": f"Bearer ${{{self._secret}}}"}
        return definition

    def _routes(self, *, is_local: bool = False) -> Routes:
        if not (self._secret or self._public or is_local):
            raise DefinitionError(
                "anyone who can reach this Service could call its Steps and compensators: give it"
                ' secret="ARGYLL_SECRET_NAME", a variable that is set both here and on the engine\'s workers,'
                " or public=True if something else keeps others out"
            )
        secret = Secret(self._secret) if self._secret else None
        has_connection = any(each._connection for each in self._steps.values())
        return Routes(self._steps, self._prefix, secret, open_health=has_connection)


def _is_local(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname)


def _unregister(engine: Client, bundle: Mapping[str, Sequence[JsonObject]], registered: Applied) -> None:
    """Leaves a definition that someone has replaced since, and any but a Step that was there before."""
    definitions: dict[str, Any] = {**bundle}
    still_ours = engine.apply(**definitions, dry_run=True, feed_values="reset", take_over=True).unchanged
    left = [each for each in still_ours if each.startswith("step/") or each in registered.created]
    for each, refusal in delete_all(engine, left).items():
        if refusal.status == HTTPStatus.CONFLICT:
            _log.warning("%s stays registered: %s", each, refusal.message)
