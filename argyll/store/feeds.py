"""The values of Feeds. Folds write them in `commits`."""

import json
from collections.abc import Collection

from argyll.model.feeds import Feed, FeedState
from argyll.store.database import Connection, Database

_SELECT = """
    SELECT id, version, value, updated_at, next_sequence FROM feed_value
    WHERE (id, version) IN (SELECT * FROM unnest(%s::text[], %s::text[]))
    ORDER BY id, version
"""


def seed(connection: Connection, feed: Feed, now: int) -> None:
    """Gives the Feed's version its seed, unless that version has a value already."""
    # The NOT EXISTS spares a catalog write the wait for a slow fold that is updating the row.
    connection.execute(
        """
        INSERT INTO feed_value (id, version, updated_at, value)
        SELECT %(id)s, %(version)s, %(now)s, %(seed)s
        WHERE NOT EXISTS (SELECT FROM feed_value WHERE id = %(id)s AND version = %(version)s)
        """,
        {"id": feed.id, "version": feed.version, "now": now, "seed": feed.seed},
    )


def read(database: Database, versions: Collection[tuple[str, str]]) -> list[FeedState]:
    """One consistent reading of these (id, version) pairs."""
    with database.connection() as connection:
        return _select(connection, _SELECT, versions)


def lock(connection: Connection, versions: Collection[tuple[str, str]]) -> list[FeedState]:
    return _select(connection, f"{_SELECT} FOR UPDATE", versions)


def _select(connection: Connection, query: str, versions: Collection[tuple[str, str]]) -> list[FeedState]:
    rows = connection.execute(query, [[id for id, _ in versions], [version for _, version in versions]])
    return [FeedState(id, version, json.loads(value), *rest) for id, version, value, *rest in rows]
