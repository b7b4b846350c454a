"""The shared successes of memoized Steps. Commits write them, and retention deletes them."""

from argyll.model.values.json import JsonObject, loads
from argyll.store.postgres.database import Database


def recall(database: Database, key: str, now: int) -> JsonObject | None:
    rows = database.rows("SELECT outputs FROM memo WHERE key = %s AND expires_at > %s", [key, now])
    return loads(rows[0][0]) if rows else None
