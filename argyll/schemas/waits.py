"""The `wait` block of a wait Step."""

from collections.abc import Callable
from typing import Any

from marshmallow import ValidationError, post_load, pre_dump
from msgspec.structs import asdict

from argyll.model.definitions import waits
from argyll.model.definitions.waits import WaitFor
from argyll.model.values.json import Json, JsonObject, dumps, loads
from argyll.model.waiting.signals import check_key
from argyll.schemas.base import Shape, at, mistake
from argyll.schemas.fields import Id, Plain, Text, Values


class DurationOrInput(Plain):
    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": ["number", "string"]}


class WaitForSchema(Shape):
    duration = DurationOrInput('Milliseconds from the item\'s start, or "{input}"', data_key="for")
    until = Text('An RFC 3339 time with its offset, or "{input}"')
    signal = Id("The name of the signal to wait for")
    key = Text("Text with {placeholders} for required inputs; the root Flow's id by default")
    otherwise = Values("The response if time runs out before the signal comes")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> WaitFor:
        _check_together(data)
        if "duration" in data and waits.named_input(data["duration"]) is None:
            with at("for"):
                data["duration"] = waits.duration(data["duration"])
        if "until" in data and waits.named_input(data["until"]) is None:
            with at("until"):
                waits.instant(data["until"])
        with at("key"):
            if "key" in data and not waits.key_placeholders(data["key"]):
                check_key(data["key"])
        if "otherwise" in data:
            if not isinstance(data["otherwise"], dict):
                raise mistake("otherwise", "must be an object")
            data["otherwise"] = dumps(data["otherwise"])
        return WaitFor(**data)

    @pre_dump
    def _take_apart(self, block: WaitFor, **_: Any) -> JsonObject:
        return asdict(block) | {"otherwise": block.otherwise and loads(block.otherwise)}


def _check_together(data: JsonObject) -> None:
    times = data.keys() & {"duration", "until"}
    if not times and "signal" not in data:
        raise ValidationError("needs signal, for or until")
    if len(times) > 1:
        raise mistake("until", "can't be given together with for")
    for name in ("key", "otherwise"):
        if name in data and "signal" not in data:
            raise mistake(name, "needs a signal to wait for")
    if "otherwise" in data and not times:
        raise mistake("otherwise", "needs for or until, since without them time never runs out")
