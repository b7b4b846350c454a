"""Everything that is owed: finding what has fallen due, and waking what is held."""

import random
from collections.abc import Collection
from contextlib import suppress

from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.connections import connection_in
from argyll.model.events import flow_key
from argyll.model.flows.due import DueKey, Hint, Owed
from argyll.model.flows.holds import Hold, Work, free_numbers
from argyll.model.flows.messages import Letter
from argyll.model.values.json import dumps, loads
from argyll.model.waiting.priority import Rank
from argyll.store.forms import letters
from argyll.store.forms.encryption import Keys
from argyll.store.postgres.database import Connection, Database

_NEAR_MS = 2000
_HINT_MS = 3000  # how long a hint has to arrive before the sweep sends another
_LOOK_AHEAD_MS = 1500  # more than the time between two sweeps


def is_near(owed: Owed, now: int) -> bool:
    """Whether the process that commits the row also sends its hint."""
    return owed.hold is None and owed.at - now < _NEAR_MS


def first_sweep(owed: Owed, now: int) -> int | None:
    if owed.hold:
        return None
    return max(owed.at, now) + _HINT_MS if is_near(owed, now) else owed.at - _LOOK_AHEAD_MS


def sweep(database: Database, needs_worker: bool, now: int, limit: int) -> list[Hint]:
    """Takes the rows that nobody seems to be handling, oldest first, and puts their next sweep off."""
    rows = database.rows(
        """
        UPDATE due SET sweeps = sweeps + 1,
                       sweep_at = greatest(at, %(now)s) + least(5000 << least(sweeps, 4), 60000)
        WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM due WHERE pooled = %(needs_worker)s AND sweep_at <= %(now)s
            ORDER BY sweep_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED))
        RETURNING flow, name, at, pooled, step, rank
        """,
        {"needs_worker": needs_worker, "now": now, "limit": limit},
    )
    return hints(rows)


def holds(database: Database) -> list[Hold]:
    """Every hold that work waits for, at one index look-up each however much work that is."""
    rows = database.rows(
        """
        WITH RECURSIVE found (hold) AS (
            SELECT min(hold) FROM due
            UNION ALL
            SELECT (SELECT min(hold) FROM due WHERE hold > found.hold) FROM found WHERE hold IS NOT NULL)
        SELECT hold FROM found WHERE hold IS NOT NULL
        """
    )
    known = []
    for (hold,) in rows:
        with suppress(ValueError):  # a kind that only a later release knows
            known.append(Hold.parse(hold))
    return known


class PostgresDue:
    def __init__(self, database: Database, keys: Keys) -> None:
        self._database = database
        self._keys = keys

    def letter(self, flow: bytes, key: DueKey) -> Letter | None:
        rows = self._database.rows("SELECT letter FROM due WHERE flow = %s AND name = %s", [flow, str(key)])
        return letters.read(rows[0][0], flow, self._keys) if rows else None

    def free_slot(self, work: Work, cap: int, unusable: Collection[int]) -> int | None:
        """Only the commit takes the slot, and it fails if another was quicker."""
        [(taken, ahead)] = self._database.rows(
            """
            SELECT ARRAY(SELECT number FROM slot WHERE step = %(step)s),
                   (SELECT count(*) FROM (
                        SELECT FROM due
                        WHERE hold = %(hold)s AND (rank, at, flow, name) < (
                            least(%(rank)s, (SELECT rank FROM due WHERE flow = %(flow)s AND name = %(name)s
                                                                    AND hold IS NOT NULL)),
                            %(since)s, %(flow)s, %(name)s)
                        LIMIT %(cap)s) AS _)
            """,
            {
                "step": work.step.id,
                "hold": str(Hold.for_slot(work.step.id, cap)),
                "cap": cap,
                "rank": int(work.rank),
                "since": work.since,
                "flow": flow_key(work.flow_id),
                "name": str(DueKey.work(work.token)),
            },
        )
        if len(taken) + ahead >= cap:
            return None
        choices = free_numbers(cap, taken, unusable)
        return random.choice(choices) if choices else None

    def next_for_slots(self, hold: Hold) -> list[Hint]:
        rows = self._database.rows(
            """
            SELECT flow, name, at, pooled, step, rank FROM due WHERE hold = %(hold)s
            ORDER BY rank, at, flow, name
            LIMIT greatest(0, %(cap)s - (SELECT count(*) FROM slot WHERE step = %(step)s))
            """,
            {"step": hold.step_id, "hold": str(hold), "cap": hold.cap},
        )
        return hints(rows)

    def paused(self) -> frozenset[str]:
        return frozenset(subject for (subject,) in self._database.rows("SELECT step FROM pause"))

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
                    (SELECT min(rank) + 1 FROM due WHERE hold = %(hold)s AND rank >= {Rank.HIGH}), {Rank.LOW}
                ) AS lower (rank), LATERAL (
                    SELECT ctid, at FROM due WHERE hold = %(hold)s AND due.rank = lower.rank
                    ORDER BY at LIMIT %(count)s FOR UPDATE SKIP LOCKED) AS oldest
                ORDER BY at LIMIT %(count)s))
            """,
            {"hold": str(hold), "count": count},
        )

    def release(self, hold: Hold, limit: int) -> list[Hint]:
        rows = self._database.rows(
            """
            UPDATE due SET hold = NULL, sweep_at = %(sweep_at)s
            WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM due WHERE hold = %(hold)s
                ORDER BY rank, at LIMIT %(limit)s FOR UPDATE SKIP LOCKED))
            RETURNING flow, name, at, pooled, step, rank
            """,
            {"hold": str(hold), "sweep_at": self._database.now() + _HINT_MS, "limit": limit},
        )
        return hints(rows)

    def record_error(self, flow: bytes, key: DueKey, error: str) -> None:
        self._database.execute(
            """
            UPDATE due SET error = %s, hold = NULL, sweep_at = coalesce(sweep_at, %s)
            WHERE flow = %s AND name = %s
            """,
            [dumps(error[:1000]), self._database.now() + _HINT_MS, flow, str(key)],
        )

    def errors(self, flow: bytes) -> list[str]:
        rows = self._database.rows(
            "SELECT DISTINCT error FROM due WHERE flow = %s AND error IS NOT NULL", [flow]
        )
        return [loads(error) for (error,) in rows]

    def drop_orphans(self, flow: bytes) -> None:
        """A letter can be addressed to a Flow that retention has deleted."""
        self._database.execute(
            "DELETE FROM due WHERE flow = %(key)s AND NOT EXISTS (SELECT FROM flow WHERE key = %(key)s)",
            {"key": flow},
        )


def resume(connection: Connection, subject: str) -> None:
    connection.execute("DELETE FROM pause WHERE step = %s", [subject])


def hints(rows: list[tuple[bytes, str, int, bool, str | None, int]]) -> list[Hint]:
    """In the order of their line. The column `pooled` holds `needs_worker`."""
    found = []
    for flow, name, at, needs_worker, step_id, rank in rows:
        with suppress(ValueError):  # a kind that only a later release knows
            found.append(Hint(flow, DueKey.parse(name), at, needs_worker, step_id or "", Rank(rank)))
    return sorted(found, key=lambda hint: (hint.rank, hint.at))
