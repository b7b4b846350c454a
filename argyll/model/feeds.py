"""Feeds: running values, folded from the outputs of every Flow."""

from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from argyll.model.digests import rounded_digest
from argyll.model.events import Aggregate
from argyll.model.scripts import Script, Site, Use
from argyll.model.values import Json, loads


class FeedKey(NamedTuple):
    """Names one value: a Feed has one for each of its versions."""

    id: str
    version: str

    @classmethod
    def of(cls, aggregate: Aggregate) -> "FeedKey":
        feed_id, _, version = aggregate.id.rpartition(":")
        return cls(feed_id, version)

    @property
    def aggregate(self) -> Aggregate:
        return Aggregate("feed", f"{self.id}:{self.version}")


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
        return rounded_digest(self.fold, loads(self.seed), sorted(self.attributes), self.space_id)

    @cached_property
    def key(self) -> FeedKey:
        return FeedKey(self.id, self.version)

    @cached_property
    def fold_site(self) -> Site:
        seed = loads(self.seed)
        members = seed.items() if isinstance(seed, dict) else [(None, seed)]
        lists = tuple(name for name, value in members if isinstance(value, list))
        return Site(self.fold, Use.FOLD, ("feed", *self.attributes), lists)


class FeedState(Struct, frozen=True):
    """The value of one version of a Feed."""

    id: str
    version: str
    value: Json
    updated_at: int
    next_sequence: int

    @property
    def key(self) -> FeedKey:
        return FeedKey(self.id, self.version)
