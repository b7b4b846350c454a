"""What Triggers listen for, the firings that they owe, and what has failed, in Postgres."""

from collections.abc import Collection, Mapping

from argyll.model.definitions.triggers import (
    FailedTrigger,
    Fired,
    Firing,
    Refused,
    Trigger,
    TriggerInput,
    TriggerStatus,
)
from argyll.model.events import flow_key
from argyll.model.values.json import dumps, loads
from argyll.store.changes import DueRow
from argyll.store.forms.encryption import Keys
from argyll.store.forms.structs import decode, encode
from argyll.store.interface.operations import TRIGGERS_FAILED
from argyll.store.postgres.database import HERE, Connection, Database
from argyll.store.postgres.operations import PostgresMetrics

_BATCH = 1000

# One step through the index for each Trigger, however many firings it owes.
_OWING = f"""
    WITH RECURSIVE first AS (
        (SELECT trigger, due_at FROM firing WHERE {HERE} ORDER BY trigger, due_at LIMIT 1)
        UNION ALL
        SELECT next.* FROM first, LATERAL (
            SELECT trigger, due_at FROM firing WHERE {HERE} AND trigger > first.trigger
            ORDER BY trigger, due_at LIMIT 1) AS next)
    SELECT trigger FROM first WHERE due_at <= %s ORDER BY due_at, trigger
"""
_THESE_FIRINGS = """
    ctid = ANY(ARRAY(
        SELECT found.ctid FROM unnest(%s::bytea[], %s::bigint[], %s::text[]) AS wanted (flow, sequence, id),
        LATERAL (
            SELECT ctid FROM firing
            WHERE (flow, sequence, trigger) = (wanted.flow, wanted.sequence, wanted.id)
            FOR UPDATE SKIP LOCKED) AS found))
"""
# The lock keeps a row from being added for a Trigger that is being deleted, which would then outlast it.
_IS_DEFINED = """
    EXISTS (SELECT FROM definition WHERE (kind, id) = ('trigger', {}) AND body IS NOT NULL FOR SHARE)
"""
# Likewise a Flow can't be erased while its firing is locked.
_IS_OWED = """
    AND EXISTS (SELECT FROM firing WHERE (flow, sequence, trigger) = (%(flow)s, %(sequence)s, %(trigger)s)
                FOR KEY SHARE)
"""
_KEEP = """
    INSERT INTO trigger_failure (trigger, id, at, flow_id, error, body, lasts)
    SELECT %(trigger)s, %(id)s, %(at)s, %(flow_id)s, %(error)s, %(body)s, %(lasts)s
    WHERE (SELECT count(*) FROM trigger_failure WHERE trigger = %(trigger)s AND id <> %(id)s) < %(most)s
        AND {}
    ON CONFLICT (trigger, id, namespace) DO UPDATE
        SET (at, error, body) = (excluded.at, excluded.error, excluded.body)
"""


def revise(connection: Connection, id: str, trigger: Trigger | None) -> None:
    """Follows a catalog write, inside its transaction. None stands for a Trigger that was deleted."""
    connection.execute("DELETE FROM trigger_filter WHERE trigger = %s", [id])
    connection.execute("DELETE FROM trigger_error WHERE trigger = %s", [id])
    if not (trigger and trigger.outbox):
        connection.execute("DELETE FROM outbox_reader WHERE trigger = %s", [id])
    if not trigger:
        connection.execute("DELETE FROM trigger_failure WHERE trigger = %s", [id])
        connection.execute("DELETE FROM trigger_refused WHERE trigger = %s", [id])
    elif events := trigger.events:
        connection.execute(
            "INSERT INTO trigger_filter SELECT unnest(%s::text[]), %s, %s::text[], %s::text[]",
            [[cause.value for cause in events.types], id, list(map(dumps, events.tags)), list(events.goals)],
        )


def owner_of_failure(trigger_id: str, id: str) -> bytes:
    """For whom its body is encrypted."""
    return f"{trigger_id}/{id}".encode()


