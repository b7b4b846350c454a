"""Finding root Flows, for the store in memory."""

from collections import Counter
from typing import TYPE_CHECKING

from argyll.model.events import flow_key
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.failures import Code
from argyll.model.flows.labels import values_in
from argyll.model.flows.state import FlowStatus, Head
from argyll.model.flows.views import FlowQuery
from argyll.store.changes import Change
from argyll.store.interface.finding import Listed, ListedPage, position_of

if TYPE_CHECKING:
    from argyll.store.memory.store import MemoryStore


class MemoryFinding:
    def __init__(self, store: "MemoryStore") -> None:
        self._store = store
        self.attention: dict[tuple[str, str], AttentionKind] = {}  # by Flow id and token

    def write(self, change: Change) -> None:
        for item, kind in change.effects.attention.items():
            if kind:
                self.attention[item] = kind
            else:
                self.attention.pop(item, None)

    def page(self, query: FlowQuery) -> ListedPage:
        before, rows = position_of(query.cursor), reversed(self._store.flows.items())
        roots = ((row.position, self._store.head(key)) for key, row in rows if key == row.root)
        entries = Counter(flow_id.partition(":")[0] for flow_id, _ in self.attention)
        found = [
            (at, head) for at, head in roots if at < before and self._matches(head, entries[head.id], query)
        ]
        shown = found[: query.limit]
        listed = [Listed(head, entries[head.id], at) for at, head in shown]
        return ListedPage(listed, str(shown[-1][0]) if len(found) > len(shown) else None)

    def _matches(self, head: Head, entries: int, query: FlowQuery) -> bool:
        code = head.failure.code if head.failure else None
        return (
            head.id.startswith(query.id_prefix)
            and set(query.tags) <= set(head.all_tags)
            and head.listed_status in (query.statuses or FlowStatus)
            and (
                not query.goals
                or not set(query.goals).isdisjoint(self._store.catalog.load_plan(head.plan).all_goals)
            )
            and query.failed_step in (None, *head.failed_steps)
            and (not query.codes or code in query.codes)
            and query.failed in (None, code is not None)
            and (not query.search or self._is_found_by(head, query.search))
            and query.cancelled in (None, code is Code.CANCELLED)
            and (query.failed_since is None or bool(code and head.end and head.end.at >= query.failed_since))
            and query.http_status in (None, head.failure and (head.failure.status or 0))
            and head.plan not in query.not_plans
            and query.overdue in (None, head.is_overdue)
            and (query.since is None or query.since <= head.created_at)
            and (query.until is None or head.created_at < query.until)
            and query.attention in (None, entries > 0)
            and query.line_key in (None, head.line_key)
            and (not query.batch or self._store.batches.has_acted_on(query.batch, head))
            and query.retried in (None, head.retried_by is not None)
        )

    def _is_found_by(self, head: Head, text: str) -> bool:
        if (named := self._store.flows.get(flow_key(text))) and named.root == flow_key(head.id):
            return True
        return text in head.all_tags or text in values_in(head.indexed)

    def active_by_plan(self) -> dict[str, int]:
        return dict(Counter(head.plan for head in self._store.roots() if head.deactivated_at is None))

    def sum_up_plans(self, now: int) -> None:
        """They are few enough to count each time."""

    def needing_attention(self, root: bytes) -> list[bytes]:
        keys = {flow_key(flow_id) for flow_id, _ in self.attention} - {root}
        return [key for key, row in self._store.flows.items() if key in keys and row.root == root]
