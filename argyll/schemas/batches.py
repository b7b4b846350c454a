"""The request that starts a batch, and its options, which are the body of its action on one Flow."""

import uuid
from typing import Any

from marshmallow import ValidationError, post_load, validate

from argyll.model.flows.batches import LEAST_RATE, MOST_FLOWS, USUAL_RATE, BatchAction, BatchRequest
from argyll.model.flows.views import FlowQuery
from argyll.model.values.json import JsonObject
from argyll.schemas import requests
from argyll.schemas.base import Shape, mistake
from argyll.schemas.fields import Choice, Flag, Id, Map, Number, Object, Value, Whole
from argyll.schemas.queries import LAST_SEQUENCE, Digits, FlowQuerySchema, PageQuerySchema

OPTIONS: dict[BatchAction, Shape] = {
    BatchAction.RETRY: requests.RetrySchema(),
    BatchAction.CANCEL: requests.CancelSchema(),
    BatchAction.RESOLVE: requests.ResolveSchema(),
    BatchAction.REPLAN: requests.ReplanSchema(),
    BatchAction.ERASE: Shape(),
}
_NOT_IN_OPTIONS = {
    "id": "names one new Flow, so a batch does not take it",
    "outputs": "are for one Flow: look each case up first",
    "fresh_key": "is for one Flow: look each case up first",
    "dry_run": "goes beside options, not in them",
}


class FlowFilterSchema(FlowQuerySchema):
    class Meta(Shape.Meta):
        exclude = ("limit", "cursor")


class BatchRequestSchema(Shape):
    action = Choice(OPTIONS, required=True)
    query = Object(FlowFilterSchema, data_key="filter", required=True)
    options = Map(Value(), "The body that the action takes for one Flow")
    rate = Number(
        f"At most so many Flows a second; {USUAL_RATE} by default",
        validate=validate.Range(LEAST_RATE, 10**9, error="must be from {min} to {max:,}"),
    )
    id = Id("Makes the request safe to repeat; the engine makes one by default")
    expect = Whole("Start nothing unless exactly so many Flows match")
    dry_run = Flag("Count and show the Flows, but start nothing")
    sample = Whole("How many Flows a dry run shows; 10 by default", most=MOST_FLOWS)

    @post_load(pass_original=True)
    def _build(self, data: JsonObject, sent: JsonObject, **_: Any) -> BatchRequest:
        if data["query"] == FlowQuery():
            raise mistake("filter", "is empty, and so would match every Flow")
        for name in (name for name, value in sent["filter"].items() if value in ("", [], {})):
            raise mistake(
                f"filter.{name}", "is empty, and so would pass every Flow; leave it out if you mean that"
            )
        options = {name: value for name, value in data.pop("options", {}).items() if value is not None}
        for name in options.keys() & _NOT_IN_OPTIONS:
            raise mistake(f"options.{name}", _NOT_IN_OPTIONS[name])
        try:
            OPTIONS[data["action"]].load(options)
        except ValidationError as error:
            raise ValidationError({"options": error.messages}) from None
        return BatchRequest(
            data.pop("id", None) or str(uuid.uuid4()), filter=sent["filter"], options=options, **data
        )


class BatchPageQuerySchema(PageQuerySchema):
    cursor = Digits("The next_cursor of the page before", most=LAST_SEQUENCE)  # type: ignore[assignment]
