"""The `flow` block of a Step: a sub-flow, a loop or detached Flows."""

from collections.abc import Callable
from typing import Any

from marshmallow import ValidationError, post_load, pre_dump

from argyll.model.definitions.loops import OnMax, Repeat
from argyll.model.definitions.steps import Detach, Handling, OnFailure, Role, Step, SubFlow
from argyll.model.definitions.templates import PLACEHOLDER
from argyll.model.definitions.waits import key_placeholders
from argyll.model.limits import Limits
from argyll.model.values.json import Json, JsonObject
from argyll.model.waiting.signals import check_key
from argyll.schemas.base import Built, Shape, at, mistake, parts
from argyll.schemas.fields import (
    Choice,
    Duration,
    Id,
    Items,
    LimitsInForce,
    Map,
    Name,
    Object,
    Plain,
    Text,
    Whole,
)
from argyll.schemas.goals import Goals
from argyll.schemas.requests import FlowRequestSchema
from argyll.schemas.scripts import ScriptSchema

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
    tenant = _OF_A_START["tenant"]
    warn_after = _OF_A_START["warn_after"]
    timeout = _OF_A_START["timeout"]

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


class RepeatSchema(Shape):
    until = Object(ScriptSchema, required=True)
    max = Whole("The most passes", least=1, required=True)
    carry = Map(Name(), "By the next pass's input: the Attribute of this pass that gives it", Name())
    delays = Items(Duration("Before the second pass, the third, and so on"), "The last one repeats")
    signal = Id("One that ends a delay early, and brings new inputs")
    key = Text("Text with {placeholders} for required inputs; the root Flow's id by default")
    on_max = Choice(OnMax, "fail by default; continue completes the Step with the last pass")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Repeat:
        if data["max"] > (most := LimitsInForce.get(Limits()).work_items):
            raise mistake("max", f"must be at most {most}, the limit on a Step's work items")
        if "key" in data and "signal" not in data:
            raise mistake("key", "needs a signal to wait for")
        with at("key"):
            if "key" in data and not key_placeholders(data["key"]):
                check_key(data["key"])
        return Repeat(carry=tuple(sorted(data.pop("carry", {}).items())), **data)

    @pre_dump
    def _take_apart(self, repeat: Repeat, **_: Any) -> JsonObject:
        on_max = None if repeat.on_max is OnMax.FAIL else repeat.on_max
        return parts(repeat) | {"carry": dict(repeat.carry) or None, "on_max": on_max}


class SubFlowSchema(Built):
    builds = SubFlow
    goals = Goals(required=True)
    space_id = Id("The parent's Space by default")
    detach = _Detaching("Each item starts a root Flow. Its texts may hold {placeholders} for inputs")
    repeat = Object(RepeatSchema)


def check_flow(step: Step, flow: SubFlow) -> None:
    if (flow.detach or flow.repeat) and step.handling is Handling.MEMOIZED:
        raise mistake("handling", f"a Step with {'detach' if flow.detach else 'repeat'} can't be memoized")
    if flow.repeat:
        _check_loop(step, flow.repeat)
    inputs = {each.invocation_name for each in step.inputs}
    for field, texts in step.shown_texts.items():
        with at(field):
            names = [name for text in texts for name in key_placeholders(text)]
        if (name := next((each for each in names if each not in inputs), None)) is not None:
            raise mistake(field, f"the placeholder {{{name[:200]}}} is not the invocation name of an input")


def _check_loop(step: Step, repeat: Repeat) -> None:
    if other := "detach" if step.detach else "for_each" if step.for_each else None:
        raise mistake("flow.repeat", f"can't be given together with {other}: put one Step inside the other")
    if step.work.parallelism > 1:
        raise mistake("work_config.parallelism", "does not apply to a loop, whose passes run one by one")
    if step.work.on_failure is OnFailure.CONTINUE:
        problem = "does not apply to a loop: to go round again after a failure, give its goals an else"
        raise mistake("work_config.on_failure", problem)
    inputs = {each.invocation_name: each for each in step.inputs}
    for name, _ in repeat.carry:
        if name not in inputs or inputs[name].role is Role.META:
            raise mistake(f"flow.repeat.carry.{name}", "is not the invocation name of an input")
    for name in key_placeholders(repeat.key or ""):
        if name in inputs and inputs[name].role is Role.OPTIONAL:
            raise mistake("flow.repeat.key", f"the placeholder {{{name}}} is for an optional input")
