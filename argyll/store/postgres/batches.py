"""Batches. Whatever changes a batch and its list locks the batch first."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from argyll.model.events import flow_key
from argyll.model.flows.batches import Batch, BatchFlow, Outcomes, Progress
from argyll.model.flows.labels import Label, LabelKind
from argyll.model.values.json import JsonObject, dumps, loads
from argyll.store.forms.encryption import Keys
from argyll.store.forms.structs import decode, encode
from argyll.store.postgres import labels
from argyll.store.postgres.database import HERE, Connection, Database

_ROWS = 5000

_ITS_FLOWS = "batch_flow WHERE batch = (SELECT position FROM batch WHERE id = %(id)s)"
_FLOWS = (
    f"SELECT place, flow_id, created_at, status, error, answer, retry_id, other_entries FROM {_ITS_FLOWS}"
)
_ADD = """
    INSERT INTO batch (id, version, due_at, ended_at, body, filter, options)
    VALUES (%(id)s, %(version)s, %(due_at)s, %(ended_at)s, %(body)s, %(filter)s, %(options)s)
    ON CONFLICT DO NOTHING RETURNING position
"""
_ADD_FLOWS = """
    INSERT INTO batch_flow (batch, place, flow, flow_id, created_at)
    SELECT %s, * FROM unnest(%b::integer[], %b::bytea[], %b::text[], %b::bigint[])
"""
_SAVE = """
    UPDATE batch SET (version, due_at, ended_at, body) = (%(version)s, %(due_at)s, %(ended_at)s, %(body)s),
        options = CASE WHEN %(ended_at)s::bigint IS NULL THEN options END
    WHERE id = %(id)s AND version = %(version)s - 1 RETURNING position
"""
# The lock keeps a label from outlasting a Flow that is being deleted.
_SAVE_WITH_FLOW = f"""
    WITH saved AS ({_SAVE}), noted AS (
        UPDATE batch_flow SET (status, error, answer, retry_id, retry, other_entries)
            = (%(status)s, %(error)s, %(answer)s, %(retry_id)s, %(retry)s, %(other_entries)s)
        WHERE batch = (SELECT position FROM saved) AND place = %(place)s
    ), labelled AS (
        INSERT INTO label SELECT %(label)s, position FROM flow_state
        WHERE key = %(flow)s AND created_at = %(created_at)s AND %(is_done)s AND EXISTS (SELECT FROM saved)
        FOR KEY SHARE)
    SELECT position FROM saved
"""
# An OFFSET keeps its subquery a look-up for each row. A head names `busy_steps` only while there are some.
_OUTCOMES = f"""
    SELECT outcome, count(*) FROM (
        SELECT CASE WHEN retry IS NOT NULL THEN (SELECT status FROM flow_state WHERE key = retry) ELSE (
            SELECT CASE WHEN status = 'active' THEN status ELSE coalesce((
                SELECT min(CASE WHEN strpos(
                    (SELECT head FROM flow_state AS its WHERE its.key = attention.flow), ',"busy_steps":') > 0
                    THEN 'active' ELSE 'failed' END)
                FROM attention WHERE attention.root = batch_flow.flow AND token <> ALL(other_entries)
            ), 'completed') END
            FROM flow_state WHERE key = batch_flow.flow AND flow_state.created_at = batch_flow.created_at
        ) END AS outcome
        FROM {_ITS_FLOWS} AND (retry IS NOT NULL OR other_entries IS NOT NULL) OFFSET 0
    ) AS _ WHERE outcome IS NOT NULL GROUP BY outcome
