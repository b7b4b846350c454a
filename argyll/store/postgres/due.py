"""Everything that is owed: finding what has fallen due, and releasing what is held."""

from collections.abc import Collection
from contextlib import suppress
from math import inf
from typing import Any

from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.connections import connection_in
from argyll.model.flows.due import HINT_MS, RELEASED_MS, DueKey, Hint
from argyll.model.flows.holds import Hold
from argyll.model.flows.messages import Letter
from argyll.model.values.json import dumps, loads
from argyll.model.waiting.priority import Rank
from argyll.model.waiting.tenants import NO_TENANT
from argyll.store.forms import letters
from argyll.store.forms.encryption import Keys
from argyll.store.interface.due import LONGEST_ERROR, Front, Raised
from argyll.store.postgres.database import HERE, Connection, Database

HINT = "flow, name, at, pooled, step, rank, tenant, turn"  # the columns that `hints` takes

_IN_QUEUE = f"FROM due WHERE {HERE} AND (due.hold, due.rank) = (new.hold, new.rank)"


def end_of_tenant(tenant: str, order: str) -> str:
    """A query for the tenant's first or last row that has a turn, with the hold and the rank of `new`.

    Given a plain `=`, Postgres might read the whole queue in its order to find that a tenant is new.
    """
    return f"""
        SELECT turn, at {_IN_QUEUE} AND coalesce(due.tenant, 0) BETWEEN {tenant} AND {tenant}
            AND turn IS NOT NULL
        ORDER BY coalesce(due.tenant, 0) {order}, turn {order} LIMIT 1"""


def last_turn(tenant: str) -> str:
    """The turn after which the tenant's next row stands there."""
    return f"""coalesce(
        (SELECT turn FROM ({end_of_tenant(tenant, "DESC")}) AS _),
        (SELECT turn {_IN_QUEUE} ORDER BY turn LIMIT 1), 0)"""


_GIVE_TURNS = f"""
    WITH given AS (
        SELECT row, {last_turn(str(NO_TENANT))} + row_number() OVER (PARTITION BY rank ORDER BY at) AS turn
        FROM (SELECT %(hold)s::text COLLATE "C" AS hold, generate_series(0, {Rank.LOW}) AS rank) AS new,
        LATERAL (
            SELECT ctid AS row, at {_IN_QUEUE} AND turn IS NULL
            ORDER BY turn, at LIMIT %(count)s FOR UPDATE SKIP LOCKED) AS oldest),
    changed AS (
        UPDATE due SET turn = (SELECT turn FROM given WHERE row = due.ctid)
        WHERE ctid = ANY(ARRAY(SELECT row FROM given)))
    SELECT set_config('synchronous_commit', 'off', true)
"""


