"""The values of keyed Feeds, a row for each key that has events. Folds write them in `commits`."""

from collections.abc import Collection

from argyll.model.definitions.feeds import FeedAddress, FeedState, key_bytes, key_text
from argyll.model.values.json import loads
from argyll.store.postgres.database import Connection

WANTED = "unnest(%s::text[], %s::text[], %s::bytea[]) AS wanted (id, version, key)"
IS_WANTED = "(id, version, key) = (wanted.id, wanted.version, wanted.key)"

# An OFFSET keeps its subquery a look-up for each row, where a join could read every key.
_SEED = """LATERAL (SELECT updated_at, value FROM feed_value
    WHERE (id, version) = (wanted.id, wanted.version) AND keyed OFFSET 0) AS seed"""
_READ = f"""
    SELECT wanted.*, coalesce(own.value, seed.value), coalesce(own.updated_at, seed.updated_at),
           coalesce(next_sequence, 0), failed_at
    FROM {WANTED} CROSS JOIN {_SEED}
    LEFT JOIN LATERAL (SELECT * FROM keyed_value WHERE {IS_WANTED} OFFSET 0) AS own ON true
"""
COLUMNS = "id, version, key, value, updated_at, next_sequence, failed_at"

# A new key gets its row here, since only a row can be locked. One order for all rules out a deadlock.
_LOCK = f"""
    INSERT INTO keyed_value (id, version, key, updated_at, value)
    SELECT * FROM {WANTED}, {_SEED} ORDER BY id COLLATE "C", version COLLATE "C", key
    ON CONFLICT (id, version, key, namespace) DO UPDATE SET updated_at = keyed_value.updated_at
    RETURNING {COLUMNS}
"""


def columns(addresses: Collection[FeedAddress]) -> list[list[str] | list[bytes]]:
    """The parameters of WANTED."""
    ids, versions = [each.id for each in addresses], [each.version for each in addresses]
    return [ids, versions, [key_bytes(each.key) for each in addresses]]


def read(connection: Connection, addresses: Collection[FeedAddress]) -> list[FeedState]:
    return states(connection, _READ, columns(addresses)) if addresses else []


def lock(connection: Connection, addresses: Collection[FeedAddress]) -> list[FeedState]:
    return states(connection, _LOCK, columns(addresses)) if addresses else []


def drop(connection: Connection, addresses: Collection[FeedAddress]) -> None:
    """For the rows that `lock` made, if nothing came of their folds."""
    if addresses:
        connection.execute(
            f"""DELETE FROM keyed_value WHERE ctid = ANY(ARRAY(
                SELECT (SELECT ctid FROM keyed_value WHERE {IS_WANTED}) FROM {WANTED}))""",
            columns(addresses),
        )


def states(connection: Connection, query: str, params: Collection[object]) -> list[FeedState]:
    return [
        FeedState(id, version, loads(value), updated_at, sequence, True, key_text(key), failed_at)
        for id, version, key, value, updated_at, sequence, failed_at in connection.execute(
            query, list(params)
        )
    ]
