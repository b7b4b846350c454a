"""Deleting, a batch at a time. Only erasing waits for a row that someone has locked.

Erasing also takes a family's values out of the rows that outlast it.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from argyll.model.definitions.feeds import FeedAddress, key_text
from argyll.model.definitions.triggers import Firing
from argyll.model.events import CLUSTER, Aggregate, Event
from argyll.model.flows.deleting import Erasure, Family, Member
from argyll.model.flows.due import DueKey
from argyll.model.flows.state import FlowStatus
from argyll.model.values.json import dumps, loads
from argyll.store.forms.formats import check_format
from argyll.store.postgres import audit, batches, keyed_values
from argyll.store.postgres.database import HERE, Connection, Database
from argyll.store.postgres.signals import ERASED

_FAMILIES = 200
_FAMILY_EVENTS = 20_000  # a root's count of events stands for its family's size
_ROWS = 1000
_KEYS = 200

# The lock passes over the families that another worker is deleting.
_EXPIRED = f"""
    SELECT root, next_sequence FROM flow_state
    WHERE {HERE} AND coalesce(put_off_to, deactivated_at) < %s
        AND (put_off_to IS NOT NULL OR (key = root AND deactivated_at IS NOT NULL))
    ORDER BY coalesce(put_off_to, deactivated_at) LIMIT %s FOR UPDATE SKIP LOCKED
"""
_IS_MEMBER = "(key = ANY(%(roots)s) AND key = root) OR (root = ANY(%(roots)s) AND key <> root)"
# An OFFSET keeps its subquery a look-up for each row, where a join would read the whole table.
_MEMBERS = f"""
    SELECT root, key, id, version, status, deactivated_at,
           EXISTS (SELECT FROM attention WHERE attention.flow = key OFFSET 0),
           ARRAY(SELECT name FROM due WHERE due.flow = key ORDER BY name),
           ARRAY(SELECT json_build_array(sequence, trigger) FROM firing WHERE firing.flow = key
                 ORDER BY sequence, trigger)
    FROM flow_state WHERE {_IS_MEMBER} ORDER BY id
"""
_PUT_OFF = """
    UPDATE flow_state SET put_off_to = (%(instants)s::bigint[])[array_position(%(roots)s::bytea[], root)]
    WHERE key = ANY(%(members)s) AND (key = ANY(%(awaited)s) OR put_off_to IS NOT NULL)
"""
_DELETE_FLOWS = f"""
    WITH records AS (DELETE FROM record WHERE flow = ANY(%(keys)s)),
         events AS (DELETE FROM event WHERE aggregate = ANY(%(keys)s)),
         waits AS (DELETE FROM failed_wait WHERE flow = ANY(%(keys)s)),
         positions AS (SELECT position FROM flow_state WHERE key = ANY(%(keys)s)),
         labels AS (DELETE FROM label WHERE position = ANY(ARRAY(TABLE positions))),
         failures AS (DELETE FROM failure WHERE {HERE} AND position = ANY(ARRAY(TABLE positions)))
    DELETE FROM flow_state WHERE key = ANY(%(keys)s)
