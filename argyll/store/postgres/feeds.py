"""The values of Feeds. Folds write them in `commits`."""

from collections.abc import Collection

from argyll.model.definitions.feeds import Feed, FeedAddress, FeedState, ValueQuery, key_bytes, key_text
from argyll.model.values.json import loads
from argyll.store.postgres import keyed_values
from argyll.store.postgres.database import Chapter, Connection

_SELECT = """
    SELECT id, version, value, updated_at, next_sequence, keyed, '', failed_at FROM feed_value
    WHERE (id, version) IN (SELECT * FROM unnest(%s::text[], %s::text[]))
    ORDER BY id, version
"""


class PostgresFeeds(Chapter):
    def read(self, keys: Collection[FeedAddress]) -> list[FeedState]:
        with self._database.connection() as connection:
            return _select(connection, _SELECT, keys) + keyed_values.read(connection, _keyed(keys))

    def keyed_values(self, feed: FeedAddress, query: ValueQuery) -> list[FeedState]:
        prefix = key_bytes(query.prefix)
        first, end = max(prefix, key_bytes(query.after) + b"\x00"), prefix + b"\xff"  # no byte of UTF-8
        with self._database.connection() as connection:
            return keyed_values.states(
                connection,
                f"""SELECT {keyed_values.COLUMNS} FROM keyed_value
                WHERE id = %s AND version = %s AND key >= %s AND key < %s ORDER BY key LIMIT %s""",
                [feed.id, feed.version, first, end, query.limit + 1],
            )

    def failed_keys(self, feed: FeedAddress, since: int, limit: int) -> list[tuple[str, int]]:
        rows = self._database.rows(
            """SELECT key, failed_at FROM keyed_value WHERE id = %s AND version = %s AND failed_at >= %s
            ORDER BY failed_at DESC, key LIMIT %s""",
            [feed.id, feed.version, since, limit],
        )
        return [(key_text(key), at) for key, at in rows]

    def forget_key(self, feed_id: str, key: str) -> None:
        with self._database.transaction() as connection:
            versions = connection.execute(
                """DELETE FROM keyed_value WHERE id = %(id)s AND key = %(key)s
                    AND version = ANY(ARRAY(SELECT version FROM feed_value WHERE id = %(id)s))
                RETURNING version""",
                {"id": feed_id, "key": key_bytes(key)},
            )
            # A statement of its own, so that it sees the events of a fold that the first one waited for.
            connection.execute(
                "DELETE FROM event WHERE aggregate = ANY(%s)",
                [[FeedAddress(feed_id, version, key).aggregate.key for (version,) in versions]],
            )


def seed(connection: Connection, feed: Feed, now: int) -> None:
    """Gives the Feed's address its seed, unless something has been folded there. New keys always get it."""
    params = feed.address()._asdict() | {"now": now, "seed": feed.seed, "keyed": bool(feed.key)}
    # The NOT EXISTS spares a catalog write the wait for a slow fold that is updating the row.
    connection.execute(
        """
        INSERT INTO feed_value (id, version, updated_at, value, keyed)
        SELECT %(id)s, %(version)s, %(now)s, %(seed)s, %(keyed)s
        WHERE NOT EXISTS (SELECT FROM feed_value WHERE id = %(id)s AND version = %(version)s)
        """,
        params,
    )
    # Definitions with different seeds can share an address.
    connection.execute(
        """
        UPDATE feed_value SET value = %(seed)s
        WHERE id = %(id)s AND version = %(version)s AND (keyed OR next_sequence = 0) AND value <> %(seed)s
        """,
        params,
    )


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
