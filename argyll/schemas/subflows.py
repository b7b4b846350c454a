"""The `flow` block of a Step: a sub-flow, or detached Flows."""

from collections.abc import Callable
from typing import Any

from marshmallow import ValidationError, pre_dump

from argyll.model.definitions.steps import Detach, Handling, Step, SubFlow
from argyll.model.definitions.templates import PLACEHOLDER
from argyll.model.definitions.waits import key_placeholders
from argyll.model.values.json import Json, JsonObject
from argyll.schemas.base import Built, at, mistake, parts
from argyll.schemas.fields import Id, Object, Plain, Text
from argyll.schemas.goals import Goals
from argyll.schemas.requests import FlowRequestSchema

_OF_A_START = FlowRequestSchema().fields


class _IdWithPlaceholders(Text):
    def _deserialize(self, value: Json, *_: Any, **__: Any) -> str:
        text = super()._deserialize(value)
        Id().deserialize(PLACEHOLDER.sub("x", text))
        return text


class DetachSchema(Built):
    builds = Detach
    id = _IdWithPlaceholders("By default the item's token fixes one")
    tags = _OF_A_START["tags"]
    exclusive = _OF_A_START["exclusive"]
    priority = _OF_A_START["priority"]

    @pre_dump
    def _take_apart(self, detach: Detach, **_: Any) -> JsonObject:
        return parts(detach)


_DETACH = DetachSchema()


class _Detaching(Plain):
    def _deserialize(self, value: Json, *_: Any, **__: Any) -> Any:
        if isinstance(value, bool):
            return Detach() if value else None
        if not isinstance(value, dict):
            raise ValidationError("must be true, or an object with any of a start's options")
        return _DETACH.load(value)

    def _serialize(self, value: Any, *_: Any, **__: Any) -> Json:
        return _DETACH.dump(value) or True

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"anyOf": [{"type": "boolean"}, describe(Object(DetachSchema))]}


class SubFlowSchema(Built):
    builds = SubFlow
    goals = Goals(required=True)
    space_id = Id("The parent's Space by default")
    detach = _Detaching("Each item starts a root Flow. Its texts may hold {placeholders} for inputs")


def check_flow(step: Step, flow: SubFlow) -> None:
    if flow.detach and step.handling is Handling.MEMOIZED:
        raise mistake("handling", "a Step that starts detached Flows can't be memoized")
    inputs = {each.invocation_name for each in step.inputs}
    for field, texts in step.shown_texts.items():
        with at(field):
            names = [name for text in texts for name in key_placeholders(text)]
        if (name := next((each for each in names if each not in inputs), None)) is not None:
            raise mistake(field, f"the placeholder {{{name[:200]}}} is not the invocation name of an input")
