"""Use cases that change nothing."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from argyll.core.flows import entries, exclusive, outcome, phases, views
from argyll.core.state import masking
from argyll.core.state.flow import Flow
from argyll.engine.catalog import CatalogService
from argyll.engine.outlooks import Outlooks
from argyll.engine.plans import Plans
from argyll.model.answers import FlowSummary, filled
from argyll.model.definitions.echoes import Echoes
from argyll.model.definitions.feeds import FeedAddress, FeedState
from argyll.model.errors import NotFound, Outage, Stale
from argyll.model.events import Aggregate, RecordedEvent, flow_key
from argyll.model.flows.attention import Entry
from argyll.model.flows.state import FlowStatus
from argyll.model.flows.views import FlowPage, FlowQuery, Outcome
from argyll.model.operations.policy import Policy
from argyll.store.forms.flows import StoredFlow
from argyll.store.interface import Store
from argyll.store.interface.finding import Listed


def unknown_flow(flow_id: str) -> NotFound:
    return NotFound(f"no flow has the id {flow_id!r}")


class Reading:
    """Whatever takes a Flow's id raises NotFound if there is no such Flow.

    Sensitive values come masked, since a Flow is loaded in that form unless `reveal` is given.
    """

    def __init__(self, store: Store, plans: Plans, catalog: CatalogService, policy: Policy) -> None:
        self._catalog = catalog
        self._policy = policy
        self._store = store
        self._plans = plans
        self.outlooks = Outlooks(store, plans)

    def state(self, flow_id: str, reveal: bool = False) -> tuple[Any, int]:
        """The Flow's state, and the sequence of the first event that it does not reflect."""
        stored = self._load(flow_id, whole=True, reveal=reveal)
        flow = self._plans.open(stored)
        view = views.describe(flow, self._described_entries(flow), self._ahead(flow), self._policy)
        for step in flow.graph.steps.values():
            if (
                step.runner
                and flow.step(step.id).busy
                and (cap := self._plans.current(step).work.max_concurrency)
            ):
                view = views.held_for_runner(view, step.id, len(self._store.due.slots_taken(step.id)) >= cap)
        if awaited := self._key_awaited(stored, flow):
            view = views.held_for_key(view, awaited)
        return view, stored.next_sequence

    def flow(self, flow_id: str) -> Flow:
        return self._plans.open(self._load(flow_id, whole=True))

    def entries(self, flow: Flow) -> list[Entry]:
        """All that needs attention in the Flow and below it."""
        return [entry for each in self.with_attention(flow) for entry in entries.of(each)]

    def _described_entries(self, flow: Flow) -> list[Any]:
        """The catalog and the clock are read only if there are any."""
        if not (needy := [each for each in self.with_attention(flow) if any(entries.of(each))]):
            return []
        catalog, now = self._catalog.current(), self._store.now()
        return [entry for each in needy for entry in entries.describe(each, catalog, now)]

    def with_attention(self, flow: Flow) -> Iterator[Flow]:
        """The Flow itself, and those below it that may need attention."""
        yield flow
        if flow.graph.plan.children:
            for key in self._store.finding.needing_attention(flow_key(flow.head.root_id)):
                stored = self._store.load_flow(key, whole=True)
                if stored and stored.head.id.startswith(f"{flow.head.id}:"):
                    stored.is_masked = True
                    yield self._plans.open(stored)

    def masked(self, flow_id: str, error: str) -> str:
        """Without the Flow's sensitive texts, for an error that is kept outside it."""
        flow = self._plans.open(self._load(flow_id, whole=True, reveal=True))
        return Echoes(masking.texts_of_flow(flow)).masked(error) if flow.is_sensitive else error

    def status(self, flow_id: str) -> FlowStatus:
        """Active until the Flow deactivates."""
        if (status := self._store.status(flow_key(flow_id))) is None:
            raise unknown_flow(flow_id)
        return status

    def outcome(self, flow_id: str) -> Outcome:
        while True:
            with suppress(Stale):
                return self.outcome_of(self._load(flow_id, whole=False))

    def load_for_outcomes(self, flow_ids: list[str]) -> dict[bytes, StoredFlow]:
        """With one query. If a Flow can't be read it gives none, and `outcome` tells of each by itself."""
        try:
            return self._store.load_flows({flow_key(each) for each in flow_ids})
        except Outage:
            raise
        except Exception:
            return {}

    def outcome_of(self, stored: StoredFlow) -> Outcome:
        """Raises Stale if the Flow changes while its result is being read."""
        head, stored.is_masked = stored.head, True
        if head.status is not FlowStatus.COMPLETED:
            return Outcome(head.status, error=head.error, code=head.code)
        return Outcome(head.status, outcome.result(self._plans.open(stored)))

    def flows(self, query: FlowQuery) -> FlowPage:
        """Root Flows, newest first. Raises Invalid for a cursor that is not ours."""
        by_plans = query.outdated is not None or query.outdated_step
        listed, next_cursor = (self.outlooks if by_plans else self._store.finding).page(query)
        return FlowPage([self._summary(each) for each in listed], next_cursor)

    def events(self, aggregate: Aggregate, first: int = 0, limit: int | None = None) -> list[RecordedEvent]:
        """Empty for an aggregate that does not exist."""
        return list(self.each_event(aggregate, first, limit))

    def each_event(self, aggregate: Aggregate, first: int, limit: int | None) -> Iterator[RecordedEvent]:
        """The same, read only as they are asked for."""
        return iter(self._store.events.read(aggregate, first, limit))

    def next_sequences(self, aggregates: list[Aggregate]) -> dict[Aggregate, int]:
        return self._store.events.next_sequences(aggregates)

    def feed_state(self, address: FeedAddress) -> FeedState | None:
        return next(iter(self._store.feeds.read([address])), None)

    def _key_awaited(self, stored: StoredFlow, flow: Flow) -> str | None:
        """What a worker could not decrypt. Its keys may be other than this process's."""
        errors = self._store.due.errors(stored.key) if flow.graph.may_need_key or flow.head.found else []
        return next((each.awaits for each in errors if each.awaits), None)

    def _ahead(self, flow: Flow) -> exclusive.Ahead | None:
        if not exclusive.is_queued(flow.head):
            return None
        return exclusive.ahead_of(flow.head.id, self._store.first_in_queues(flow.exclusive_keys()))

    def _summary(self, listed: Listed) -> Any:
        head = listed.head
        return filled(
            FlowSummary,
            id=head.id,
            status=head.listed_status,
            phase=phases.of_flow(head),
            timestamp=head.created_at,
            tags=head.all_tags,
            error=head.error,
            code=head.code,
            goals=self._plans.goals(head.plan),
            failed_step=next(iter(head.failed_steps), None),
            retried_by=head.retried_by,
            attention=listed.entries,
            overdue=head.is_overdue or None,
        )

    def _load(self, flow_id: str, whole: bool, reveal: bool = False) -> StoredFlow:
        if (stored := self._store.load_flow(flow_key(flow_id), whole)) is None:
            raise unknown_flow(flow_id)
        stored.is_masked = not reveal
        return stored
