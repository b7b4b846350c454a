"""Feeds: running values, folded from the outputs of every Flow."""

from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from argyll.model.definitions.scripts import Script, Site, Use
from argyll.model.definitions.steps import ValueType
from argyll.model.events import Aggregate
from argyll.model.values.digests import rounded_digest
from argyll.model.values.json import MISSING, Json, LongDecimal, Missing, loads, one_spelling

LONGEST_KEY = 500
_LARGEST_EXACT_FLOAT = 2**53


class BadKey(Exception):
    pass


def as_key(name: str, value: Json | Missing) -> str:
    """The key that a value of the Attribute `name` stands for. The error never quotes the value."""
    if value is MISSING:
        raise BadKey(f"the key {name!r} is missing")
    if type(value) in (int, float, LongDecimal) and (digits := one_spelling(value)).lstrip("-").isdigit():
        # A large float with many digits may be a rounded id, which other ids would share.
        if type(value) is float and abs(value) > _LARGEST_EXACT_FLOAT and len(digits.strip("-0")) > 15:
            raise BadKey(f"the key {name!r} must be text or an integer, and may have been rounded")
        value = digits
    if not isinstance(value, str):
        raise BadKey(f"the key {name!r} must be text or an integer, and is of type {ValueType.of(value)}")
    if not 1 <= len(value) <= LONGEST_KEY:
        raise BadKey(f"the key {name!r} must have 1 to {LONGEST_KEY} characters, and has {len(value)}")
    return value


def key_bytes(key: str) -> bytes:
    """In the same order as the keys. Users' JSON may hold lone surrogates."""
    return key.encode(errors="surrogatepass")


def key_text(key: bytes) -> str:
    return key.decode(errors="surrogatepass")


class FeedAddress(NamedTuple):
    """Names one value: a Feed has one for each of its versions, and a keyed Feed for each key in those."""

    id: str
    version: str
    key: str = ""

    @classmethod
    def of(cls, aggregate: Aggregate) -> "FeedAddress":
        feed_id, _, rest = aggregate.id.partition(":")
        version, _, key = rest.partition(":")
        return cls(feed_id, version, key)

    @property
    def aggregate(self) -> Aggregate:
        return Aggregate("feed", ":".join(self if self.key else self[:2]))


class OnChange(StrEnum):
    """What a write asks for the value of a Feed whose version it changes. Users may ask for the first two."""

    KEEP = "keep"
    RESET = "reset"
    REFUSE = "refuse"
    BY_VERSION = "by_version"


class Feed(Struct, frozen=True, omit_defaults=True, dict=True):
    id: str
    name: str
    seed: str  # compact JSON text
    attributes: tuple[str, ...]  # in the user's order
    fold: Script
    description: str = ""
    space_id: str | None = None
    key: str | None = None  # the name of an Attribute
    home: str = ""  # the version that holds its value, if not its own; set by the catalog, never by users

    @cached_property
    def version(self) -> str:
        key = [self.key] if self.key else []
        return rounded_digest(self.fold, loads(self.seed), sorted(self.attributes), self.space_id, *key)

    def address(self, key: str = "") -> FeedAddress:
        return FeedAddress(self.id, self.home or self.version, key)

    @cached_property
    def fold_site(self) -> Site:
        seed = loads(self.seed)
        members = seed.items() if isinstance(seed, dict) else [(None, seed)]
        lists = tuple(name for name, value in members if isinstance(value, list))
        given = ("feed", "key") if self.key else ("feed",)
        return Site(self.fold, Use.FOLD, (*given, *self.attributes), lists)


class FeedState(Struct, frozen=True):
    """What is at an address. For a keyed Feed and no key, that is the seed."""

    id: str
    version: str
    value: Json
    updated_at: int
    next_sequence: int
    keyed: bool = False
    key: str = ""
    failed_at: int | None = None  # when a fold into it last failed
    failed_keys: tuple[str, ...] = ()  # of a keyed Feed, for its readers. No store sets it

    @property
    def address(self) -> FeedAddress:
        return FeedAddress(self.id, self.version, self.key)


class ValueQuery(Struct, frozen=True):
    prefix: str = ""
    after: str = ""  # the last key of the page before
    limit: int = 100


class ValuePage(NamedTuple):
    values: list[FeedState]
    more_after: str | None
