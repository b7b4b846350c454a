"""Finding root Flows."""

import re
from typing import Any, NamedTuple

from argyll.model.events import flow_key
from argyll.model.flows.failures import Code
from argyll.model.flows.labels import OVERDUE, Label, LabelKind
from argyll.model.flows.state import FlowStatus
from argyll.model.flows.views import FlowQuery
from argyll.store.forms import upgrading
from argyll.store.forms.formats import check_format
from argyll.store.interface.finding import Listed, ListedPage, position_of
from argyll.store.postgres import labels, tally
from argyll.store.postgres.database import HERE, Chapter, Connection

_PART_OF_AN_ID = re.compile(r"[!-~]*")
_RETRIED = Label(LabelKind.RETRIED)
_CANCELLED = Label(LabelKind.CODE, Code.CANCELLED)
_FAILED = [Label(LabelKind.CODE, code) for code in Code]

_FEW = 1000  # so many Flows are quick to look up one by one

_COLUMNS = "flow_state.position, format, head, (SELECT count(*) FROM attention WHERE attention.root = key)"
_HAS_LABEL = f"""EXISTS (
    SELECT FROM label WHERE name = ANY(%s) AND {HERE} AND position = flow_state.position OFFSET 0)"""
_ROOTS = f"flow_state WHERE key = root AND {HERE}"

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
            if exclusions or query.attention or query.search or _labels(query) or _failure(query):
                connection.execute(_READ_IN_ORDER)
            sources, inclusions = _sources(connection, query, before)
            for source in sources:
                positions = _positions(source, inclusions, exclusions, before)
                # The OFFSETs keep the source in charge of the order, whatever the statistics say.
                rows = connection.execute(
                    f"""
                    SELECT found.* FROM ({positions.text} OFFSET 0) AS source, LATERAL (
                        SELECT {_COLUMNS} FROM {_ROOTS}
                            AND position = source.position AND {conditions.text} OFFSET 0
                    ) AS found
                    ORDER BY source.position DESC LIMIT {query.limit + 1:d}
                    """,
                    [*positions.params, *conditions.params],
                    prepare=False,  # the best index depends on the values
                )
                found.update({row[0]: row[1:] for row in rows})
        shown = sorted(found, reverse=True)[: query.limit]
        next_cursor = str(shown[-1]) if len(found) > len(shown) else None
        return ListedPage([_listed(position, *found[position]) for position in shown], next_cursor)

    def active_by_plan(self) -> dict[str, int]:
        return tally.count(self._database)

    def sum_up_plans(self, now: int) -> None:
        tally.sum_up(self._database, now)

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


def _sources(connection: Connection, query: FlowQuery, before: int) -> tuple[list[_Sql], list[_Sql]]:
    """Indexes that together hold every match, and others to merge with them, which each hold every match.

    Where one filter leaves few Flows, those are looked up. Where each leaves many, few may pass them all, and
    to merge indexes is many times quicker than to look each Flow up.
    """
    if query.search:
        return _searched(query.search), [_NEED_ATTENTION] if query.attention else []
    if query.attention:
        return [_NEED_ATTENTION], []
    bounds = _bounds(query)
    within = _Sql(f"{_ROOTS} AND {bounds.text}", bounds.params)
    filters = [_any_of([_labelled(name) for name in names]) for names in _labels(query)] + _failure(query)
    if not filters:
        return [_all_of([_with_status(status), bounds]) for status in query.statuses] or [within], []
    if query.statuses:
        filters.append(_any_of([_with_status(status) for status in query.statuses]))
    if bounds.params and _counts(connection, [within], before)[0] < _FEW:
        # The OFFSET has them found by the index of the bounds, and sorted afterwards.
        return [_Sql(f"(SELECT position FROM {within.text} OFFSET 0) AS _ WHERE true", within.params)], []
    if len(filters) == 1:
        return filters, []
    counts = _counts(connection, filters, before)
    rarest = filters.pop(counts.index(min(counts)))
    return [rarest], [] if min(counts) < _FEW else filters


def _searched(text: str) -> list[_Sql]:
    named = _Sql("flow_state WHERE key = (SELECT root FROM flow_state WHERE key = %s)", [flow_key(text)])
    kinds = (LabelKind.TAG, LabelKind.VALUE)
    return [named, *(_labelled(labels.name_of(Label(kind, text))) for kind in kinds)]


