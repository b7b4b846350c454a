"""A script. Whether it compiles is for the catalog to say."""

from typing import Any

from marshmallow import post_load

from argyll.model.definitions.scripts import Script
from argyll.model.values.json import JsonObject
from argyll.schemas import spellings
from argyll.schemas.base import Shape
from argyll.schemas.fields import Text


class ScriptSchema(Shape):
    language = Text("argyll, lua, jpath or ale", required=True)
    text = Text(data_key="script", required=True)

    respell = staticmethod(spellings.script)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Script:
        return Script(**data)
