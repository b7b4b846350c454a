"""The `http` block of a service Step."""

from typing import Any

from marshmallow import post_load, pre_dump, validates_schema

from argyll.model.definitions.headers import check_header
from argyll.model.definitions.steps import MAX_FOLLOWS, Http, HttpAction, Method, Mode, UndoWhen
from argyll.model.definitions.templates import is_path, placeholders
from argyll.model.values.json import JsonObject
from argyll.schemas.base import Shape, at, mistake, parts
from argyll.schemas.fields import Choice, Duration, Flag, Id, Map, Object, Text, Whole
from argyll.schemas.scripts import ScriptSchema


class ActionSchema(Shape):
    endpoint = Text(
        "An http(s) URL, or with a connection a path; its path and query may hold {placeholders}",
        required=True,
    )
    method = Choice(Method, "POST by default")
    mode = Choice(Mode, "sync by default")
    timeout = Duration("How long one attempt may take, through any callback")
    request = Object(ScriptSchema)
    response = Object(ScriptSchema)
    max_follows = Whole(f"How often the response script may follow; {MAX_FOLLOWS} by default", least=1)

    @validates_schema
    def _check(self, data: JsonObject, **_: Any) -> None:
        if "response" in data and data.get("mode") is Mode.ASYNC:
            raise mistake("response", "needs the mode sync, since an async action's result comes by callback")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> HttpAction:
        # Clients that can't leave a number out send 0 for "not set".
        return HttpAction(timeout=data.pop("timeout", 0) or None, **data)

    @pre_dump
    def _take_apart(self, action: HttpAction, **_: Any) -> JsonObject:
        return parts(action) | {"when": None if action.when is UndoWhen.SUCCEEDED else action.when}


class CompensateSchema(ActionSchema):
    envelope = Flag('Send {"input": ..., "output": ...} in place of the compensated Attributes')
    when = Choice(UndoWhen, "succeeded by default; with attempted, work in doubt is undone too")


class HttpSchema(Shape):
    invoke = Object(ActionSchema, required=True)
    compensate = Object(CompensateSchema)
    health = Text("A URL to poll with GET, or with a connection a path")
    headers = Map(Text(), "Added to every call; a value may hold ${ARGYLL_SECRET_NAME}")
    connection = Id("The Connection through which all its calls go")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Http:
        has_connection = "connection" in data
        for action in ("invoke", "compensate"):
            if action in data:
                _check_endpoint(f"{action}.endpoint", data[action].endpoint, has_connection)
        if "health" in data and (names := _check_endpoint("health", data["health"], has_connection)):
            raise mistake("health", f"has no inputs, so it can't fill the placeholder {{{names[0]}}}")
        return Http(headers=sorted_headers(data.pop("headers", {})), **data)

    @pre_dump
    def _take_apart(self, http: Http, **_: Any) -> JsonObject:
        return parts(http) | {"headers": dict(http.headers) or None}


def _check_endpoint(field: str, endpoint: str, has_connection: bool) -> tuple[str, ...]:
    """Returns its placeholders."""
    if has_connection and not is_path(endpoint):
        raise mistake(field, "must be a path that starts with /, since the step has a connection")
    if is_path(endpoint) and not has_connection:
        raise mistake(field, "must start with http:// or https://, unless http.connection names a connection")
    with at(field):
        return placeholders(endpoint)


def sorted_headers(given: dict[str, str]) -> tuple[tuple[str, str], ...]:
    """Checks them too."""
    headers, seen = tuple(sorted(given.items())), set()
    for name, value in headers:
        with at("headers"):
            check_header(name, value)
        if name.lower() in seen:
            raise mistake("headers", f"the header {name} is given twice")
        seen.add(name.lower())
    return headers
