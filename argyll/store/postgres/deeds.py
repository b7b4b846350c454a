"""How an entry of the audit log is committed with its change."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from argyll.model.audit import Deed, current_act
from argyll.model.values.json import dumps
from argyll.store.postgres.connections import Connection

COLUMNS = "id uuid, at bigint, actor text, on_behalf_of text, action text, target text, note text"
INSERT = """
    INSERT INTO audit (id, at, actor, on_behalf_of, action, target, note)
    SELECT coalesce(id, gen_random_uuid()), at, actor, on_behalf_of, action, target, note
    FROM {deeds} ON CONFLICT DO NOTHING
"""
_ADD = INSERT.format(deeds=f"json_to_recordset(%s::json) AS _({COLUMNS})")
_WRITES = ("INSERT", "UPDATE", "DELETE")


def row_of(deed: Deed, at: int) -> dict[str, Any]:
    entry = deed.entry(at)
    texts = {name: getattr(entry, name) for name in ("actor", "on_behalf_of", "target", "note")}
    return {"id": deed.id, "at": at, "action": entry.action} | {
        name: dumps(each) for name, each in texts.items() if each
    }


def add(transaction: Connection, deeds: Iterable[Deed], at: int) -> None:
    transaction.execute(_ADD, [dumps([row_of(each, at) for each in deeds])])


@contextmanager
def recorded(transaction: Connection, now: Callable[[], int]) -> Iterator[None]:
    """Adds the entry of the current Act, if a statement in the block has changed a row.

    Postgres reports the rows of a statement's main part, and not those of a `WITH`.
    """
    if not (deed := current_act().deed):
        yield
        return
    transaction.executed = []
    executed = transaction.executed
    try:
        yield
    finally:
        transaction.executed = None
    if any(each.rowcount > 0 and (each.statusmessage or "").startswith(_WRITES) for each in executed):
        add(transaction, [deed], now())
