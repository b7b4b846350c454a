"""An application's outbox, read in a test through the application's own connection."""

import uuid
from contextlib import nullcontext
from typing import Any

from argyll.engine.use_cases import UseCases
from argyll.model.definitions.triggers import Outbox, OutboxRow, Trigger
from argyll.sdk import ArgyllError
from argyll.sdk._databases import executor, is_from, naming_missing_tables

_UNREGISTERED = Trigger("outbox", outbox=Outbox(""))


def drain(engine: UseCases, given: Any, trigger_id: str | None) -> int:
    trigger = _trigger(engine, trigger_id)
    with given() if is_from(given, "sqlalchemy", "sessionmaker") else nullcontext(given) as connection:
        execute = executor(connection)
        with naming_missing_tables():
            found = execute("SELECT id, CAST(body AS text) FROM argyll_outbox ORDER BY created_at, id", {})
        taken, staying = 0, dict[str, str]()
        for id, body in found:
            done, left = engine.triggers.deliver_rows(trigger, [OutboxRow(str(uuid.UUID(str(id))), body)])
            staying |= left
            if done:
                taken += len(execute("DELETE FROM argyll_outbox WHERE id = :id RETURNING 1", {"id": id}))
        if not isinstance(connection, str):
            connection.commit()  # before any Step runs, which on SQLite would wait for this transaction
    for id, why in staying.items():
        raise ArgyllError(f"the row {id} stays in the outbox because {why}")
    return taken


def _trigger(engine: UseCases, id: str | None) -> Trigger:
    defined = [each for each in engine.catalog.current().triggers.values() if each.outbox]
    if len(fitting := [each for each in defined if id in (None, each.id)]) == 1:
        return fitting[0]
    if defined or id:
        raise ArgyllError(f"trigger= must name a Trigger with an outbox: {[each.id for each in defined]}")
    return _UNREGISTERED