"""
_DELETE = f"""
    DELETE FROM batch WHERE id = (
        SELECT id FROM batch WHERE {HERE} AND ended_at < %s ORDER BY ended_at LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING id, position
"""
_BLANK_FILTERS = f"""
    UPDATE batch SET filter = NULL WHERE id = ANY(ARRAY(
        SELECT id FROM batch WHERE {HERE} AND filter IS NOT NULL
            AND position = ANY(ARRAY(SELECT batch FROM batch_flow WHERE flow = %s))
        ORDER BY position FOR UPDATE))
"""


class PostgresBatches:
    def __init__(self, database: Database, keys: Keys) -> None:
        self._database = database
        self._keys = keys

    def add(self, batch: Batch, options: JsonObject, flows: Sequence[BatchFlow]) -> bool:
        text = self._keys.encrypt(dumps(options), owner_of(batch.id)) if self._keys else dumps(options)
        more = {"filter": dumps(batch.filter), "options": text if batch.ended_at is None else None}
        with self._database.transaction() as connection:
            if not (added := connection.execute(_ADD, _row(batch) | more).fetchone()):
                return False
            for first in range(0, len(flows), _ROWS):
                some = flows[first : first + _ROWS]
                rows = ((each.place, flow_key(each.flow_id), each.flow_id, each.created_at) for each in some)
                connection.execute(_ADD_FLOWS, [*added, *map(list, zip(*rows, strict=True))])
        return True

    def find(self, id: str) -> Batch | None:
        rows = self._database.rows("SELECT body, filter FROM batch WHERE id = %s", [id])
        return _batch(*rows[0]) if rows else None

    def options(self, id: str) -> JsonObject | None:
        rows = self._database.rows("SELECT options FROM batch WHERE id = %s AND options IS NOT NULL", [id])
        return loads(self._keys.decrypt(rows[0][0], owner_of(id))) if rows else None

    def save(self, batch: Batch, flow: BatchFlow | None = None) -> bool:
        if not flow:
            return bool(self._database.rows(_SAVE, _row(batch)))
        row = _row(batch) | _row_of_flow(flow) | {"label": _label(batch.id)}
        return bool(self._database.rows(_SAVE_WITH_FLOW, row))

    def listed(self, limit: int, before: int | None) -> list[tuple[int, Batch]]:
        rows = self._database.rows(
            f"""SELECT position, body, filter FROM batch WHERE {HERE} AND position < %s::bigint
            ORDER BY position DESC LIMIT %s""",
            [2**62 if before is None else before, limit],
        )
        return [(position, _batch(*rest)) for position, *rest in rows]

    def flows(self, id: str, first: int, limit: int) -> list[BatchFlow]:
        query = f"{_FLOWS} AND place >= %(first)s::bigint ORDER BY place LIMIT %(limit)s"
        return [_flow(*row) for row in self._database.rows(query, {"id": id, "first": first, "limit": limit})]

    def refusals(self, id: str, limit: int) -> list[BatchFlow]:
        query = f"{_FLOWS} AND status = 'refused' ORDER BY place LIMIT %(limit)s"
        return [_flow(*row) for row in self._database.rows(query, {"id": id, "limit": limit})]

    def outcomes(self, id: str) -> Outcomes:
        return Outcomes(**dict(self._database.rows(_OUTCOMES, {"id": id})))

    def due(self) -> dict[str, int]:
        return dict(self._database.rows(f"SELECT id, due_at FROM batch WHERE {HERE} AND ended_at IS NULL"))

    def is_audited(self, deed_id: str) -> bool:
        return bool(self._database.rows("SELECT true FROM audit WHERE id = %s::uuid", [deed_id]))

    def delete_ended(self, before: int) -> bool:
        if not self._database.rows(
            f"SELECT true FROM batch WHERE {HERE} AND ended_at < %s LIMIT 1", [before]
        ):
            return False
        with self._database.transaction() as connection:
            for id, position in (deleted := connection.execute(_DELETE, [before]).fetchall()):
                connection.execute("DELETE FROM batch_flow WHERE batch = %s", [position])
                connection.execute(f"DELETE FROM label WHERE name = %s AND {HERE}", [_label(id)])
        return bool(deleted)


def owner_of(id: str) -> bytes:
    """For whom the options are encrypted."""
    return f"batch:{id}".encode()


def erase_about(transaction: Connection, root: bytes) -> None:
    transaction.execute(_BLANK_FILTERS, [root])
    transaction.execute("UPDATE batch_flow SET error = NULL WHERE flow = %s AND error IS NOT NULL", [root])


def _label(id: str) -> str:
    return labels.name_of(Label(LabelKind.BATCH, id))


def _row(batch: Batch) -> dict[str, Any]:
    columns = {name: getattr(batch, name) for name in ("id", "version", "due_at", "ended_at")}
    return columns | {"body": encode(replace(batch, filter=None))}


def _batch(body: str, filter: str | None) -> Batch:
    return replace(decode(body, Batch), filter=loads(filter or "null"))


def _row_of_flow(flow: BatchFlow) -> dict[str, Any]:
    return {
        "place": flow.place,
        "flow": flow_key(flow.flow_id),
        "created_at": flow.created_at,
        "status": flow.status.value,
        "is_done": flow.status is Progress.DONE,
        "error": dumps(flow.error),
        "answer": dumps(flow.answer),
        "retry_id": flow.retry_id,
        "retry": flow_key(flow.retry_id) if flow.retry_id else None,
        "other_entries": None if flow.other_entries is None else list(flow.other_entries),
    }


def _flow(place: int, flow_id: str, created_at: int, status: str, *rest: Any) -> BatchFlow:
    error, answer, retry_id, others = rest
    error, answer = loads(error or "null"), loads(answer or "null")
    others = None if others is None else tuple(others)
    return BatchFlow(place, flow_id, created_at, Progress(status), error, answer, retry_id, others)
