"""The one statement that commits transitions, of one Flow or of many at once.

Each part takes its rows as one JSON array. `won` holds the Flows that passed their version check, and
every other part writes only the rows that they own, because sibling CTEs commit whatever the others match.
"""

from collections.abc import Sequence
from functools import cache

import msgspec
from psycopg.errors import CheckViolation, UniqueViolation

from argyll.model.errors import Stale
from argyll.model.waiting.priority import Rank
from argyll.store.changes import Change
from argyll.store.forms import large_values
from argyll.store.postgres import deeds, due, exclusive
from argyll.store.postgres.database import HERE, Connection
from argyll.store.postgres.writes import Rows

_FLOW = """
    owner bytea, version bigint, next_sequence bigint, status text, deactivated_at bigint,
    format smallint, head text, records text
"""
_NEW_FLOW = f"{_FLOW}, key bytea, root bytea, id text, created_at bigint, revision bigint, plan text"
_INSERT_FLOW = """
    INSERT INTO flow_state (key, root, id, created_at, version, next_sequence, format,
                            status, deactivated_at, head, records)
    SELECT key, root, id, created_at, 1, next_sequence, format, status, deactivated_at, head, records
"""
_MAY_START = f"""
    revision = (SELECT revision FROM catalog WHERE {HERE} LIMIT 1)
    AND (SELECT true FROM plan WHERE hash = plan)
    AND (SELECT true FROM flow_state WHERE key = owner) IS NULL  -- or a repeat would wait for its commits
"""
_OWNED = "owner = ANY(ARRAY(SELECT key FROM won))"

_FOLDED = "next_sequence bigint, updated_at bigint, failed_at bigint, value text"
_DUE = """
    owner bytea, flow bytea, name text, at bigint, sweep_at bigint, pooled bool, hold text COLLATE "C",
    step text, rank smallint, connection text, letter text, tenant bigint,
    lease bigint, silent_at bigint, should_stop bool, not_to jsonb, retrying jsonb
"""
# Work that is older than its tenant's first, such as a claim that is given back, goes before that.
_TURN = f"""coalesce(
    (SELECT turn FROM ({due.end_of_tenant("new.tenant", "ASC")}) AS first WHERE new.at < first.at),
    {due.last_turn("new.tenant")} + row_number() OVER (PARTITION BY hold, rank, tenant ORDER BY at))"""


def _owe(part: str, turn: str) -> str:
    return f"""
        INSERT INTO due (flow, name, at, sweep_at, pooled, hold, step, rank, connection, letter, tenant,
                         lease, silent_at, should_stop, not_to, retrying, turn)
        SELECT flow, name, at, sweep_at, pooled, hold, step, rank, connection, letter, tenant,
               lease, silent_at, should_stop, not_to, retrying, {turn} FROM {part} AS new WHERE {_OWNED}
        ON CONFLICT (flow, name, namespace) DO UPDATE SET sweeps = 0, error = NULL, released_until = NULL,
            (lease, silent_at, should_stop, not_to, retrying)
            = (excluded.lease, excluded.silent_at, excluded.should_stop, excluded.not_to, excluded.retrying),
            (at, sweep_at, pooled, hold, connection)
            = (excluded.at, excluded.sweep_at, excluded.pooled, excluded.hold, excluded.connection),
            -- Work that is held again has not had its turn yet.
            rank = CASE WHEN due.rank = {Rank.PROMOTED} AND due.at = excluded.at
                        THEN due.rank ELSE excluded.rank END,
            turn = CASE WHEN (due.hold, due.at) = (excluded.hold, excluded.at)
                        THEN due.turn ELSE excluded.turn END"""


