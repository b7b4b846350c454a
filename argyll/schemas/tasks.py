"""The `task` block of a Step."""

from typing import Any

from marshmallow import post_load, pre_dump, validate

from argyll.model.definitions.headers import SECRET_PREFIX, is_secret_reference
from argyll.model.definitions.steps import Task, TaskAction, UndoWhen
from argyll.model.values.json import JsonObject
from argyll.schemas.base import Shape, mistake, parts
from argyll.schemas.fields import Choice, Duration, Object, Text

_PRINTABLE = validate.Regexp(
    r"[^\s\x00-\x1f\ud800-\udfff]{1,255}\Z", error="must be 1 to 255 printable characters, with no spaces"
)


class TaskActionSchema(Shape):
    name = Text("The Celery task's", required=True, validate=_PRINTABLE)
    queue = Text("celery by default; for a compensation, the invocation's", validate=_PRINTABLE)
    timeout = Duration("How long one attempt may take, from its message to its callback")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> TaskAction:
        return TaskAction(timeout=data.pop("timeout", 0) or None, **data)

    @pre_dump
    def _take_apart(self, action: TaskAction, **_: Any) -> JsonObject:
        return parts(action) | {"when": None if action.when is UndoWhen.SUCCEEDED else action.when}


class TaskUndoSchema(TaskActionSchema):
    when = Choice(UndoWhen, "succeeded by default; with attempted, work in doubt is undone too")


class TaskSchema(Shape):
    broker = Text("${ARGYLL_SECRET_NAME}, which holds the broker's URL", required=True)
    invoke = Object(TaskActionSchema, required=True)
    compensate = Object(TaskUndoSchema)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Task:
        if not is_secret_reference(data["broker"]):
            raise mistake(
                "broker", f"must be a secret's reference, as in ${{{SECRET_PREFIX}BROKER}}, and not a URL"
            )
        return Task(**data)
