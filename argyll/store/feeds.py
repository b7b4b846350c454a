"""The values of Feeds. Folds write them in `commits`."""

from collections.abc import Collection

from argyll.model.feeds import Feed, FeedKey, FeedState
from argyll.model.values import loads
from argyll.store.database import Connection, Database

_SELECT = """
    SELECT id, version, value, updated_at, next_sequence FROM feed_value
    WHERE (id, version) IN (SELECT * FROM unnest(%s::text[], %s::text[]))
    ORDER BY id, version
"""


def seed(connection: Connection, feed: Feed, now: int) -> None:
    """Gives the Feed's version its seed, unless something has been folded into that version."""
    params = {"id": feed.id, "version": feed.version, "now": now, "seed": feed.seed}
    # The NOT EXISTS spares a catalog write the wait for a slow fold that is updating the row.
    connection.execute(
        """
        INSERT INTO feed_value (id, version, updated_at, value)
        SELECT %(id)s, %(version)s, %(now)s, %(seed)s
        WHERE NOT EXISTS (SELECT FROM feed_value WHERE id = %(id)s AND version = %(version)s)
        """,
        params,
    )
    # Seeds that round to the same float share a version.
    connection.execute(
        """
        UPDATE feed_value SET value = %(seed)s
        WHERE id = %(id)s AND version = %(version)s AND next_sequence = 0 AND value <> %(seed)s
        """,
        params,
    )


def read(database: Database, keys: Collection[FeedKey]) -> list[FeedState]:
    with database.connection() as connection:
        return _select(connection, _SELECT, keys)


def lock(connection: Connection, keys: Collection[FeedKey]) -> list[FeedState]:
    return _select(connection, f"{_SELECT} FOR UPDATE", keys)


def _select(connection: Connection, query: str, keys: Collection[FeedKey]) -> list[FeedState]:
    rows = connection.execute(query, [[key.id for key in keys], [key.version for key in keys]])
    return [FeedState(id, version, loads(value), *rest) for id, version, value, *rest in rows]
