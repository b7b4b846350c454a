"""Goals: a list of Step ids, or a set of them with a fallback."""

from collections.abc import Callable
from typing import Any

from marshmallow import ValidationError

from argyll.model.definitions.steps import GoalSets
from argyll.model.values.json import Json, JsonObject
from argyll.schemas.base import Shape
from argyll.schemas.fields import NOT_EMPTY, Id, Items, Object, Plain, check_count

_STEPS = Items(Id(), of="goals", validate=NOT_EMPTY, required=True)


class Goals(Plain):
    def _deserialize(self, value: Json, *_: Any, **__: Any) -> GoalSets:
        if isinstance(value, list):
            return (_once_each(_STEPS.deserialize(value)),)
        if not isinstance(value, dict):
            raise ValidationError('must be a list of Step ids, or {"steps": [...], "else": ...}')
        sets: list[tuple[str, ...]] = []
        while isinstance(value, dict):  # a loop, since a long chain of fallbacks would exhaust the stack
            link = self._link(value, len(sets))
            sets.append(_once_each(link["steps"]))
            check_count(sum(map(len, sets)), of="goals")
            value = link.get("fallback")
        sets += self._last(value, len(sets))
        check_count(sum(map(len, sets)), of="goals")
        return tuple(sets)

    def _link(self, value: JsonObject, depth: int) -> Any:
        try:
            return _LINK.load(value)
        except ValidationError as error:
            raise _below_else(error, depth) from None

    def _last(self, value: Json, depth: int) -> GoalSets:
        try:
            return () if value is None else self._deserialize(value)
        except ValidationError as error:
            raise _below_else(error, depth) from None

    def _serialize(self, value: Any, *_: Any, **__: Any) -> JsonObject:
        goals: JsonObject = {}
        for steps in reversed(value):
            goals = {"steps": list(steps), "else": goals} if goals else {"steps": list(steps)}
        return goals

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"anyOf": [describe(_STEPS), describe(Object(GoalSetSchema))]}


class GoalSetSchema(Shape):
    steps = _STEPS
    fallback = Plain("The goals to pursue if these fail, in either form", data_key="else")


_LINK = GoalSetSchema()


def _once_each(steps: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(steps))


def _below_else(error: ValidationError, depth: int) -> ValidationError:
    return ValidationError({".".join(["else"] * depth): error.messages}) if depth else error
