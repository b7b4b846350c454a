"""A plan, and the catalog from which it is made."""

from typing import Any

from marshmallow import pre_dump

from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.plans import Wire
from argyll.model.values.json import JsonObject
from argyll.schemas.base import View
from argyll.schemas.feeds import FeedSchema
from argyll.schemas.fields import Id, Instant, Items, Map, Object, Text
from argyll.schemas.goals import Goals
from argyll.schemas.spaces import SpaceSchema
from argyll.schemas.steps import StepSchema


class WireSchema(View):
    providers = Items(Id(), required=True)
    consumers = Items(Id(), required=True)


class PlannedFeedSchema(View):
    feed = Object(FeedSchema, required=True)
    sources = Items(Id(), "The planned Steps that fold into it", required=True)


class ExcludedSchema(View):
    missing = Map(Items(Text()), "Steps whose inputs nothing provides", required=True)
    satisfied = Map(Items(Text()), "Steps that the given values make needless", required=True)
    blocked = Map(Items(Text()), "Steps that need a given value to be absent", required=True)


class PlanSchema(View):
    goals = Goals(required=True)
    required = Items(Text(), "The inputs that a start must still give", required=True)
    steps = Map(Object(StepSchema), required=True)
    attributes = Map(Object(WireSchema), required=True)
    children = Map(Object(lambda: PlanSchema()), "By flow Step", required=True)
    feeds = Map(Object(PlannedFeedSchema), required=True)
    excluded = Object(ExcludedSchema, required=True)


class CatalogSchema(View):
    steps = Map(Object(StepSchema), required=True)
    spaces = Map(Object(SpaceSchema), required=True)
    feeds = Map(Object(FeedSchema), required=True)
    attributes = Map(Object(WireSchema), required=True)
    last_updated = Instant(required=True)

    @pre_dump
    def _take_apart(self, catalog: Catalog, **_: Any) -> JsonObject:
        providers, consumers = catalog.providers, catalog.consumers
        return {
            "steps": dict(sorted(catalog.steps.items())),
            "spaces": dict(sorted(catalog.spaces.items())),
            "feeds": dict(sorted(catalog.feeds.items())),
            "attributes": {
                name: Wire(providers.get(name, ()), consumers.get(name, ()))
                for name in sorted(providers | consumers)
            },
            "last_updated": catalog.updated_at,
        }
