"""Finding root Flows."""

import re
from typing import Any, NamedTuple

from argyll.model.flows.failures import Code
from argyll.model.flows.labels import Label, LabelKind
from argyll.model.flows.views import FlowQuery
from argyll.store.forms import upgrading
from argyll.store.forms.formats import check_format
from argyll.store.interface.finding import Listed, ListedPage, position_of
from argyll.store.postgres import labels
from argyll.store.postgres.database import Chapter

_PART_OF_AN_ID = re.compile(r"[!-~]*")
_RETRIED = Label(LabelKind.RETRIED)
_CANCELLED = Label(LabelKind.CODE, Code.CANCELLED)

_COLUMNS = "flow_state.position, format, head, (SELECT count(*) FROM attention WHERE attention.root = key)"
_HAS_LABEL = "EXISTS (SELECT FROM label WHERE name = ANY(%s) AND position = flow_state.position OFFSET 0)"

# Left to its statistics, Postgres may sort a whole index for one page, or look up each Flow in turn where a
# long run of them is left out, as after an outage. These leave it only to merge indexes as it reads them.
_READ_IN_ORDER = """
    SELECT set_config(name, 'off', true)
    FROM unnest('{enable_sort, enable_hashagg, enable_hashjoin, enable_nestloop}'::text[]) AS name
"""


class _Sql(NamedTuple):
    text: str
    params: list[Any]


_NEED_ATTENTION = _Sql("attention WHERE true", [])


class PostgresFinding(Chapter):
    def page(self, query: FlowQuery) -> ListedPage:
        before = position_of(query.cursor)
        if not _PART_OF_AN_ID.fullmatch(query.id_prefix):
            return ListedPage([], None)
        conditions, exclusions, found = _conditions(query), _exclusions(query), {}
        with self._database.transaction() as connection:
            if exclusions or query.attention:
                connection.execute(_READ_IN_ORDER)
            for source in _sources(query):
                positions = _positions(source, exclusions, before)
                # The OFFSETs keep the source in charge of the order, whatever the statistics say.
                rows = connection.execute(
                    f"""
                    SELECT found.* FROM ({positions.text} OFFSET 0) AS source, LATERAL (
                        SELECT {_COLUMNS} FROM flow_state
                        WHERE key = root AND position = source.position AND {conditions.text} OFFSET 0
                    ) AS found
                    ORDER BY source.position DESC LIMIT {query.limit + 1:d}
                    """,
                    [*positions.params, *conditions.params],
                    prepare=False,  # the best index depends on the values
                )
                found.update({row[0]: row[1:] for row in rows})
        shown = sorted(found, reverse=True)[: query.limit]
        next_cursor = str(shown[-1]) if len(found) > len(shown) else None
        return ListedPage([_listed(*found[position]) for position in shown], next_cursor)

    def needing_attention(self, root: bytes) -> list[bytes]:
        rows = self._database.rows(
            """
            SELECT key FROM flow_state
            WHERE key = ANY(ARRAY(SELECT flow FROM attention WHERE root = %s AND flow <> root))
            ORDER BY position
            """,
            [root],
        )
        return [key for (key,) in rows]


def _sources(query: FlowQuery) -> list[_Sql]:
    """Indexes that together hold every match, newest first. The filter that is likely rarest is chosen."""
    if query.attention:
        return [_NEED_ATTENTION]
    if wanted := _labels(query):
        return [_labelled(name) for name in wanted[0]]
    bounds = _bounds(query)
    if query.statuses:
        text = f"flow_state WHERE key = root AND status = %s AND {bounds.text}"
        return [_Sql(text, [status.value, *bounds.params]) for status in query.statuses]
    return [_Sql(f"flow_state WHERE key = root AND {bounds.text}", bounds.params)]


def _exclusions(query: FlowQuery) -> list[_Sql]:
    """Indexes of the Flows that must be left out."""
    flags = {_RETRIED: query.retried, _CANCELLED: query.cancelled}
    labelled = [_labelled(labels.name_of(label)) for label, wanted in flags.items() if wanted is False]
    return labelled + ([_NEED_ATTENTION] if query.attention is False else [])


def _positions(source: _Sql, exclusions: list[_Sql], before: int) -> _Sql:
    def newest_first(index: _Sql, select: str = "SELECT") -> str:
        return f"({select} position FROM {index.text} AND position < {before:d} ORDER BY position DESC)"

    # A Flow may have several entries, and is in any other index once.
    candidates = newest_first(source, "SELECT DISTINCT" if source is _NEED_ATTENTION else "SELECT")
    kept = _all_of(
        [
            _Sql(
                f"NOT EXISTS (SELECT FROM {newest_first(each)} AS _ WHERE position = candidate.position)",
                each.params,
            )
            for each in exclusions
        ]
    )
    return _Sql(
        f"SELECT position FROM {candidates} AS candidate WHERE {kept.text} ORDER BY position DESC",
        [*source.params, *kept.params],
    )


def _labelled(name: str) -> _Sql:
    return _Sql("label WHERE name = %s", [name])


def _labels(query: FlowQuery) -> list[list[str]]:
    """A Flow must have a label from each list."""
    wanted = [[Label(LabelKind.TAG, tag)] for tag in query.tags]
    if query.failed_step:
        wanted.append([Label(LabelKind.FAILED_STEP, query.failed_step)])
    if query.cancelled:
        wanted.append([_CANCELLED])
    if query.codes:
        wanted.append([Label(LabelKind.CODE, code) for code in query.codes])
    if query.retried:
        wanted.append([_RETRIED])
    if query.goals:
        wanted.append([Label(LabelKind.GOAL, goal) for goal in query.goals])
    return [[labels.name_of(label) for label in any_of] for any_of in wanted]


def _bounds(query: FlowQuery) -> _Sql:
    found = []
    if query.id_prefix:
        found.append(_Sql("id >= %s AND id < %s", [query.id_prefix, f"{query.id_prefix}\x7f"]))
    if query.since is not None:
        found.append(_Sql("created_at >= %s", [query.since]))
    if query.until is not None:
        found.append(_Sql("created_at < %s", [query.until]))
    return _all_of(found)


def _conditions(query: FlowQuery) -> _Sql:
    found = [
        _bounds(query),
        *(_Sql(_HAS_LABEL, [names]) for names in _labels(query)[0 if query.attention else 1 :]),
    ]
    if query.statuses:
        found.append(_Sql("status = ANY(%s)", [[status.value for status in query.statuses]]))
    return _all_of(found)


def _all_of(parts: list[_Sql]) -> _Sql:
    return _Sql(
        " AND ".join(part.text for part in parts) or "true", [each for part in parts for each in part.params]
    )


def _listed(form: int, head_text: str, entries: int) -> Listed:
    check_format(form)
    return Listed(upgrading.head(head_text), entries)
