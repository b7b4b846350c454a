"""Attention entries, which commits write, and pauses."""

from collections import Counter

from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.connections import connection_in
from argyll.model.flows.attention import AttentionKind
from argyll.store.postgres.database import Connection, Database


def needing_attention(database: Database, root: bytes) -> list[bytes]:
    """The children in this family that may have an entry. The first release marked one only in its head."""
    rows = database.rows(
        """
        SELECT key FROM flow WHERE root = %(root)s AND key <> root
            AND (key IN (SELECT flow FROM attention WHERE root = %(root)s) OR head LIKE '%%,"undo_error":%%')
        ORDER BY position
        """,
        {"root": root},
    )
    return [key for (key,) in rows]


def count_entries(database: Database) -> Counter[AttentionKind]:
    rows = database.rows("SELECT kind, count(*) FROM attention GROUP BY kind")
    return Counter({AttentionKind(kind): count for kind, count in rows})


def paused(database: Database) -> frozenset[str]:
    return frozenset(subject for (subject,) in database.rows("SELECT step FROM pause"))


def pause(database: Database, subject: str) -> None:
    connection_id = connection_in(subject)
    # The lock keeps a pause from outliving a definition that is being deleted.
    database.execute(
        """
        INSERT INTO pause SELECT %s FROM definition WHERE kind = %s AND id = %s AND body IS NOT NULL
        FOR SHARE ON CONFLICT DO NOTHING
        """,
        [subject, (Kind.CONNECTION if connection_id else Kind.STEP).value, connection_id or subject],
    )


def resume(connection: Connection, subject: str) -> None:
    connection.execute("DELETE FROM pause WHERE step = %s", [subject])
