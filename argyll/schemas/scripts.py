"""A script. Whether it compiles is for the catalog to say."""

from argyll.model.definitions.scripts import Script
from argyll.schemas import spellings
from argyll.schemas.base import Built
from argyll.schemas.fields import Text


class ScriptSchema(Built):
    builds = Script
    language = Text("argyll, lua, jpath or ale", required=True)
    text = Text(data_key="script", required=True)

    respell = staticmethod(spellings.script)
