"""The `http` block of a service Step."""

from typing import Any

from marshmallow import post_load, pre_dump, validates_schema

from argyll.model.headers import check_header
from argyll.model.steps import MAX_FOLLOWS, Http, HttpAction, Method, Mode, UndoWhen
from argyll.model.templates import placeholders
from argyll.model.values import JsonObject
from argyll.schemas.base import Shape, at, mistake, parts
from argyll.schemas.fields import Choice, Duration, Flag, Map, Object, Text, Whole
from argyll.schemas.scripts import ScriptSchema


class ActionSchema(Shape):
    endpoint = Text("An http(s) URL; its path and query may hold {placeholders}", required=True)
    method = Choice(Method, "POST by default")
    mode = Choice(Mode, "sync by default")
    timeout = Duration("How long one attempt may take, through any callback")
    request = Object(ScriptSchema)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> HttpAction:
        with at("endpoint"):
            placeholders(data["endpoint"])
        # Clients that can't leave a number out send 0 for "not set".
        return HttpAction(timeout=data.pop("timeout", 0) or None, **data)

    @pre_dump
    def _take_apart(self, action: HttpAction, **_: Any) -> JsonObject:
        return parts(action) | {"when": None if action.when is UndoWhen.SUCCEEDED else action.when}


class InvokeSchema(ActionSchema):
    response = Object(ScriptSchema)
    max_follows = Whole(f"How often the response script may follow; {MAX_FOLLOWS} by default", least=1)

    @validates_schema
    def _check(self, data: JsonObject, **_: Any) -> None:
        if "response" in data and data.get("mode") is Mode.ASYNC:
            raise mistake("response", "needs the mode sync, since an async action's result comes by callback")


class CompensateSchema(ActionSchema):
    envelope = Flag('Send {"input": ..., "output": ...} in place of the compensated Attributes')
    when = Choice(UndoWhen, "succeeded by default; with attempted, work in doubt is undone too")


class HttpSchema(Shape):
    invoke = Object(InvokeSchema, required=True)
    compensate = Object(CompensateSchema)
    health = Text("A URL to poll with GET")
    headers = Map(Text(), "Added to every call; a value may hold ${ARGYLL_SECRET_NAME}")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Http:
        with at("health"):
            if "health" in data and (names := placeholders(data["health"])):
                raise mistake("health", f"has no inputs, so it can't fill the placeholder {{{names[0]}}}")
        headers = tuple(sorted(data.pop("headers", {}).items()))
        _check_headers(headers)
        return Http(headers=headers, **data)

    @pre_dump
    def _take_apart(self, http: Http, **_: Any) -> JsonObject:
        return parts(http) | {"headers": dict(http.headers) or None}


def _check_headers(headers: tuple[tuple[str, str], ...]) -> None:
    seen = set()
    for name, value in headers:
        with at("headers"):
            check_header(name, value)
        if name.lower() in seen:
            raise mistake("headers", f"the header {name} is given twice")
        seen.add(name.lower())
