"""Routes as Django's URL patterns, and what Django does around a request, for a runner."""

import inspect
from contextlib import ExitStack
from typing import Any

from asgiref.sync import async_to_sync, sync_to_async
from django.db import close_old_connections, connections, transaction
from django.http import HttpRequest, HttpResponse
from django.urls import ResolverMatch, URLPattern, re_path
from django.views.decorators.csrf import csrf_exempt

from argyll.sdk._actions import Action, Outputs, Work, awaited
from argyll.sdk._once import Once
from argyll.sdk._serving.routes import Request, Routes
from argyll.sdk.django._transactions import Alias

# Of all Services in this process, since Django takes the first pattern that matches.
_prefixes: set[str] = set()


class _OtherVersion(URLPattern):  # type: ignore[misc]
    """Takes the calls for a prefix that no Service here has."""

    def resolve(self, path: str) -> ResolverMatch | None:
        return None if f"/{path}".rsplit("/", 3)[0] in _prefixes else super().resolve(path)


def patterns(routes: Routes) -> list[Any]:
    def view(request: HttpRequest, route: str = "", **_: Any) -> HttpResponse:
        ours = Request(request.method, f"/{route}", request.headers.items())
        answer = routes.respond(ours, lambda: request.body, _run)
        return HttpResponse(answer.body, status=answer.status, content_type=answer.content_type)

    view.login_required = False  # type: ignore[attr-defined]  # for LoginRequiredMiddleware
    for alias in connections:
        transaction.non_atomic_requests(alias)(view)
    _prefixes.add(routes.prefix)
    prefix, shared = (f"{each}/".removeprefix("/") for each in (routes.prefix, routes.shared_prefix))
    own = re_path(rf"^{prefix}(?P<route>health|steps/[^/]+/\w+)$", csrf_exempt(view))
    other = re_path(rf"^{shared}(?:.+/)?steps/[^/]+/(?:invoke|compensate)$", own.callback)
    return [own, _OtherVersion(other.pattern, other.callback)]


def run_like_a_request(action: Action, work: Work) -> Outputs:
    """A connection that has broken or grown old would otherwise stay with its thread for good."""
    close_old_connections()
    try:
        return _run(action, work)
    finally:
        close_old_connections()


async def close_broken_connections() -> None:
    await sync_to_async(close_old_connections)()


def _run(action: Action, work: Work) -> Outputs:
    """ATOMIC_REQUESTS is applied here: around the view it would commit, since a failure is an answer too."""
    # With once=, a refusal is committed although the function has failed.
    own = action.database.name if isinstance(action, Once) and isinstance(action.database, Alias) else None
    with ExitStack() as transactions:
        for alias, settings in connections.settings.items():
            if settings["ATOMIC_REQUESTS"] and alias != own:
                transactions.enter_context(transaction.atomic(alias))
        begun = work()
        # Under ASGI this awaits on the server's loop, and brings the ORM's calls back to this thread.
        outputs: Outputs = async_to_sync(awaited)(begun) if inspect.isawaitable(begun) else begun
        return outputs
