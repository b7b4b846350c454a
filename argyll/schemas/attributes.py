"""A Step's Attributes. On the wire each role keeps its options in a block; in the model they lie flat."""

from typing import Any

from marshmallow import ValidationError, post_load, pre_dump

from argyll.model.definitions.steps import Attribute, Collect, MetaKey, Role, ValueType
from argyll.model.values.json import JsonObject
from argyll.schemas import spellings
from argyll.schemas.base import Shape, mistake
from argyll.schemas.fields import Choice, Duration, Flag, Id, Literal, Name, Object, SetOf
from argyll.schemas.scripts import ScriptSchema

_NEEDS_BLOCK = {Role.CONST: "value", Role.META: "key", Role.FEED: "id"}


class MappingSchema(Shape):
    rename = Name("The name under which the Step sees or gives the value", data_key="name")
    transform = Object(ScriptSchema, data_key="script")

    respell = staticmethod(spellings.mapping)

    @post_load
    def _check(self, data: JsonObject, **_: Any) -> JsonObject:
        if not data:
            raise ValidationError("needs a name, a script or both")
        return data


class OutputBlockSchema(Shape):
    mapping = Object(MappingSchema)


class RequiredBlockSchema(OutputBlockSchema):
    collect = Choice(Collect, "Which of the candidates the Step receives; first by default")
    match = Object(ScriptSchema)
    for_each = Flag("One Work Item for each element")
    providers = SetOf(Id(), "The only Steps whose values count", data_key="from")


class OptionalBlockSchema(RequiredBlockSchema):
    literal = Literal("A JSON literal in a string", data_key="default")
    deadline = Duration("How long to wait for a value")


class ConstBlockSchema(Shape):
    nullable = ("value",)
    literal = Literal("A JSON literal in a string", data_key="value", required=True)


class MetaBlockSchema(Shape):
    meta_key = Choice(MetaKey, data_key="key", required=True)


class FeedBlockSchema(Shape):
    feed_id = Id(data_key="id", required=True)
    feed_key = Name("For a keyed Feed: the required input that has the key", data_key="key")


class AttributeSchema(Shape):
    """Loads as the fields of an Attribute, all but its name."""

    role = Choice(Role, required=True)
    type = Choice(ValueType, "any by default")
    compensated = Flag("Sent to the compensation endpoint")
    indexed = Flag("Its values tag the root Flow as NAME:VALUE")
    sensitive = Flag("Its values are stored encrypted, and shown as [sensitive]")
    required = Object(RequiredBlockSchema)
    optional = Object(OptionalBlockSchema)
    const = Object(ConstBlockSchema)
    meta = Object(MetaBlockSchema)
    feed = Object(FeedBlockSchema)
    output = Object(OutputBlockSchema)

    @post_load
    def _flatten(self, data: JsonObject, **_: Any) -> JsonObject:
        role = data["role"]
        block: JsonObject = data.pop(role, {})
        for other in Role:
            if other in data:
                raise mistake(other, f"is the block of another role; this Attribute's role is {role}")
        if not block and role in _NEEDS_BLOCK:
            raise mistake(f"{role}.{_NEEDS_BLOCK[role]}", f"is required for the role {role}")
        if block.get("providers") == ():
            raise mistake(f"{role}.from", "must name at least one Step")
        if data.get("indexed") and role is Role.META:
            raise mistake("indexed", "does not apply to the role meta")
        mapping: JsonObject = block.pop("mapping", {})
        return data | block | mapping

    @pre_dump
    def _nest(self, attribute: Attribute, **_: Any) -> JsonObject:
        block = _given(
            collect=attribute.collect is not Collect.FIRST and attribute.collect,
            match=attribute.match,
            for_each=attribute.for_each,
            mapping=_given(rename=attribute.rename, transform=attribute.transform),
            literal=attribute.literal,
            deadline=attribute.deadline,
            meta_key=attribute.meta_key,
            feed_id=attribute.feed_id,
            feed_key=attribute.feed_key,
            providers=attribute.providers,
        )
        head = {"role": attribute.role, "type": attribute.type}
        return head | _given(
            compensated=attribute.compensated,
            indexed=attribute.indexed,
            sensitive=attribute.sensitive,
            **{attribute.role.value: block},
        )


def _given(**fields: Any) -> JsonObject:
    return {name: value for name, value in fields.items() if value}