# Rows are found with `= ANY`, never by a join, for which stale statistics could choose to read a whole table.
# Nothing waits for a Flow's lock, so two batches cannot deadlock over their Flows.
_CHECKS = {
    "started": (
        _NEW_FLOW,
        f"""{_INSERT_FLOW} FROM started WHERE {_MAY_START}
        ORDER BY key ON CONFLICT DO NOTHING RETURNING key, position""",
    ),
    "started_if_free": (
        f"{_NEW_FLOW}, keys text[]",
        f"""{_INSERT_FLOW} FROM started_if_free WHERE {_MAY_START}
            AND (SELECT true FROM exclusive WHERE key_digest = ANY(keys) LIMIT 1) IS NULL
        ON CONFLICT DO NOTHING RETURNING key, position""",
    ),
    "changed": (
        _FLOW,
        """UPDATE flow_state SET reserved_until = NULL,
            put_off_to = CASE WHEN put_off_to IS NOT NULL THEN 0 END,
            (version, format, next_sequence, status, deactivated_at, head, records) = (
            SELECT version + 1, format, next_sequence, status, deactivated_at, head, records
            FROM changed WHERE owner = key)
        WHERE key = ANY(ARRAY(
            SELECT key FROM changed, LATERAL (
                SELECT key FROM flow_state WHERE key = owner AND version = changed.version
                FOR UPDATE SKIP LOCKED) AS _))
        RETURNING key, position""",
    ),
}
_WRITES = {
    "events": (
        "owner bytea, aggregate bytea, next_sequence bigint, at bigint, format smallint, body text",
        f"INSERT INTO event SELECT aggregate, next_sequence, at, format, body FROM events WHERE {_OWNED}",
    ),
    "records": (
        "owner bytea, flow bytea, name text, body text",
        f"""INSERT INTO record SELECT flow, name, body FROM records WHERE {_OWNED}
        ON CONFLICT (flow, name, namespace) DO UPDATE SET body = excluded.body
            WHERE NOT starts_with(excluded.name, '{large_values.PREFIX}')""",
    ),
    "owed": (_DUE, _owe("owed", turn="NULL::bigint")),
    "owed_in_turn": (_DUE, _owe("owed_in_turn", turn=_TURN)),
    "settled": (
        'owner bytea, name text COLLATE "C"',
        """DELETE FROM due
        WHERE flow = ANY(ARRAY(SELECT key FROM won)) AND name = ANY(ARRAY(SELECT name FROM settled))
            AND ((flow, name) IN (SELECT owner, name FROM settled)) IS TRUE""",
    ),
    "relatives": (_NEW_FLOW, f"{_INSERT_FLOW} FROM relatives WHERE {_OWNED} RETURNING key, position"),
    "labels": (
        "owner bytea, name text",
        "INSERT INTO label SELECT name, position FROM labels JOIN won ON key = owner ON CONFLICT DO NOTHING",
    ),
    "failures": (
        "owner bytea, at bigint, step text, code text, status smallint",
        """INSERT INTO failure SELECT position, at, step, code, status FROM failures JOIN won ON key = owner
        ON CONFLICT DO NOTHING""",
    ),
    "labels_ended": (
        'owner bytea, name text COLLATE "C"',
        f"""DELETE FROM label WHERE ctid = ANY(ARRAY(
            SELECT (SELECT ctid FROM label WHERE {HERE} AND (name, position) = (ended.name, won.position))
            FROM labels_ended AS ended JOIN won ON key = owner))""",
    ),
    "retry_labels": (
        "flow bytea, name text",
        "INSERT INTO label SELECT DISTINCT name, position FROM retry_labels JOIN _relatives ON key = flow",
    ),
    "entries": (
        "owner bytea, flow bytea, token text, root bytea, kind text",
        f"""INSERT INTO attention
        SELECT flow, token, root, kind, coalesce(
            (SELECT position FROM flow_state WHERE key = entries.root),
            (SELECT position FROM won WHERE key = entries.root))  -- a Flow that this statement starts
        FROM entries WHERE {_OWNED}
        ON CONFLICT (flow, token, namespace) DO UPDATE SET kind = excluded.kind""",
    ),
    "retry_entries": (
        "flow bytea, token text, kind text",
        """INSERT INTO attention
        SELECT flow, token, flow, kind, position FROM retry_entries JOIN _relatives ON key = flow""",
    ),
    "entries_ended": (
        'owner bytea, token text COLLATE "C"',
        """DELETE FROM attention WHERE flow = ANY(ARRAY(SELECT key FROM won))
            AND ((flow, token) IN (SELECT owner, token FROM entries_ended)) IS TRUE""",
    ),
    "opened": (
        "owner bytea, token text, name text, key_digest text, since bigint, body text, assignee text",
        f"""INSERT INTO wait (flow, token, name, key_digest, since, body, assignee)
        SELECT * FROM opened WHERE {_OWNED} ON CONFLICT (flow, token, namespace) DO UPDATE
        SET (name, key_digest, body, assignee)
            = (excluded.name, excluded.key_digest, excluded.body, excluded.assignee)""",
    ),
    "closed": (
        'owner bytea, token text COLLATE "C"',
        """DELETE FROM wait
        WHERE flow = ANY(ARRAY(SELECT key FROM won)) AND token = ANY(ARRAY(SELECT token FROM closed))
            AND ((flow, token) IN (SELECT owner, token FROM closed)) IS TRUE""",
    ),
    "waits_failed": (
        "owner bytea, token text, flow_id text, name text, key_digest text, since bigint, at bigint",
        f"INSERT INTO failed_wait SELECT * FROM waits_failed WHERE {_OWNED} ON CONFLICT DO NOTHING",
    ),
    "waits_succeeded": (
        'owner bytea, name text COLLATE "C", key_digest text COLLATE "C", since bigint',
        f"""DELETE FROM failed_wait WHERE ctid = ANY(ARRAY(
            SELECT earlier.ctid FROM waits_succeeded AS later, LATERAL (
                SELECT ctid FROM failed_wait
                WHERE (key_digest, name) = (later.key_digest, later.name) AND since <= later.since
                FOR UPDATE SKIP LOCKED) AS earlier
            WHERE {_OWNED}))""",
    ),
    "used": (
        'owner bytea, id text COLLATE "C", flow_id text, step_id text',
        f"""UPDATE signal SET (status, endings, flow_id, step_id) = (
            SELECT 'used', signal.endings + count(*), min(used.flow_id), min(used.step_id)
            FROM used WHERE used.id = signal.id AND {_OWNED})
        WHERE id = ANY(ARRAY(SELECT id FROM used WHERE {_OWNED}))""",
    ),
    "tallied": (
        "owner bytea, plan text, created_at bigint, flows bigint",
        f"INSERT INTO plan_tally SELECT plan, created_at, flows FROM tallied WHERE {_OWNED}",
    ),
    "deeds": (f"owner bytea, {deeds.COLUMNS}", deeds.INSERT.format(deeds=f"deeds WHERE {_OWNED}")),
    "causes": (
        """owner bytea, sequence bigint, flow_id text, at bigint, cause text COLLATE "C", tags text[],
        goals text[], chain text[]""",
        f"""INSERT INTO firing SELECT owner, sequence, trigger, flow_id, at, at
        FROM causes, LATERAL (
            SELECT trigger FROM trigger_filter
            WHERE cause = causes.cause AND tags <@ causes.tags AND (goals = '{{}}' OR goals && causes.goals)
                AND trigger <> ALL(chain)
            OFFSET 0) AS _
        WHERE {_OWNED}""",
    ),
    "joined": (
        "flow bytea, flow_id text, keys text[]",
        """INSERT INTO exclusive
        SELECT unnest(keys), position, flow, flow_id FROM joined JOIN won ON key = flow""",
    ),
    "retry_joined": (
        "flow bytea, flow_id text, keys text[]",
        """INSERT INTO exclusive
        SELECT unnest(keys), position, flow, flow_id FROM retry_joined JOIN _relatives ON key = flow""",
    ),
    "keys_taken": (
        "owner bytea",
        f"""UPDATE exclusive SET held = true
        WHERE flow = ANY(ARRAY(SELECT owner FROM keys_taken WHERE {_OWNED}))""",
    ),
    "keys_left": (
        "owner bytea",
        f"DELETE FROM exclusive WHERE flow = ANY(ARRAY(SELECT owner FROM keys_left WHERE {_OWNED}))",
    ),
    "memos": (
        "owner bytea, key text, expires_at bigint, outputs text",
        f"""INSERT INTO memo
        SELECT DISTINCT ON (key) key, expires_at, outputs FROM memos WHERE {_OWNED} ORDER BY key
        ON CONFLICT (key, namespace) DO UPDATE
            SET (expires_at, outputs) = (excluded.expires_at, excluded.outputs)""",
    ),
    "taken": (
        "owner bytea, step text, number integer",
        f"INSERT INTO slot SELECT step, number FROM taken WHERE {_OWNED}",
    ),
    "freed": (
        'owner bytea, step text COLLATE "C", number integer',
        f"DELETE FROM slot WHERE (step, number) IN (SELECT step, number FROM freed WHERE {_OWNED})",
    ),
    # These are locked, and the transaction is rolled back unless every Flow in it has won.
    "feeds": (
        f'id text COLLATE "C", version text COLLATE "C", {_FOLDED}',
        """UPDATE feed_value SET (next_sequence, updated_at, failed_at, value)
            = (new.next_sequence, new.updated_at, new.failed_at, new.value)
        FROM feeds AS new WHERE (feed_value.id, feed_value.version) = (new.id, new.version)""",
    ),
    # These rows exist. An insert finds each by its index, where an update's join could read every key.
    "keyed_values": (
        f"id text, version text, key bytea, {_FOLDED}",
        """INSERT INTO keyed_value AS old (id, version, key, next_sequence, updated_at, failed_at, value)
        SELECT * FROM keyed_values
        ON CONFLICT (id, version, key, namespace) DO UPDATE
        SET (next_sequence, updated_at, failed_at, value, oldest_event_at) = (
            excluded.next_sequence, excluded.updated_at, excluded.failed_at, excluded.value,
            CASE WHEN old.next_sequence > 0 THEN coalesce(old.oldest_event_at, old.updated_at) END)""",
    ),
}


