"""Deleting what has expired, a batch at a time. No statement waits for a row that someone has locked.

Each function that takes a batch returns whether it is worth calling again at once.
"""

from collections.abc import Collection, Iterator

from argyll.model.definitions.feeds import FeedAddress, key_text
from argyll.model.events import Aggregate
from argyll.store.postgres import keyed_values
from argyll.store.postgres.database import Connection, Database

_FAMILIES = 200
_FAMILY_EVENTS = 20_000  # a root's count of events stands for its family's size
_ROWS = 1000
_KEYS = 200

# An OFFSET keeps its subquery a look-up for each row, where a join would read all that is due.
_IS_OWED = """(deactivated_at IS NULL OR EXISTS (SELECT FROM due WHERE due.flow = key OFFSET 0)
    OR EXISTS (SELECT FROM firing WHERE firing.flow = key OFFSET 0))"""
_BUSY = f"({_IS_OWED} OR EXISTS (SELECT FROM attention WHERE attention.flow = key OFFSET 0))"
# The first release marked a failed compensation only in the head. Resolving it raises that Flow's format.
_HAS_UNLISTED_ENTRY = """(
    SELECT max(format) = 1 AND bool_or(head LIKE '%%,"undo_error":%%') FROM (
        SELECT expired.format, expired.head
        UNION ALL SELECT format, head FROM flow WHERE root = expired.key AND key <> root) AS family)"""
_LOCK_ROOTS = f"""
    SELECT key, next_sequence FROM flow AS expired
    WHERE key = root AND deactivated_at < %s AND NOT {_BUSY} AND NOT {_HAS_UNLISTED_ENTRY}
        AND NOT EXISTS (SELECT FROM flow WHERE root = expired.key AND key <> root AND {_BUSY} OFFSET 0)
    ORDER BY deactivated_at LIMIT %s FOR UPDATE SKIP LOCKED
"""
_LOCK_CHILDREN = "SELECT key FROM flow WHERE root = ANY(%s) AND key <> root FOR UPDATE SKIP LOCKED"
_MEMBERS = f"""
    SELECT key, root, {_BUSY} FROM flow WHERE key = ANY(%(roots)s) OR (root = ANY(%(roots)s) AND key <> root)
"""
_DELETE_FLOWS = """
    WITH records AS (DELETE FROM record WHERE flow = ANY(%(keys)s)),
         events AS (DELETE FROM event WHERE aggregate = ANY(%(keys)s)),
         labels AS (DELETE FROM label
                    WHERE position = ANY(ARRAY(SELECT position FROM flow WHERE key = ANY(%(keys)s))))
    DELETE FROM flow WHERE key = ANY(%(keys)s)
"""


def delete_families(database: Database, before: int) -> bool:
    """Deletes root Flows that deactivated before then, each with all its descendants or not at all."""
    with database.transaction() as connection:
        expired = connection.execute(_LOCK_ROOTS, [before, _FAMILIES], prepare=False).fetchall()
        if not (roots := list(_one_batch(expired))):
            return False
        keys = lock_idle_families(connection, roots)
        delete_flows(connection, keys)
    return bool(keys) and (len(expired) == _FAMILIES or len(roots) < len(expired))


def delete_flows(connection: Connection, keys: list[bytes]) -> None:
    connection.execute(_DELETE_FLOWS, {"keys": keys}, prepare=False)


def _one_batch(roots: list[tuple[bytes, int]]) -> Iterator[bytes]:
    room = _FAMILY_EVENTS
    for key, events in roots:
        if room > 0:
            yield key
        room -= events


def lock_idle_families(connection: Connection, roots: list[bytes]) -> list[bytes]:
    """The members of those families that are owed nothing, and of which we hold every row."""
    locked = {*roots, *(key for (key,) in connection.execute(_LOCK_CHILDREN, [roots], prepare=False))}
    # A statement of its own, so that it sees the due rows and children of every commit before our locks.
    members = connection.execute(_MEMBERS, {"roots": roots}, prepare=False).fetchall()
    spared = {root for key, root, busy in members if busy or key not in locked}
    return [key for key, root, _ in members if root not in spared]


def feed_versions(database: Database) -> list[FeedAddress]:
    """Of every Feed there has been."""
    return [FeedAddress(*row) for row in database.rows("SELECT id, version FROM feed_value")]


def delete_events(database: Database, aggregates: Collection[Aggregate], before: int) -> bool:
    """Keeps each aggregate's last row, from which its sequence goes on."""
    deleted = database.execute(
        """
        DELETE FROM event WHERE ctid = ANY(ARRAY(
            SELECT oldest.ctid FROM unnest(%(keys)s::bytea[]) AS key, LATERAL (
                SELECT ctid, at FROM event
                WHERE aggregate = key AND %(before)s > (
                        SELECT at FROM event WHERE aggregate = key ORDER BY next_sequence LIMIT 1
                    )
                    AND next_sequence < (SELECT max(next_sequence) FROM event WHERE aggregate = key)
                ORDER BY next_sequence LIMIT %(rows)s FOR UPDATE SKIP LOCKED
            ) AS oldest
            WHERE at < %(before)s LIMIT %(rows)s
        ))
        """,
        {"keys": [aggregate.key for aggregate in aggregates], "before": before, "rows": _ROWS},
    )
    return deleted == _ROWS


def delete_events_of_keys(database: Database, before: int) -> bool:
    """Visits only those keys of keyed Feeds that have an expired event."""
    rows = database.rows(
        """SELECT id, version, key FROM keyed_value WHERE oldest_event_at < %s
        ORDER BY oldest_event_at LIMIT %s""",
        [before, _KEYS],
    )
    if not (addresses := [FeedAddress(id, version, key_text(key)) for id, version, key in rows]):
        return False
    if delete_events(database, [each.aggregate for each in addresses], before):
        return True
    updated = database.execute(
        f"""
        WITH locked AS (
            SELECT found.ctid AS place, aggregate
            FROM unnest(%s::text[], %s::text[], %s::bytea[], %s::bytea[])
                AS wanted (id, version, key, aggregate),
            LATERAL (
                SELECT ctid FROM keyed_value WHERE {keyed_values.IS_WANTED} FOR UPDATE SKIP LOCKED) AS found)
        UPDATE keyed_value SET oldest_event_at = (
            SELECT at FROM event
            WHERE aggregate = (SELECT aggregate FROM locked WHERE place = keyed_value.ctid)
                AND next_sequence < keyed_value.next_sequence
            ORDER BY next_sequence LIMIT 1)
        WHERE ctid = ANY(ARRAY(SELECT place FROM locked))
        """,
        [*keyed_values.columns(addresses), [each.aggregate.key for each in addresses]],
    )
    return updated == _KEYS


def delete_memos(database: Database, now: int) -> bool:
    deleted = database.execute(
        """
        DELETE FROM memo WHERE key = ANY(ARRAY(
            SELECT key FROM memo WHERE expires_at <= %s ORDER BY expires_at LIMIT %s FOR UPDATE SKIP LOCKED
        ))
        """,
        [now, _ROWS],
    )
    return deleted == _ROWS


def delete_nodes(database: Database, before: int) -> None:
    database.execute(
        "DELETE FROM node WHERE id IN (SELECT id FROM node WHERE last_seen < %s FOR UPDATE SKIP LOCKED)",
        [before],
    )