class PostgresDue:
    def __init__(self, database: Database, keys: Keys) -> None:
        self._database = database
        self._keys = keys

    def letter(self, flow: bytes, key: DueKey) -> Letter | None:
        rows = self._database.rows("SELECT letter FROM due WHERE flow = %s AND name = %s", [flow, str(key)])
        return letters.read(rows[0][0], flow, self._keys) if rows else None

    def letters(self, rows: Collection[tuple[bytes, DueKey]]) -> dict[tuple[bytes, DueKey], Letter]:
        found = self._database.rows(
            """
            SELECT (SELECT letter FROM due WHERE flow = wanted.flow AND name = wanted.name)
            FROM unnest(%b::bytea[], %b::text[]) WITH ORDINALITY AS wanted (flow, name, place) ORDER BY place
            """,
            [[flow for flow, _ in rows], [str(key) for _, key in rows]],
        )
        texts = zip(rows, found, strict=True)
        return {row: letters.read(text, row[0], self._keys) for row, (text,) in texts if text}

    def sweep(self, needs_worker: bool, now: int, limit: int) -> list[Hint]:
        rows = self._database.rows(
            f"""
            UPDATE due SET sweeps = sweeps + 1,
                           sweep_at = greatest(at, %(now)s) + least(5000 << least(sweeps, 4), 60000)
            WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM due WHERE {HERE} AND pooled = %(needs_worker)s AND sweep_at <= %(now)s
                ORDER BY sweep_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED))
            RETURNING {HINT}
            """,
            {"needs_worker": needs_worker, "now": now, "limit": limit},
        )
        return hints(rows)

    def holds(self) -> list[Hold]:
        rows = self._database.rows(
            f"""
            WITH RECURSIVE found (hold) AS (
                SELECT min(hold) FROM due WHERE {HERE}
                UNION ALL
                SELECT (SELECT min(hold) FROM due WHERE {HERE} AND hold > found.hold)
                FROM found WHERE hold IS NOT NULL)
            SELECT hold FROM found WHERE hold IS NOT NULL
            """
        )
        known = []
        for (hold,) in rows:
            with suppress(ValueError):  # a kind that only a later release knows
                known.append(Hold.parse(hold))
        return known

    def release(self, hold: Hold, room: int) -> Front:
        """It does not wait for the disk: if the mark is lost, the work is only released again."""
        now = self._database.now()
        rows = self._database.rows(
            f"""
            WITH front AS (
                SELECT ctid AS row FROM due WHERE {HERE} AND hold = %(hold)s
                ORDER BY rank, turn, at LIMIT %(room)s),
            released AS (
                UPDATE due SET released_until = %(until)s WHERE ctid = ANY(ARRAY(
                    SELECT ctid FROM due
                    WHERE ctid = ANY(ARRAY(SELECT row FROM front)) AND coalesce(released_until, 0) <= %(now)s
                    FOR UPDATE SKIP LOCKED))
                RETURNING {HINT})
            SELECT released.*, found
            FROM (SELECT count(*) AS found, set_config('synchronous_commit', 'off', true) FROM front) AS _
            LEFT JOIN released ON true
            """,
            {"hold": str(hold), "room": room, "now": now, "until": now + RELEASED_MS},
        )
        return Front(hints([row[:-1] for row in rows if row[0]], hold), rows[0][-1])

    def slots_taken(self, step_id: str) -> list[int]:
        return [each for (each,) in self._database.rows("SELECT number FROM slot WHERE step = %s", [step_id])]

    def paused(self) -> frozenset[str]:
        return frozenset(
            subject for (subject,) in self._database.rows(f"SELECT step FROM pause WHERE {HERE}")
        )

    def set_paused(self, subject: str, paused: bool) -> None:
        if not paused:
            with self._database.connection() as connection:
                return resume(connection, subject)
        connection_id = connection_in(subject)
        # The lock keeps a pause from outliving a definition that is being deleted.
        self._database.execute(
            """
            INSERT INTO pause SELECT %s FROM definition WHERE kind = %s AND id = %s AND body IS NOT NULL
            FOR SHARE ON CONFLICT DO NOTHING
            """,
            [subject, (Kind.CONNECTION if connection_id else Kind.STEP).value, connection_id or subject],
        )
        return None

    def promote(self, hold: Hold, count: int) -> None:
        self._database.execute(
            f"""
            UPDATE due SET rank = {Rank.PROMOTED} WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM generate_series(
                    (SELECT min(rank) + 1 FROM due WHERE {HERE} AND hold = %(hold)s AND rank >= {Rank.HIGH}),
                    {Rank.LOW}
                ) AS lower (rank), LATERAL (
                    SELECT ctid, at FROM due WHERE {HERE} AND hold = %(hold)s AND due.rank = lower.rank
                    ORDER BY turn, at LIMIT %(count)s FOR UPDATE SKIP LOCKED) AS oldest
                ORDER BY at LIMIT %(count)s))
            """,
            {"hold": str(hold), "count": count},
        )

    def give_turns(self, hold: Hold, count: int) -> None:
        self._database.execute(_GIVE_TURNS, {"hold": str(hold), "count": count})

    def record_error(self, flow: bytes, key: DueKey, error: str, awaits: str | None = None) -> None:
        self._database.execute(
            """
            UPDATE due SET error = %s, awaits = %s, hold = NULL, turn = NULL,
                           sweep_at = coalesce(sweep_at, %s)
            WHERE flow = %s AND name = %s
            """,
            [dumps(error[:LONGEST_ERROR]), awaits, self._database.now() + HINT_MS, flow, str(key)],
        )

    def errors(self, flow: bytes) -> list[Raised]:
        rows = self._database.rows(
            "SELECT DISTINCT error, awaits FROM due WHERE flow = %s AND error IS NOT NULL", [flow]
        )
        return [Raised(loads(error), awaits) for error, awaits in rows]

    def drop_orphans(self, flow: bytes) -> None:
        """A letter can be addressed to a Flow that retention has deleted."""
        self._database.execute(
            "DELETE FROM due WHERE flow = %(key)s"
            " AND NOT EXISTS (SELECT FROM flow_state WHERE key = %(key)s)",
            {"key": flow},
        )


def resume(connection: Connection, subject: str) -> None:
    connection.execute("DELETE FROM pause WHERE step = %s", [subject])


def hints(rows: list[tuple[Any, ...]], hold: Hold | None = None) -> list[Hint]:
    """In the order of their queue. The column `pooled` holds `needs_worker`."""
    found = []
    for flow, name, at, needs_worker, step_id, rank, tenant, _ in sorted(rows, key=_place):
        with suppress(ValueError):  # a kind that only a later release knows
            key, tenant = DueKey.parse(name), tenant or NO_TENANT
            found.append(Hint(flow, key, at, needs_worker, step_id or "", Rank(rank), hold, tenant))
    return found


def _place(row: tuple[Any, ...]) -> tuple[int, float, int]:
    _, _, at, _, _, rank, _, turn = row
    return rank, turn or inf, at
