"""The request that makes a token."""

from typing import Any

from marshmallow import ValidationError, post_load

from argyll.model.operations.access import AccessRole
from argyll.model.values.json import JsonObject
from argyll.schemas.base import Shape
from argyll.schemas.fields import Choice, Id, Instant, SetOf, Text


def _check_group(name: str) -> None:
    if not (0 < len(name) <= 200 and name.isprintable()):
        raise ValidationError("must be 1 to 200 printable characters")


class TokenRequestSchema(Shape):
    name = Id("What events and the audit log call its holder", required=True)
    role = Choice(tuple(map(str, AccessRole)), required=True)
    groups = SetOf(Text(validate=_check_group), "A wait may be assigned to any of them", 100, "groups")
    expires_at = Instant("By default it lasts until it is revoked")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> JsonObject:
        return data | {"role": AccessRole[data["role"].upper()]}
