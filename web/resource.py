"""A blueprint whose routes say, once, what they need, take and answer. Checks and OpenAPI both follow."""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any, TypeAlias

from flask import Blueprint, Response, request
from marshmallow import Schema
from msgspec import Struct

from argyll.schemas.base import Shape, read, write
from argyll.schemas.fields import LimitsInForce
from argyll.settings import AccessRole
from web.access import needs
from web.bodies import json_response, parse_body, read_bytes
from web.context import context

Handler: TypeAlias = Callable[..., Any]

_OPERATION = "argyll.operation"


class Operation(Struct, frozen=True):
    """The handler is given the path's parts, the query's fields and `body`, all by name.

    What it returns is written by `answer`, unless it is a Response already.
    """

    summary: str
    role: AccessRole | None
    answer: Schema | str  # or the media type of an answer that is not JSON
    status: int = 200
    query: Schema | None = None
    body: Schema | None = None
    body_optional: bool = False
    raw_bodies: tuple[str, ...] = ()  # the media types of an object that the handler reads by itself
    also_with: tuple[int, ...] = ()  # more statuses that carry the answer
    refusals: tuple[int, ...] = ()  # besides those that its role, path and body imply


class Resource(Blueprint):
    def __init__(self, name: str) -> None:
        super().__init__(name, __name__)

    def operation(
        self, route: str, *description: Any, name: str = "", **details: Any
    ) -> Callable[[Handler], Handler]:
        """Adds a route, such as "GET /engine/flows/<id>". The other arguments are an Operation's."""
        method, path = route.split()
        operation = Operation(*description, **details)

        def add(handler: Handler) -> Handler:
            view = needs(operation.role)(_view(operation, handler))
            vars(view)[_OPERATION] = operation
            self.add_url_rule(path, name or handler.__name__, view, methods=[method])
            if operation.status == HTTPStatus.SWITCHING_PROTOCOLS:  # routed apart from a plain GET
                self.add_url_rule(path, name or handler.__name__, view, websocket=True)
            return handler

        return add


def operation_of(view: Handler) -> Operation | None:
    return vars(view).get(_OPERATION)


def _view(operation: Operation, handler: Handler) -> Handler:
    # A catalog write that knows no ?dry_run must refuse it, and not go ahead.
    query = operation.query or (Shape() if operation.role is AccessRole.ADMIN else None)
    reads_empty_query = bool(query and any(each.required for each in query.fields.values()))

    @wraps(handler)
    def view(**arguments: Any) -> Response:
        if query and (request.query_string or reads_empty_query):
            arguments |= read(query, request.args.to_dict())
        if operation.body:
            limits = context().limits
            json = parse_body(read_bytes(limits.body_bytes), limits, operation.body_optional)
            with LimitsInForce(limits):
                arguments["body"] = read(operation.body, json)
        answer = handler(**arguments)
        if isinstance(answer, Response):
            return answer
        if isinstance(operation.answer, str):
            return Response(answer, operation.status, content_type=operation.answer)
        return json_response(write(operation.answer, answer), operation.status)

    return view
