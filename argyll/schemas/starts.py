"""Several starts in one request. Each is judged by itself."""

from collections.abc import Callable
from typing import Any

from marshmallow import post_load

from argyll.model.errors import Invalid
from argyll.model.values.json import Json, JsonObject
from argyll.schemas.answers import view
from argyll.schemas.base import Shape, read
from argyll.schemas.fields import Items, Object, Value
from argyll.schemas.requests import Start, StartSchema

_MOST_STARTS = 1000
_START = StartSchema()


class _UnreadStart(Value):
    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return describe(Object(StartSchema))


class StartsSchema(Shape):
    flows = Items(_UnreadStart(), required=True, most=_MOST_STARTS, of="starts")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> list[Start | Invalid]:
        return [_start(each) for each in data["flows"]]


def _start(json: Json) -> Start | Invalid:
    try:
        start: Start = read(_START, json, "the start")
    except Invalid as refusal:
        return Invalid(str(refusal))  # without the traceback, which holds the whole body
    return start


_RESULT = view("StartResult", flow_id=str | None, status=int | None, error=str | None)
STARTED_MANY = view("StartedMany", results=list[type(_RESULT)])  # type: ignore[misc]
