"""A namespace."""

import re
from typing import Any

from marshmallow import post_load

from argyll.model.definitions.headers import SECRET_PREFIX
from argyll.model.operations.namespaces import Namespace
from argyll.model.values.json import JsonObject
from argyll.schemas.base import Shape, mistake
from argyll.schemas.fields import Id, Items, Text

_LISTED = re.compile(rf"{SECRET_PREFIX}(?:[A-Za-z0-9_]+\*?|\*)")


class NamespaceSchema(Shape):
    id = Id(required=True)
    name = Text("Its id by default")
    secrets = Items(Text(), f"The {SECRET_PREFIX} variables that its definitions may name. Each may end in *")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Namespace:
        secrets = tuple(dict.fromkeys(data.get("secrets", ())))
        if not all(map(_LISTED.fullmatch, secrets)):  # not quoted, in case someone has pasted a secret
            raise mistake(
                "secrets", f"must be names of variables, as {SECRET_PREFIX}NAME or {SECRET_PREFIX}NA*"
            )
        return Namespace(data["id"], data.get("name") or data["id"], secrets)
