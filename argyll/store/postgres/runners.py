"""Runners, their heartbeats, and the work that waits for them."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from operator import xor

import msgspec

from argyll.model.flows.due import RELEASED_MS, Hint
from argyll.model.flows.holds import Hold
from argyll.model.waiting.priority import Rank
from argyll.store.interface.runners import LISTENING_GAP_MS, Heartbeat, Listening, Offered, Seen
from argyll.store.postgres.database import HERE, Chapter
from argyll.store.postgres.due import HINT, hints

# Rows are written in the order of their keys, so two processes can't deadlock.
_HEAR = """
    WITH seen AS (
        INSERT INTO runner
        SELECT id, coalesce(steps, (SELECT steps FROM runner WHERE id = new.id), '{}'),
               holding, last_seen, live_until
        FROM json_to_recordset(%(seen)s::json)
            AS new (id text COLLATE "C", steps text[], holding integer, last_seen bigint, live_until bigint)
        ORDER BY id
        ON CONFLICT (id, namespace) DO UPDATE SET (steps, holding, last_seen, live_until) = (
            excluded.steps, excluded.holding, excluded.last_seen,
            greatest(runner.live_until, excluded.live_until))),
    beats AS (
        INSERT INTO heartbeat
        SELECT * FROM json_to_recordset(%(beats)s::json) AS _ (digest bigint, leases bigint[], until bigint)
        ORDER BY digest
        ON CONFLICT (digest, namespace) DO UPDATE
            SET heard_until = greatest(heartbeat.heard_until, excluded.heard_until))
    SELECT set_config('synchronous_commit', 'off', true), ARRAY(
        SELECT unnest(%(held)s::bigint[]) EXCEPT
        SELECT lease FROM due WHERE lease = ANY((SELECT %(held)s::bigint[])::bigint[]) AND NOT should_stop)
"""
_OFFER = f"""
    WITH front AS (
        SELECT wanted.*, found.*
        FROM ROWS FROM (json_to_recordset(%(rooms)s::json) AS (hold text, room integer))
            WITH ORDINALITY AS wanted (hold, room, number),
        LATERAL (
            SELECT ctid AS row, rank, row_number() OVER (ORDER BY rank, turn, at) AS place FROM (
                SELECT ctid, rank, turn, at FROM due
                WHERE {HERE} AND due.hold = wanted.hold COLLATE "C" AND coalesce(released_until, 0) <= %(now)s
                    AND (not_to IS NULL OR EXISTS (
                        SELECT FROM unnest(string_to_array(%(runners)s, ' ')) AS runner
                        WHERE coalesce((not_to ->> runner)::bigint, 0) <= %(now)s))
                ORDER BY rank, turn, at LIMIT %(most)s + 1) AS _) AS found),
    released AS (
        UPDATE due SET released_until = %(until)s WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM due
            WHERE coalesce(released_until, 0) <= %(now)s AND ctid = ANY(ARRAY(
                SELECT row FROM front WHERE place <= room OR rank = {Rank.COMPENSATION}
                ORDER BY place, number LIMIT %(most)s))
            FOR UPDATE SKIP LOCKED))
        RETURNING hold, {HINT})
    SELECT found, hold, {HINT}
    FROM (
        SELECT hold COLLATE "C", count(*) AS found, set_config('synchronous_commit', 'off', true)
        FROM front GROUP BY 1
    ) AS _ LEFT JOIN released USING (hold)
"""
# NOT IN would compare each lease with each, once Postgres expects too many for a hash.
_SILENT = """
    WITH old_beats AS (
        DELETE FROM heartbeat WHERE digest = ANY(ARRAY(
            SELECT digest FROM heartbeat WHERE heard_until <= %(now)s FOR UPDATE SKIP LOCKED))),
    old_runners AS (
        DELETE FROM runner WHERE id = ANY(ARRAY(
            SELECT id FROM runner WHERE live_until <= %(now)s FOR UPDATE SKIP LOCKED)))
    SELECT flow, name, silent_at, pooled, step, rank, tenant, turn
    FROM due WHERE error IS NULL AND lease = ANY(ARRAY(
        SELECT lease FROM due WHERE lease IS NOT NULL AND silent_at <= %(now)s
        EXCEPT SELECT unnest(leases) FROM heartbeat WHERE heard_until > %(now)s))
    LIMIT %(limit)s
"""
_LISTEN = f"""
    INSERT INTO listening AS old (since, until) VALUES (%(now)s, %(now)s)
    ON CONFLICT (only_row) DO UPDATE SET
        since = CASE WHEN %(now)s - old.until <= {LISTENING_GAP_MS} THEN old.since ELSE %(now)s END,
        until = greatest(old.until, %(now)s)
    RETURNING set_config('synchronous_commit', 'off', true)
"""


class PostgresRunners(Chapter):
    def hear(self, seen: Sequence[Seen], beats: Sequence[Heartbeat], held: Collection[int]) -> set[int]:
        by_digest = {reduce(xor, each.leases): each for each in sorted(beats, key=lambda each: each.until)}
        given = {
            "seen": _json([each._asdict() for each in seen]),
            "beats": _json([{"digest": digest, **each._asdict()} for digest, each in by_digest.items()]),
            "held": f"{{{','.join(map(str, held))}}}",
        }
        return set(self._database.rows(_HEAR, given)[0][1])

    def offer(self, rooms: Mapping[Hold, int], most: int, runners: Collection[str]) -> Offered:
        now, holds = self._database.now(), {str(hold): hold for hold in rooms}
        given = {
            "rooms": _json([{"hold": text, "room": rooms[hold]} for text, hold in holds.items()]),
            "most": most,
            "runners": " ".join(runners),
            "now": now,
            "until": now + RELEASED_MS,
        }
        rows, offered = self._database.rows(_OFFER, given), Offered([], set())
        for text, found in {row[1]: row[0] for row in rows}.items():
            released = hints([row[2:] for row in rows if row[1] == text and row[2]], holds[text])
            offered.hints.extend(released)
            if found > len(released):
                offered.more.add(holds[text])
        return offered

    def is_heard(self, lease: int) -> bool:
        query = "SELECT FROM heartbeat WHERE heard_until > %s AND %s::bigint = ANY(leases) LIMIT 1"
        return bool(self._database.execute(query, [self._database.now(), lease]))

    def note_listening(self) -> None:
        self._database.execute(_LISTEN, {"now": self._database.now()})

    def listening(self) -> Listening | None:
        return next(
            (Listening(*row) for row in self._database.rows("SELECT since, until FROM listening")), None
        )

    def silent(self, limit: int) -> list[Hint]:
        return hints(self._database.rows(_SILENT, {"now": self._database.now(), "limit": limit}))

    def live(self) -> list[Seen]:
        rows = self._database.rows(
            "SELECT id, steps, holding, last_seen, live_until FROM runner WHERE live_until > %s ORDER BY id",
            [self._database.now()],
        )
        return [Seen(id, tuple(steps), *rest) for id, steps, *rest in rows]


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
