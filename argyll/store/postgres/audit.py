"""Reading the audit log, and blanking its notes. `deeds.py` writes its entries."""

from collections.abc import Collection
from typing import Any

from argyll.model.audit import AuditEntry, AuditQuery
from argyll.model.values.json import dumps, loads
from argyll.store.postgres.database import HERE, Chapter, Connection

_INDEXED = 300  # characters
_FILTERS = {
    "actor": f"left(actor, {_INDEXED}) = left(%(actor)s, {_INDEXED}) AND actor = %(actor)s",
    "target": f"left(target, {_INDEXED}) = left(%(target)s, {_INDEXED}) AND target = %(target)s",
    "action": "action = %(action)s",
    "since": "at >= %(since)s::bigint",
    "until": "at < %(until)s::bigint",
    "cursor": "position < %(cursor)s::bigint",
}


class PostgresAudit(Chapter):
    def entries(self, query: AuditQuery) -> list[tuple[int, AuditEntry]]:
        given: dict[str, Any] = {
            name: each for name in _FILTERS if (each := getattr(query, name)) is not None
        }
        given |= {name: dumps(given[name]) for name in given.keys() & {"actor", "target"}}
        rows = self._database.rows(
            "SELECT position, at, actor, on_behalf_of, action, target, note FROM audit"
            f" WHERE {' AND '.join([HERE, *map(_FILTERS.__getitem__, given)])}"
            " ORDER BY position DESC LIMIT %(limit)s",
            given | {"limit": query.limit + 1},
        )
        return [
            (
                position,
                AuditEntry(
                    at, loads(actor), other and loads(other), action, loads(target), note and loads(note)
                ),
            )
            for position, at, actor, other, action, target, note in rows
        ]


def blank_notes(transaction: Connection, flow_ids: Collection[str]) -> None:
    targets = [dumps(f"flow/{id}") for id in flow_ids]
    transaction.execute(
        f"""UPDATE audit SET note = NULL
        WHERE {HERE} AND left(target, {_INDEXED}) = ANY(%s) AND target = ANY(%s) AND note IS NOT NULL""",
        [[each[:_INDEXED] for each in targets], targets],
        prepare=False,
    )
