"""Reading the values of Feeds, and forgetting one key's."""

from typing import cast

from msgspec.structs import replace

from argyll.engine.catalog import CatalogService
from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.feeds import Feed, FeedState, ValuePage, ValueQuery
from argyll.model.errors import Invalid
from argyll.model.events import Aggregate
from argyll.store.interface import Store

_FAILED_LATELY_MS = 7 * 86_400_000
_FAILED_KEYS_NAMED = 10


class Feeds:
    """Each acts on the Feed's current version, and raises NotFound if there is no such Feed."""

    def __init__(self, store: Store, catalog: CatalogService) -> None:
        self._store = store
        self._catalog = catalog

    def with_state(self, feed_id: str, key: str = "") -> tuple[Feed, FeedState]:
        feed = self._feed(feed_id, needs_keys=bool(key))
        [state] = self._store.feeds.read([feed.address(key)])
        if feed.key and not key:
            since = self._store.now() - _FAILED_LATELY_MS
            if failed := self._store.feeds.failed_keys(feed.address(), since, _FAILED_KEYS_NAMED):
                latest = max(failed[0][1], state.failed_at or 0)
                state = replace(state, failed_at=latest, failed_keys=tuple(each for each, _ in failed))
        return feed, state

    def aggregate(self, feed_id: str, key: str = "") -> Aggregate:
        return self._feed(feed_id, needs_keys=bool(key)).address(key).aggregate

    def values(self, feed_id: str, query: ValueQuery) -> ValuePage:
        found = self._store.feeds.keyed_values(self._feed(feed_id, needs_keys=True).address(), query)
        page = found[: query.limit]
        return ValuePage(page, page[-1].key if len(found) > len(page) else None)

    def forget(self, feed_id: str, key: str) -> None:
        """In every version, or going back to an earlier definition would bring the key back."""
        self._store.feeds.forget_key(self._feed(feed_id, needs_keys=True).id, key)

    def _feed(self, feed_id: str, needs_keys: bool) -> Feed:
        feed = cast(Feed, self._catalog.current().get(Kind.FEED, feed_id))
        if needs_keys and not feed.key:
            raise Invalid(f"feed {feed_id!r} has no key: it holds one value")
        return feed
