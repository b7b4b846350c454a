"""Attention entries, which commits write, and pauses."""

from collections import Counter

from argyll.model.attention import AttentionKind
from argyll.store.database import Connection, Database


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
    return frozenset(step_id for (step_id,) in database.rows("SELECT step FROM pause"))


def pause(database: Database, step_id: str) -> None:
    # The lock keeps a pause from outliving a Step that is being deleted.
    database.execute(
        """
        INSERT INTO pause SELECT id FROM definition WHERE kind = 'step' AND id = %s AND body IS NOT NULL
        FOR SHARE ON CONFLICT DO NOTHING
        """,
        [step_id],
    )


def resume(connection: Connection, step_id: str) -> None:
    connection.execute("DELETE FROM pause WHERE step = %s", [step_id])
