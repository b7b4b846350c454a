"""Feeds: running values, folded from the outputs of every Flow."""

import json
from functools import cached_property

from msgspec import Struct

from argyll.model.digests import digest
from argyll.model.events import Aggregate
from argyll.model.scripts import Script, Site, Use
from argyll.model.values import Json


class Feed(Struct, frozen=True, omit_defaults=True, dict=True):
    id: str
    name: str
    seed: str  # compact JSON text
    attributes: tuple[str, ...]  # in the user's order
    fold: Script
    description: str = ""
    space_id: str | None = None

    @cached_property
    def version(self) -> str:
        return digest(self.fold, json.loads(self.seed), sorted(self.attributes), self.space_id)

    @cached_property
    def aggregate(self) -> Aggregate:
        return Aggregate("feed", f"{self.id}:{self.version}")

    @cached_property
    def fold_site(self) -> Site:
        return Site(self.fold, Use.FOLD, ("feed", *self.attributes))


class FeedState(Struct, frozen=True):
    """The value of one version of a Feed."""

    id: str
    version: str
    value: Json
    updated_at: int
    next_sequence: int
