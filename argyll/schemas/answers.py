"""Answers that several routes share."""

from functools import cache
from typing import Any

from marshmallow import post_dump, pre_dump

from argyll.model.values.json import JsonObject
from argyll.schemas.base import View
from argyll.schemas.fields import Choice, Count, Instant, Items, Object, Text, Values


class ErrorSchema(View):
    error = Text("What is wrong, and where", required=True)
    status = Count(required=True)


class MessageSchema(View):
    message = Text(required=True)


class WarningSchema(View):
    id = Text('The definition, named like "step/charge"', required=True)
    text = Text(required=True)


class WarnedSchema(View):
    """An answer to a catalog write."""

    warnings = Items(Object(WarningSchema), "What is allowed but may surprise. Absent when there is none")

    @post_dump
    def _omit_empty(self, answer: JsonObject, **_: Any) -> JsonObject:
        warnings = answer.pop("warnings", None)
        return answer | {"warnings": warnings} if warnings else answer


class AccessSchema(View):
    role = Choice(("reader", "operator", "admin"), required=True)


class EventSchema(View):
    sequence = Count("From 0 within its aggregate, with no gap", required=True)
    at = Instant(data_key="timestamp", required=True)
    type = Text(required=True)
    aggregate = Items(Text(), data_key="aggregate_id", required=True)
    data = Values(required=True)


@cache
def listing(plural: str, element: type[View]) -> View:
    """Writes a list as {plural: [...], "count": n}."""

    class Listing(View):
        elements = Items(Object(element), data_key=plural, required=True)
        count = Count(required=True)

        @pre_dump
        def _count(self, elements: list[Any], **_: Any) -> JsonObject:
            return {"elements": elements, "count": len(elements)}

    Listing.__name__ = f"{plural.title()}Schema"
    return Listing()


def saved(key: str, element: type[View]) -> View:
    """Writes {"message": ..., key: definition}, and any warnings."""

    class Saved(MessageSchema, WarnedSchema):
        definition = Object(element, data_key=key, required=True)

    Saved.__name__ = f"Saved{key.title()}Schema"
    return Saved()


EVENTS = listing("events", EventSchema)