class PostgresTriggers:
    def __init__(self, database: Database, keys: Keys) -> None:
        self._database = database
        self._keys = keys

    def owing(self) -> list[str]:
        return [id for (id,) in self._database.rows(_OWING, [self._database.now()])]

    def take(self, trigger_id: str, limit: int, until: int) -> list[Firing]:
        rows = self._database.rows(
            f"""
            UPDATE firing SET due_at = %s WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM firing WHERE {HERE} AND trigger = %s AND due_at <= %s
                ORDER BY due_at LIMIT %s FOR UPDATE SKIP LOCKED))
            RETURNING flow_id, sequence, trigger
            """,
            [until, trigger_id, self._database.now(), limit],
        )
        return [Firing(*row) for row in rows]

    def put_back(self, firings: Collection[Firing]) -> None:
        self._database.execute(f"UPDATE firing SET due_at = at WHERE {_THESE_FIRINGS}", _columns(firings))

    def finish(self, firings: Collection[Firing]) -> None:
        self._database.execute(f"DELETE FROM firing WHERE {_THESE_FIRINGS}", _columns(firings))

    def finish_with(self, firing: Firing, report: DueRow) -> bool:
        place, now = [flow_key(firing.flow_id), firing.sequence, firing.trigger_id], report.owed.at
        return bool(
            self._database.execute(
                """
                WITH finished AS (
                    DELETE FROM firing WHERE (flow, sequence, trigger) = (%s, %s, %s) RETURNING flow)
                INSERT INTO due (flow, name, at, sweep_at, pooled, letter)
                SELECT flow, %s, %s, %s, false, %s FROM finished
                """,
                [*place, str(report.key), now, report.owed.first_sweep(now), encode(report.letter)],
            )
        )

    def effects(self, ids: Collection[str]) -> dict[str, Fired]:
        rows = self._database.rows(
            """
            SELECT NULL, id FROM signal WHERE id = ANY(%s) AND (token IS NULL OR status = 'used')
            UNION ALL SELECT id, NULL FROM flow_state WHERE key = ANY(%s)
            """,
            [list(ids), list(map(flow_key, ids))],
        )
        return {flow_id or signal_id: Fired(flow_id, signal_id) for flow_id, signal_id in rows}

    def record_success(self, trigger_id: str, ids: Collection[str]) -> None:
        self._database.execute(
            """
            WITH ended AS (DELETE FROM trigger_error WHERE trigger = %(trigger)s)
            DELETE FROM trigger_failure WHERE trigger = %(trigger)s AND id = ANY(%(ids)s)
            """,
            {"trigger": trigger_id, "ids": list(ids)},
        )

    def record_failure(self, trigger_id: str, id: str, error: str) -> None:
        self._database.execute(
            """
            WITH kept AS (
                UPDATE trigger_failure SET error = %(error)s WHERE (trigger, id) = (%(trigger)s, %(id)s))
            INSERT INTO trigger_error VALUES (%(trigger)s, %(error)s)
            ON CONFLICT (trigger, namespace) DO UPDATE SET error = excluded.error
            """,
            {"trigger": trigger_id, "id": id, "error": dumps(error)},
        )
        PostgresMetrics(self._database).add({TRIGGERS_FAILED: 1})

    def keep(
        self, trigger_id: str, given: TriggerInput, error: str, most: int, firing: Firing | None = None
    ) -> bool:
        body, condition = encode(given), _IS_DEFINED.format("%(trigger)s") + (_IS_OWED if firing else "")
        params = {
            "trigger": trigger_id,
            "id": given.id,
            "at": self._database.now(),
            "error": dumps(error),
            "body": self._keys.encrypt(body, owner_of_failure(trigger_id, given.id)) if self._keys else body,
            "lasts": given.lasts,
            "most": most,
            "flow_id": firing and firing.flow_id,
            "flow": firing and flow_key(firing.flow_id),
            "sequence": firing and firing.sequence,
        }
        return bool(self._database.execute(_KEEP.format(condition), params))

    def failures(self, trigger_id: str, after: int, limit: int) -> list[tuple[int, FailedTrigger]]:
        rows = self._database.rows(
            """
            SELECT position, id, at, error, flow_id FROM trigger_failure
            WHERE trigger = %s AND position > %s::bigint ORDER BY position LIMIT %s
            """,
            [trigger_id, after, limit],
        )
        return [(place, FailedTrigger(id, at, loads(error), flow)) for place, id, at, error, flow in rows]

    def kept(self, trigger_id: str, id: str) -> TriggerInput | None:
        rows = self._database.rows(
            "SELECT body FROM trigger_failure WHERE (trigger, id) = (%s, %s)", [trigger_id, id]
        )
        owner = owner_of_failure(trigger_id, id)
        return decode(self._keys.decrypt(rows[0][0], owner), TriggerInput) if rows else None

    def delete_failures(self, before: int) -> bool:
        deleted = self._database.execute(
            """
            DELETE FROM trigger_failure WHERE position = ANY(ARRAY(
                SELECT position FROM trigger_failure WHERE at < %s AND NOT lasts
                LIMIT %s FOR UPDATE SKIP LOCKED))
            """,
            [before, _BATCH],
        )
        return deleted == _BATCH

    def add_refused(self, refused: Mapping[str, Refused]) -> None:
        for id, (count, last_at, last_reason) in refused.items():
            self._database.execute(
                f"""
                INSERT INTO trigger_refused AS old SELECT %(id)s, %(count)s, %(at)s, %(reason)s
                WHERE {_IS_DEFINED.format("%(id)s")}
                ON CONFLICT (trigger, namespace) DO UPDATE SET (count, last_at, last_reason) = (
                    old.count + excluded.count, greatest(old.last_at, excluded.last_at),
                    CASE WHEN old.last_at > excluded.last_at
                         THEN old.last_reason ELSE excluded.last_reason END)
                """,
                {"id": id, "count": count, "at": last_at, "reason": dumps(last_reason)},
            )

    def statuses(self, ids: Collection[str]) -> dict[str, TriggerStatus]:
        rows = self._database.rows(
            """
            SELECT wanted, coalesce(trouble, error),
                   (SELECT count(*) FROM trigger_failure WHERE trigger = wanted), count, last_at, last_reason
            FROM unnest(%s::text[]) AS wanted
                LEFT JOIN trigger_error ON trigger_error.trigger = wanted
                LEFT JOIN trigger_refused ON trigger_refused.trigger = wanted
                LEFT JOIN outbox_reader ON outbox_reader.trigger = wanted
            """,
            [list(ids)],
        )
        return {
            id: TriggerStatus(error and loads(error), failures, count and Refused(count, at, loads(reason)))
            for id, error, failures, count, at, reason in rows
        }

    def lease(self, trigger_id: str, reader: str, until: int) -> bool:
        statement = f"""
            INSERT INTO outbox_reader AS old SELECT %(id)s, %(reader)s, %(until)s
            WHERE {_IS_DEFINED.format("%(id)s")}
            ON CONFLICT (trigger, namespace) DO UPDATE SET (reader, until) = (excluded.reader, excluded.until)
            WHERE old.reader = excluded.reader OR old.until <= %(now)s
        """
        params = {"id": trigger_id, "reader": reader, "until": until, "now": self._database.now()}
        return bool(self._database.execute(statement, params))

    def record_trouble(self, trigger_id: str, trouble: str | None) -> bool:
        return bool(
            self._database.execute(
                "UPDATE outbox_reader SET trouble = %(new)s"
                " WHERE trigger = %(id)s AND trouble IS DISTINCT FROM %(new)s",
                {"id": trigger_id, "new": trouble and dumps(trouble)},
            )
        )


def _columns(firings: Collection[Firing]) -> list[list[bytes] | list[int] | list[str]]:
    return [
        [flow_key(each.flow_id) for each in firings],
        [each.sequence for each in firings],
        [each.trigger_id for each in firings],
    ]
