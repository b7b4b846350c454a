"""Routes as an ASGI app, and in a Starlette or FastAPI app."""

import asyncio
from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import suppress
from typing import Any, TypeAlias

from argyll.sdk._errors import DefinitionError
from argyll.sdk._serving.routes import Request, Routes

Message: TypeAlias = MutableMapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]
Send: TypeAlias = Callable[[Message], Awaitable[None]]


class _Disconnected(Exception):
    pass


class _Caller:
    """Reads a request's body, and then listens for the end of its connection."""

    def __init__(self, receive: Receive) -> None:
        self.has_hung_up = False
        self._receive = receive
        self._listening: asyncio.Task[None] | None = None

    async def read(self) -> bytes:
        parts = []
        while (message := await self._receive())["type"] == "http.request":
            parts.append(message.get("body", b""))
            if not message.get("more_body"):
                self._listening = asyncio.create_task(self._listen())
                return b"".join(parts)
        raise _Disconnected

    def stop_listening(self) -> None:
        if self._listening:
            self._listening.cancel()

    async def _listen(self) -> None:
        self.has_hung_up = (await self._receive())["type"] == "http.disconnect"


class Application:
    """A class, since Starlette hands a plain function its own kind of request."""

    def __init__(self, routes: Routes) -> None:
        self._routes = routes

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        match scope["type"]:
            case "http":
                with suppress(_Disconnected):
                    await self._respond(scope, receive, send)
            case "lifespan":
                for _ in ("startup", "shutdown"):
                    await send({"type": f"{(await receive())['type']}.complete"})
            case "websocket":
                await send({"type": "websocket.close"})

    async def _respond(self, scope: Message, receive: Receive, send: Send) -> None:
        root = scope.get("root_path", "")
        path = self._routes.below_prefix(root, scope["path"].removeprefix(root))
        headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in scope["headers"]]
        request = Request(scope["method"], path, headers)
        caller = _Caller(receive)
        try:
            status, content_type, body = await self._routes.respond_on_loop(
                request, caller.read, lambda: caller.has_hung_up
            )
        finally:
            caller.stop_listening()
        described = [(b"content-type", content_type.encode()), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": described})
        await send({"type": "http.response.body", "body": body})


def mount(routes: Routes, app: Any) -> None:
    from starlette.routing import Match, Route

    class OtherVersion(Route):
        """Starlette takes a partial match only if no route fits fully, such as a later Service's."""

        def matches(self, scope: Message) -> tuple[Match, Message]:
            match, found = super().matches(scope)
            return Match.PARTIAL if match is Match.FULL else Match.NONE, found

    actions = f"{routes.prefix}/steps/{{id}}/{{action}}"
    if any(getattr(each, "path", None) == actions for each in app.routes):
        raise DefinitionError(f"a Service is mounted at {routes.prefix}/ already; choose another prefix")
    for path, method in ((f"{routes.prefix}/health", "GET"), (actions, "POST")):
        app.add_route(path, Application(routes), methods=[method], include_in_schema=False)
    for action in ("invoke", "compensate"):
        path = f"{routes.shared_prefix}/{{rest:path}}/{action}"
        app.routes.append(OtherVersion(path, Application(routes), methods=["POST"], include_in_schema=False))
