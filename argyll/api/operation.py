"""A row of the table, how it serves a request, and the one shape of every error."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial
from inspect import iscoroutinefunction
from typing import Any

from marshmallow import Schema
from werkzeug import Response
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound
from werkzeug.sansio.request import Request as Head

from argyll.api.acts import Audit, NoAudit, act_of
from argyll.api.request import Lane, Request
from argyll.engine.use_cases import UseCases
from argyll.model.audit import NO_ACT, Act, acting
from argyll.model.errors import Forbidden
from argyll.model.operations.access import AccessRole
from argyll.model.values.json import Json, dumps
from argyll.schemas.base import Shape, read, write
from argyll.schemas.blocks import showing_keys
from argyll.schemas.fields import Items, LimitsInForce

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_NO_QUERY = Shape()


@dataclass(frozen=True, eq=False)
class Operation:
    """What the use case returns is written by `answer`, unless it is a Response already.

    A plain function runs on a thread of its lane. An `async def` runs on web's event loop, and so must give
    whatever may take long to `request.run`.
    """

    name: str  # the operationId in OpenAPI
    route: str  # such as "GET /engine/flows/<id>"
    role: AccessRole | None  # the least that may call it. With None it needs no token
    summary: str  # without one, it is left out of OpenAPI
    use_case: Callable[[UseCases, Request], Any]
    answer: Schema | str  # or the media type of an answer that no schema writes
    _: KW_ONLY
    root: bool = False  # the role must be one that is good in every namespace
    for_approvers: bool = False  # they may call it too, and the use case keeps them to their own waits
    audit: Audit | NoAudit | None = None  # only a GET may leave it out
    status: int = 200
    lane: Lane = Lane.OTHER
    query: Schema | None = None
    body: Schema | None = None
    body_optional: bool = False
    raw_bodies: tuple[str, ...] = ()  # the media types of an object that the use case reads by itself
    also_with: tuple[int, ...] = ()  # more statuses that carry the answer
    refusals: tuple[int, ...] = ()  # besides those that its role, path and body imply

    def __post_init__(self) -> None:
        if self.method != "GET" and not self.audit:
            raise TypeError(f"{self.name} may change something, so its row must give audit=")

    @property
    def method(self) -> str:
        return self.route.split()[0]

    @property
    def path(self) -> str:
        return self.route.split()[1]

    @property
    def refuses_any_query(self) -> bool:
        """Without a schema for one. A write that knows no ?dry_run must refuse it, and not go ahead."""
        return self.role in (AccessRole.RUNNER, AccessRole.ADMIN)

    async def serve(self, request: Request, parts: Mapping[str, Any]) -> Response:
        """Checks the caller, reads the query and body, runs the use case, and writes. Raises a Refusal."""
        if self.role:
            request.caller = await request.identify()
            self._admit(request, self.role)
        await request.enter(self.lane)
        await request.enter_namespace()
        request.parts, request.query = parts, self._query_of(request)
        body = await request.read_body() if self.body else b""
        if not self._is_async:
            return await request.run(partial(self._serve_in_one_go, request, body))
        await request.digest(partial(self._load, request, body))
        del body  # the use case may wait for long
        with acting(self._act_of(request)):
            return self._written(await self.use_case(request.engine, request))

    def serve_now(self, request: Request, parts: Mapping[str, Any]) -> Response:
        """For a Request that does everything on the calling thread, and so needs no event loop."""
        try:
            self.serve(request, parts).send(None)
        except StopIteration as end:
            response: Response = end.value
            return response
        raise RuntimeError(f"{self.name} awaited something other than its Request")

    def _admit(self, request: Request, role: AccessRole) -> None:
        if self.root and (request.caller.root_role or 0) < role:
            raise Forbidden(f"this needs the role {role} in every namespace, as a root token has")
        if not (self.for_approvers and request.caller.is_approver):
            request.insist_on_role(role)

    def _serve_in_one_go(self, request: Request, body: bytes) -> Response:
        self._load(request, body)
        with acting(self._act_of(request)):
            answer = self.use_case(request.engine, request)
        with showing_keys() if self.role and request.caller.role is AccessRole.ADMIN else nullcontext():
            return self._written(answer)

    def _act_of(self, request: Request) -> Act:
        return act_of(request, self.audit) if self.role and self.audit else NO_ACT

    def _written(self, answer: object) -> Response:
        if isinstance(answer, Response):
            return answer
        if isinstance(self.answer, str):
            assert isinstance(answer, bytes | str)
            return Response(answer, self.status, content_type=self.answer)
        return json_response(write(self.answer, answer), self.status)

    def _query_of(self, request: Request) -> Any:
        query = self.query or (_NO_QUERY if self.refuses_any_query else None)
        if query and (request.head.query_string or self._needs_query):
            args = request.head.args
            lists = {name: args.getlist(name) for name in args if isinstance(query.fields.get(name), Items)}
            return read(query, args.to_dict() | lists)
        return {}

    def _load(self, request: Request, body: bytes) -> None:
        if self.body:
            json = request.parsed(body, self.body_optional)
            with LimitsInForce(request.limits):
                request.body = read(self.body, json)

    @cached_property
    def _is_async(self) -> bool:
        return iscoroutinefunction(self.use_case)

    @cached_property
    def _needs_query(self) -> bool:
        return bool(self.query and any(each.required for each in self.query.fields.values()))


def json_response(json: Json, status: int = 200) -> Response:
    return Response(dumps(json) + "\n", status, _HEADERS.get(status), content_type="application/json")


def error_response(status: int, message: str) -> Response:
    return json_response({"error": message, "status": status}, status)


def not_routed(error: HTTPException, head: Head) -> Response:
    path = head.path[:300]
    if head.headers.get("Upgrade", "").lower() == "websocket":
        return error_response(400, f"{path} is not a WebSocket; that is /engine/ws")
    if isinstance(error, MethodNotAllowed):
        allowed = ", ".join(sorted({*(error.valid_methods or ()), "OPTIONS"}))
        response = error_response(405, f"{path} takes {allowed}, not {head.method}")
        response.headers["Allow"] = allowed
        return response
    if isinstance(error, NotFound):
        return error_response(404, f"there is no route {path}")
    return error_response(error.code or 400, error.description or error.name)
