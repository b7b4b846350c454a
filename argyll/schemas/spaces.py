"""A Space definition, and the preview of one."""

from typing import Any

from marshmallow import ValidationError, post_load, pre_dump

from argyll.model.definitions.catalog import Space
from argyll.model.values.json import JsonObject
from argyll.schemas.base import parts
from argyll.schemas.fields import NOT_EMPTY, Id, Object, SetOf, Tags
from argyll.schemas.scripts import ScriptSchema
from argyll.schemas.steps import NamedSchema


class SpaceSchema(NamedSchema):
    selector = Object(ScriptSchema)
    qbe = SetOf(
        Tags(), "A Step is in when it has every tag of any one list", 100, "lists", validate=NOT_EMPTY
    )

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Space:
        if ("selector" in data) == ("qbe" in data):
            raise ValidationError("a Space needs either a selector or a qbe, and not both")
        return Space(**self.named(data))

    @pre_dump
    def _take_apart(self, space: Space, **_: Any) -> JsonObject:
        return parts(space)


class DraftSpaceSchema(SpaceSchema):
    id = Id(load_default="preview")
