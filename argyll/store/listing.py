"""Finding root Flows."""

import re
from typing import Any

from argyll.model.digests import digest
from argyll.model.errors import Invalid
from argyll.model.flows import FlowStatus, Head
from argyll.model.views import FlowPage, FlowQuery, FlowSummary
from argyll.store.database import Database
from argyll.store.formats import check_format
from argyll.store.forms import decode

_CURSOR = re.compile(r"[0-9]{1,18}")
_PART_OF_AN_ID = re.compile(r"[!-~]*")


def tag_digest(tag: str) -> str:
    """A tag is any text, and of any length; this is what is indexed."""
    return digest(tag)[:32]


def status(database: Database, key: bytes) -> FlowStatus | None:
    rows = database.rows("SELECT status FROM flow WHERE key = %s", [key])
    return FlowStatus(rows[0][0]) if rows else None


def page(database: Database, query: FlowQuery) -> FlowPage:
    if query.cursor is not None and not _CURSOR.fullmatch(query.cursor):
        raise Invalid("cursor: must be the next_cursor of an earlier page")
    if not _PART_OF_AN_ID.fullmatch(query.id_prefix):
        return FlowPage([], None)
    conditions, params = _conditions(query)
    with database.connection() as connection:
        rows = connection.execute(
            f"""
            SELECT position, status, format, head FROM flow WHERE {" AND ".join(conditions)}
            ORDER BY position DESC LIMIT {query.limit + 1:d}
            """,
            params,
            prepare=False,  # the best index depends on the values
        ).fetchall()
    shown = rows[: query.limit]
    return FlowPage([_summary(*row[1:]) for row in shown], str(shown[-1][0]) if rows != shown else None)


def _conditions(query: FlowQuery) -> tuple[list[str], list[Any]]:
    conditions: list[str] = ["key = root"]
    params: list[Any] = []
    if query.cursor:
        conditions.append("position < %s")
        params.append(int(query.cursor))
    if query.id_prefix:
        conditions.append("id >= %s AND id < %s")
        params += [query.id_prefix, f"{query.id_prefix}\x7f"]
    if query.tags:
        conditions.append("tags <> '{}' AND tags @> %s::text[]")
        params.append([tag_digest(tag) for tag in query.tags])
    if statuses := sorted({status.value for status in query.statuses}):
        conditions.append(f"status IN ({', '.join(['%s'] * len(statuses))})")
        params += statuses
    return conditions, params


def _summary(status: str, form: int, head_text: str) -> FlowSummary:
    check_format(form)
    head = decode(head_text, Head)
    return FlowSummary(head.id, FlowStatus(status), head.created_at, head.tags, head.error)