def _counts(connection: Connection, indexes: list[_Sql], before: int) -> list[int]:
    """Each stops at `_FEW`."""
    counts = (
        f"(SELECT count(*) FROM (SELECT FROM {index.text} AND position < {before:d} LIMIT {_FEW}) AS _)"
        for index in indexes
    )
    params = [each for index in indexes for each in index.params]
    [row] = connection.execute(f"SELECT {', '.join(counts)}", params, prepare=False)
    return list(row)


def _exclusions(query: FlowQuery) -> list[_Sql]:
    """Indexes of the Flows that must be left out."""
    flags = {_RETRIED: query.retried, _CANCELLED: query.cancelled, OVERDUE: query.overdue}
    labelled = [_labelled(labels.name_of(label)) for label, wanted in flags.items() if wanted is False]
    if query.failed is False:
        labelled += [_labelled(labels.name_of(label)) for label in _FAILED]
    return labelled + ([_NEED_ATTENTION] if query.attention is False else [])


def _positions(source: _Sql, inclusions: list[_Sql], exclusions: list[_Sql], before: int) -> _Sql:
    def newest_first(index: _Sql, select: str = "SELECT") -> str:
        return f"({select} position FROM {index.text} AND position < {before:d} ORDER BY position DESC)"

    def has(index: _Sql, test: str) -> _Sql:
        text = f"{test} (SELECT FROM {newest_first(index)} AS _ WHERE position = candidate.position)"
        return _Sql(text, index.params)

    # A Flow may have several entries, and is in any other index once.
    candidates = newest_first(source, "SELECT DISTINCT" if source is _NEED_ATTENTION else "SELECT")
    kept = _all_of(
        [has(each, "EXISTS") for each in inclusions] + [has(each, "NOT EXISTS") for each in exclusions]
    )
    return _Sql(
        f"SELECT position FROM {candidates} AS candidate WHERE {kept.text} ORDER BY position DESC",
        [*source.params, *kept.params],
    )


def _labelled(name: str) -> _Sql:
    return _Sql(f"label WHERE name = %s AND {HERE}", [name])


def _failure(query: FlowQuery) -> list[_Sql]:
    """The index of the Flows that failed when and how it asks, if it does."""
    asked = {"at >= %s": query.failed_since, "status = %s": query.http_status}
    found = _all_of([_Sql(text, [value]) for text, value in asked.items() if value is not None])
    return [_Sql(f"failure WHERE {HERE} AND {found.text}", found.params)] if found.params else []


def _with_status(status: FlowStatus) -> _Sql:
    return _Sql(f"{_ROOTS} AND status = %s", [status.value])


def _any_of(indexes: list[_Sql]) -> _Sql:
    if len(indexes) == 1:
        return indexes[0]
    # Without an order of its own, each would be read whole and sorted.
    each = " UNION ALL ".join(
        f"(SELECT position FROM {index.text} ORDER BY position DESC)" for index in indexes
    )
    text = f"(SELECT DISTINCT position FROM ({each}) AS _ ORDER BY position DESC) AS any_of WHERE true"
    return _Sql(text, [param for index in indexes for param in index.params])


def _labels(query: FlowQuery) -> list[list[str]]:
    """A Flow must have a label from each list."""
    wanted = [[Label(LabelKind.TAG, tag)] for tag in query.tags]
    if query.failed_step:
        wanted.append([Label(LabelKind.FAILED_STEP, query.failed_step)])
    if query.cancelled:
        wanted.append([_CANCELLED])
    if query.overdue:
        wanted.append([OVERDUE])
    if query.codes:
        wanted.append([Label(LabelKind.CODE, code) for code in query.codes])
    elif query.failed:
        wanted.append(_FAILED)
    if query.line_key:
        wanted.append([Label(LabelKind.LINE, query.line_key)])
    if query.batch:
        wanted.append([Label(LabelKind.BATCH, query.batch)])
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
        *(_Sql(_HAS_LABEL, [names]) for names in _labels(query)),
        *(
            _Sql(f"EXISTS (SELECT FROM {text} AND position = flow_state.position OFFSET 0)", params)
            for text, params in _failure(query)
        ),
    ]
    if query.statuses:
        found.append(_Sql("status = ANY(%s)", [[status.value for status in query.statuses]]))
    if query.not_plans:
        found.append(_Sql(f"{tally.PLAN_OF_FLOW} <> ALL(%s)", [list(query.not_plans)]))
    return _all_of(found)


def _all_of(parts: list[_Sql]) -> _Sql:
    return _Sql(
        " AND ".join(part.text for part in parts) or "true", [each for part in parts for each in part.params]
    )


def _listed(position: int, form: int, head_text: str, entries: int) -> Listed:
    check_format(form)
    return Listed(upgrading.head(head_text), entries, position)
