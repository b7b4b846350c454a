"""What becomes of a Feed's value when its definition changes.

A value is stored under a version. A definition that goes on with it names that version as its `home`, so
nothing is copied, and the Flows under way fold into the same rows as the new ones.

| The write asks | The Feed then has                                                              |
| -------------- | ------------------------------------------------------------------------------ |
| `keep`         | Its current value                                                              |
| `reset`        | Its seed                                                                       |
| `refuse`       | What `keep` gives if that is all the same to it. Otherwise the write is a 409  |
| `by_version`   | What the definition's own version has: its seed, or its value when last in use |
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from msgspec.structs import replace

from argyll.model.definitions.catalog import Catalog, Definition, Ref
from argyll.model.definitions.feeds import Feed, FeedAddress, FeedState, OnChange
from argyll.model.errors import Conflict, Invalid
from argyll.model.values.digests import digest
from argyll.model.values.json import loads, same

Stored: TypeAlias = Mapping[FeedAddress, FeedState]
"""What is at some addresses. For a keyed version that has keys, it is the state of one of them."""


def new_versions(before: Catalog, given: Iterable[Definition | None]) -> Iterator[tuple[Feed, Feed]]:
    for new in given:
        if isinstance(new, Feed) and (old := before.feeds.get(new.id)) and old.version != new.version:
            yield old, new


def addresses(before: Catalog, given: Iterable[Definition]) -> set[FeedAddress]:
    """Those that `with_home` and the warnings need to know of."""
    return {feed.address() for pair in new_versions(before, given) for feed in pair}


def with_home(catalog: Catalog, new: Feed, asked: OnChange, stored: Stored) -> Feed:
    if not (old := catalog.feeds.get(new.id)):
        return new
    if old.version != new.version:
        if asked is OnChange.BY_VERSION:
            return new
        if asked is OnChange.KEEP and old.key != new.key:
            raise Invalid(f"{Ref.to(new)}: key: it has changed, so the value can't be kept; use feeds=reset")
        if asked is OnChange.REFUSE and _would_lose(old, new, stored[old.address()]):
            raise Conflict(_refusal(old, new))
        if asked is OnChange.RESET or old.key != new.key:
            is_taken = new.address() in stored
            return replace(new, home=digest(new.version, catalog.revision)) if is_taken else new
    # Also if nothing has folded yet: a first fold may commit before this write does, or just after.
    home = old.address().version
    return new if home == new.version else replace(new, home=home)


def check_may_be_pruned(feed: Feed, asked: OnChange, state: FeedState) -> None:
    if asked is not OnChange.RESET and (state.key or state.next_sequence):
        raise Conflict(
            f"{Ref.to(feed)} has folded, and would be pruned: give feeds=reset to delete it all the same"
        )


def _would_lose(old: Feed, new: Feed, state: FeedState) -> bool:
    if old.key:
        return bool(state.key)
    is_at_seed = same(state.value, loads(old.seed))
    return not is_at_seed or (state.next_sequence > 0 and not same(state.value, loads(new.seed)))


def _refusal(old: Feed, new: Feed) -> str:
    keep = "feeds=keep to go on from what it holds, or " if old.key == new.key else ""
    lost = "the values of its keys" if old.key else "its value"
    return f"{Ref.to(new)} has changed, and would lose {lost}: give {keep}feeds=reset to start from the seed"
