"""The labels by which root Flows are found. Commits write them."""

from argyll.model.flows.labels import Label, LabelKind
from argyll.model.values.digests import digest
from argyll.store.postgres.database import Database

_CATCH_UP = """
    WITH behind AS (
        UPDATE flow SET labelled = CASE status WHEN 'active' THEN 1 ELSE 2 END
        WHERE key = ANY(ARRAY(
            SELECT key FROM flow
            WHERE key = root AND (labelled = 0 OR (labelled = 1 AND status <> 'active'))
            ORDER BY key FOR UPDATE))
        RETURNING key)
    INSERT INTO label SELECT name, position FROM format_1_label WHERE key = ANY(ARRAY(SELECT key FROM behind))
    ON CONFLICT DO NOTHING
"""


def tag_digest(tag: str) -> str:
    """A tag is any text, and of any length; this is what is indexed."""
    return digest(tag)[:32]


def name_of(label: Label) -> str:
    return f"{label.kind}:{tag_digest(label.value) if label.kind is LabelKind.TAG else label.value}"


def catch_up(database: Database) -> None:
    """Labels the Flows that a process of the first release has started or ended since the migration."""
    database.execute(_CATCH_UP)
