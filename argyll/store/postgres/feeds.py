"""The values of Feeds. Folds write them in `commits`."""

from collections.abc import Collection

from argyll.model.definitions.feeds import Feed, FeedAddress, FeedState
from argyll.model.values.json import loads
from argyll.store.postgres import keyed_values
from argyll.store.postgres.database import Connection, Database

_SELECT = """
    SELECT id, version, value, updated_at, next_sequence, keyed FROM feed_value
    WHERE (id, version) IN (SELECT * FROM unnest(%s::text[], %s::text[]))
    ORDER BY id, version
"""


def seed(connection: Connection, feed: Feed, now: int) -> None:
    """Gives the Feed's version its seed, unless something has been folded into that version."""
    params = {"id": feed.id, "version": feed.version, "now": now, "seed": feed.seed, "keyed": bool(feed.key)}
    # The NOT EXISTS spares a catalog write the wait for a slow fold that is updating the row.
    connection.execute(
        """
        INSERT INTO feed_value (id, version, updated_at, value, keyed)
        SELECT %(id)s, %(version)s, %(now)s, %(seed)s, %(keyed)s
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


def read(database: Database, addresses: Collection[FeedAddress]) -> list[FeedState]:
    with database.connection() as connection:
        return _select(connection, _SELECT, addresses) + keyed_values.read(connection, _keyed(addresses))


def lock(connection: Connection, addresses: Collection[FeedAddress]) -> list[FeedState]:
    plain = _select(connection, f"{_SELECT} FOR UPDATE", addresses)
    return plain + keyed_values.lock(connection, _keyed(addresses))


def _keyed(addresses: Collection[FeedAddress]) -> list[FeedAddress]:
    return [each for each in addresses if each.key]


def _select(connection: Connection, query: str, addresses: Collection[FeedAddress]) -> list[FeedState]:
    if not (plain := [each for each in addresses if not each.key]):
        return []
    rows = connection.execute(query, [[each.id for each in plain], [each.version for each in plain]])
    return [FeedState(id, version, loads(value), *rest) for id, version, value, *rest in rows]