def execute(connection: Connection, changes: Sequence[Change], rows: Rows) -> set[bytes]:
    """Returns the keys of the Flows whose transitions were written."""
    params = {part: msgspec.json.encode(each).decode() for part, each in rows.items()}
    try:
        if exclusive.needs_turn(changes):
            return exclusive.commit_in_turn(connection, changes, _statement(frozenset(rows)), params)
        won = connection.execute(_statement(frozenset(rows)), params, prepare=True).fetchall()
    except UniqueViolation as error:  # a slot, or the id of a retry or a detached Flow, was taken meanwhile
        raise Stale from error
    except CheckViolation as error:
        if error.diag.constraint_name == "signal_ends_once":
            raise Stale from error
        raise
    return {key for (key,) in won}


@cache
def _statement(parts: frozenset[str]) -> str:
    checks, writes = ([part for part in table if part in parts] for table in (_CHECKS, _WRITES))
    given = [
        f"{part} AS (SELECT * FROM json_to_recordset(%({part})s::json) AS _({columns}))"
        for part, (columns, _) in (_CHECKS | _WRITES).items()
        if part in parts
    ]
    ctes = [
        *given,
        *(f"_{part} AS ({_CHECKS[part][1]})" for part in checks),
        f"won AS ({' UNION ALL '.join(f'SELECT * FROM _{part}' for part in checks)})",
        *(f"_{part} AS ({_WRITES[part][1]})" for part in writes),
    ]
    return f"WITH {', '.join(ctes)} SELECT key FROM won"