"""

Stretch = tuple[bytes, int, int]
"""A Feed's log, and two sequences between which the family's folds are."""

# A Feed's log is in the order of its commits, but a row has the time of its decision, a little before.
_SLACK_MS = 600_000
_SHORT_LOG = 2000  # events, which are quicker to read than to search


class PostgresDeleting:
    def __init__(self, database: Database) -> None:
        self._database = database

    def family(self, root: bytes) -> Family | None:
        with self._database.connection() as connection:
            return next(iter(_read(connection, [root])), None)

    def expired(self, before: int) -> list[Family]:
        roots, room = [], _FAMILY_EVENTS
        with self._database.connection() as connection:
            for root, events in connection.execute(_EXPIRED, [before, _FAMILIES], prepare=False).fetchall():
                if room > 0:
                    roots.append(root)
                room -= events
            return _read(connection, roots) if roots else []

    def put_off(self, families: Mapping[Family, int]) -> int:
        with self._database.transaction() as connection:
            locked = _lock_unchanged(connection, families)
            members = [each for family in locked for each in family.members]
            roots = [family.root.key for family in locked]
            # A child is marked too, so that its commit can end the delay without touching its root's row.
            awaited = roots + [each.key for each in members if each.needs_attention or each.due]
            params = {
                "roots": roots,
                "instants": [families[family] for family in locked],
                "members": [each.key for each in members],
                "awaited": awaited,
            }
            connection.execute(_PUT_OFF, params, prepare=False)
        return len(locked)

    def delete(self, families: Collection[Family]) -> int:
        with self._database.transaction() as connection:
            _delete(connection, locked := _lock_unchanged(connection, families))
        return len(locked)

    def erase(self, family: Family, erasure: Erasure) -> bool:
        stretches = list(_stretches(self._database, erasure))
        with self._database.transaction() as connection:
            connection.execute("SELECT FROM flow_state WHERE key = %s FOR UPDATE", [family.root.key])
            if locked := _lock_unchanged(connection, [family]):
                _take_out_values(connection, family, erasure, stretches)
                _delete(connection, locked)
        return bool(locked)

    def delete_events(self, before: int) -> bool:
        feeds = [FeedAddress(*row) for row in self._database.rows("SELECT id, version FROM feed_value")]
        logs = [CLUSTER, *(each.aggregate for each in feeds)]
        return self._delete_events(logs, before) | self._delete_events_of_keys(before)

    def delete_memos(self, before: int) -> bool:
        deleted = self._database.execute(
            """
            DELETE FROM memo WHERE key = ANY(ARRAY(
                SELECT key FROM memo WHERE expires_at <= %s ORDER BY expires_at LIMIT %s
                FOR UPDATE SKIP LOCKED
            ))
            """,
            [before, _ROWS],
        )
        return deleted == _ROWS

    def _delete_events(self, aggregates: Collection[Aggregate], before: int) -> bool:
        deleted = self._database.execute(
            f"""
            DELETE FROM event WHERE ctid = ANY(ARRAY(
                SELECT oldest.ctid FROM unnest(%(keys)s::bytea[]) AS key, LATERAL (
                    SELECT ctid, at FROM event
                    WHERE aggregate = key AND {HERE} AND %(before)s > (
                            SELECT at FROM event WHERE aggregate = key AND {HERE}
                            ORDER BY next_sequence LIMIT 1
                        )
                        AND next_sequence < (
                            SELECT max(next_sequence) FROM event WHERE aggregate = key AND {HERE})
                    ORDER BY next_sequence LIMIT %(rows)s FOR UPDATE SKIP LOCKED
                ) AS oldest
                WHERE at < %(before)s LIMIT %(rows)s
            ))
            """,
            {"keys": [aggregate.key for aggregate in aggregates], "before": before, "rows": _ROWS},
        )
        return deleted == _ROWS

    def _delete_events_of_keys(self, before: int) -> bool:
        """Visits only those keys of keyed Feeds that have an expired event."""
        rows = self._database.rows(
            """SELECT id, version, key FROM keyed_value WHERE oldest_event_at < %s
            ORDER BY oldest_event_at LIMIT %s""",
            [before, _KEYS],
        )
        if not (addresses := [FeedAddress(id, version, key_text(key)) for id, version, key in rows]):
            return False
        if self._delete_events([each.aggregate for each in addresses], before):
            return True
        updated = self._database.execute(
            f"""
            WITH locked AS (
                SELECT found.ctid AS place, aggregate
                FROM unnest(%s::text[], %s::text[], %s::bytea[], %s::bytea[])
                    AS wanted (id, version, key, aggregate),
                LATERAL (
                    SELECT ctid FROM keyed_value WHERE {keyed_values.IS_WANTED}
                    FOR UPDATE SKIP LOCKED) AS found)
            UPDATE keyed_value SET oldest_event_at = (
                SELECT at FROM event
                WHERE aggregate = (SELECT aggregate FROM locked WHERE place = keyed_value.ctid)
                    AND {HERE} AND next_sequence < keyed_value.next_sequence
                ORDER BY next_sequence LIMIT 1)
            WHERE ctid = ANY(ARRAY(SELECT place FROM locked))
            """,
            [*keyed_values.columns(addresses), [each.aggregate.key for each in addresses]],
        )
        return updated == _KEYS


def _read(connection: Connection, roots: list[bytes]) -> list[Family]:
    members: dict[bytes, list[Member]] = defaultdict(list)  # a root's id sorts before its children's
    rows = connection.execute(_MEMBERS, {"roots": roots}, prepare=False)
    for root, key, id, version, status, deactivated_at, needs_attention, due, firings in rows:
        owed = tuple(map(DueKey.parse, due)), tuple(Firing(id, *each) for each in firings)
        members[root].append(
            Member(key, id, version, FlowStatus(status), deactivated_at, needs_attention, *owed)
        )
    return [Family(root, tuple(children)) for root, *children in members.values()]


def _lock_unchanged(connection: Connection, families: Collection[Family]) -> list[Family]:
    """Those that still read the same, and of which we now hold every row."""
    roots, known = [family.root.key for family in families], set(families)
    lock = f"SELECT key FROM flow_state WHERE {_IS_MEMBER} FOR UPDATE SKIP LOCKED"
    locked = {key for (key,) in connection.execute(lock, {"roots": roots}, prepare=False)}
    # A statement of its own, so that it sees the due rows and children of every commit before our locks.
    unchanged = [family for family in _read(connection, roots) if family in known]
    return [family for family in unchanged if locked.issuperset(each.key for each in family.members)]


def _delete(connection: Connection, families: list[Family]) -> None:
    keys = [each.key for family in families for each in family.members]
    connection.execute(_DELETE_FLOWS, {"keys": keys}, prepare=False)


def _take_out_values(
    connection: Connection, family: Family, erasure: Erasure, stretches: list[Stretch]
) -> None:
    connection.execute(
        """
        UPDATE signal SET (key, key_digest, fingerprint, types, content) = ('""', '', %s, '{}', '{}')
        WHERE flow_id = ANY(%s)
        """,
        [ERASED, [each.id for each in family.members]],
    )
    audit.blank_notes(connection, [each.id for each in family.members])
    batches.erase_about(connection, family.root.key)
    connection.execute("DELETE FROM trigger_failure WHERE flow_id = %s", [family.root.id])
    connection.execute("DELETE FROM memo WHERE key = ANY(%s)", [sorted(erasure.memo_keys)])
    for stretch in stretches:
        _take_out_of_log(connection, erasure, *stretch)


def _stretches(database: Database, erasure: Erasure) -> Iterator[Stretch]:
    logs = database.rows(
        f"""
        SELECT key, (SELECT max(next_sequence) FROM event WHERE aggregate = key AND {HERE})
        FROM unnest(%s::bytea[]) AS key ORDER BY key
        """,
        [[aggregate.key for aggregate in erasure.feeds]],
    )
    for log, end in logs:
        if end and end > _SHORT_LOG:
            first = _sequence_at(database, log, end, erasure.since - _SLACK_MS)
            yield log, first, _sequence_at(database, log, end, erasure.until + _SLACK_MS)
        elif end:
            yield log, 0, end


def _sequence_at(database: Database, log: bytes, end: int, instant: int) -> int:
    """By bisection, because an index on the time would slow every commit."""

    def time_of(sequence: int) -> int:
        rows = database.rows(
            f"SELECT at FROM event WHERE aggregate = %s AND {HERE} AND next_sequence >= %s::bigint"
            " ORDER BY next_sequence LIMIT 1",
            [log, sequence],
        )
        return rows[0][0] if rows else instant

    return bisect_left(range(end), instant, key=time_of)


def _take_out_of_log(connection: Connection, erasure: Erasure, log: bytes, first: int, last: int) -> None:
    rows = connection.execute(
        f"""
        SELECT next_sequence, format, body FROM event
        WHERE aggregate = %s AND {HERE} AND next_sequence BETWEEN %s::bigint AND %s::bigint
            AND (strpos(body, %s) > 0 OR strpos(body, %s) > 0)
        ORDER BY next_sequence FOR UPDATE
        """,
        [log, first, last, f'"flow_id":"{erasure.flow_id}"', f'"flow_id":"{erasure.flow_id}:'],
    )
    for next_sequence, form, body in rows.fetchall():
        check_format(form)
        events = [erasure.without_values(Event(*each)) for each in loads(body)]
        connection.execute(
            f"UPDATE event SET body = %s WHERE aggregate = %s AND {HERE} AND next_sequence = %s",
            [dumps(events), log, next_sequence],
        )
