"""What today's catalog would make of Flows under way. It changes nothing."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from argyll.core.replan import revising
from argyll.core.replan.revising import Reviser
from argyll.core.retry import taking_over
from argyll.core.state.flow import Flow
from argyll.engine.plans import Plans
from argyll.model.definitions.steps import Step
from argyll.model.errors import Stale
from argyll.model.events import flow_key
from argyll.model.flows.replanning import Changes, Replan
from argyll.model.flows.state import FlowStatus, Head
from argyll.model.flows.views import FlowQuery
from argyll.store.forms.flows import StoredFlow
from argyll.store.interface import Store
from argyll.store.interface.finding import Listed, ListedPage

_AT_A_TIME = 500
_PLANS_KEPT = 1024


class Outlook(NamedTuple):
    """What a replan would come to, in a Flow and below it."""

    changes: Changes = Changes()
    problems: tuple[str, ...] = ()
    stores: bool = False  # something would change: a Step, a Feed, a sensitive name or an input


class Outlooks:
    def __init__(self, store: Store, plans: Plans) -> None:
        self._store = store
        self._plans = plans
        self._plan = lru_cache(_PLANS_KEPT)(store.catalog.load_plan)  # apart, to evict no running plan

    def load(self, flow_ids: Iterable[str], masked: bool = False) -> Iterator[StoredFlow]:
        """Those that exist, in order. It holds few at a time."""
        keys = map(flow_key, flow_ids)
        while some := list(islice(keys, _AT_A_TIME)):
            found = self._store.load_flows(some)
            for stored in filter(None, map(found.get, some)):
                stored.is_masked = masked
                yield stored

    def peek(self, flow_id: str, masked: bool = False) -> Flow | None:
        if not (stored := self._store.load_flow(flow_key(flow_id), whole=True)):
            return None
        stored.is_masked = masked
        return self._plans.open(stored)

    def of(
        self, reviser: Reviser, stored: StoredFlow, request: Replan, below: dict[str, Changes] | None = None
    ) -> Outlook:
        """`below` gets the changes in the children of each Flow of the family, by its id."""
        head, masked = stored.head, stored.is_masked
        if head.deactivated_at is not None:
            return Outlook() if request.above else Outlook(problems=("it has deactivated",))
        if head.parent and not request.above:
            return Outlook(problems=(f"it is a child: replan {head.root_id!r} instead",))
        flow: Flow | None = self._plans.open(stored)
        while flow:
            try:
                # What is handed over depends on the real values, and a masked look is only for a listing.
                may_begin = masked or taking_over.foresee(flow, self.peek)
                graph, changes, problems, gains = reviser.revise(
                    flow, request, lambda id: self.peek(id, masked)
                )
                if not (may_begin or graph is flow.graph):
                    problems += (taking_over.why_it_waits(flow),)
                children = revising.children_of(flow, graph, request.above)
                break
            except Stale:
                flow = self.peek(head.id, masked)
        else:
            return Outlook(problems=("it has been deleted",))
        stores, inside = changes.are_any or gains, Changes()
        for child in self.load(children, masked):
            above = children[child.head.id]
            found = self.of(reviser, child, Replan(force=request.force, above=above), below)
            inside, stores = inside.joined(found.changes.under(above.step_id)), stores or found.stores
            placed = (f"in {above.step_id!r}: {each}" for each in found.problems)
            problems = tuple(dict.fromkeys((*problems, *placed)))
        if below is not None:
            below[head.id] = inside
        return Outlook(changes.joined(inside) if children else changes, problems, stores)

    def count_other_versions(self, steps: Mapping[str, Step]) -> dict[str, int]:
        """For each of these Steps, how many active Flows have another version of it."""
        counts = dict.fromkeys(sorted(steps), 0)
        for plan, flows in self._store.finding.active_by_plan().items() if steps else ():
            for id in self._other_versions(plan, steps):
                counts[id] += flows
        return counts

    def _other_versions(self, plan: str, steps: Mapping[str, Step | None]) -> set[str]:
        parts = self._plan(plan).family()
        return {
            id for part in parts for id in part.steps.keys() & steps.keys() if part.steps[id] != steps[id]
        }

    def page(self, query: FlowQuery) -> ListedPage:
        """Under the filters `outdated` and `outdated_step`, which no store can decide."""
        reviser = self._plans.reviser()
        if query.outdated is None:
            matches = self._candidates(reviser, query)
        else:
            matches = (listed for listed, _, _ in self.matching(reviser, query, masked=True))
        found = list(islice(matches, query.limit + 1))
        return ListedPage(found[: query.limit], str(found[-2].position) if len(found) > query.limit else None)

    def matching(
        self, reviser: Reviser, query: FlowQuery, masked: bool
    ) -> Iterator[tuple[Listed, StoredFlow | None, Outlook | None]]:
        """Each from the cursor on, loaded if it is active, and with its outlook if the filter needed that."""
        candidates, request = self._candidates(reviser, query), Replan()
        while some := list(islice(candidates, _AT_A_TIME)):
            loaded = self.load((each.head.id for each in some if each.head.deactivated_at is None), masked)
            active = {each.head.id: each for each in loaded if each.head.deactivated_at is None}
            for listed in some:
                stored = active.get(listed.head.id)
                outlook = self.of(reviser, stored, request) if stored and query.outdated is not None else None
                if query.outdated in (None, bool(outlook and (outlook.problems or outlook.stores))):
                    yield listed, stored, outlook

    def _candidates(self, reviser: Reviser, query: FlowQuery) -> Iterator[Listed]:
        """As far as the store, and their plans, can tell."""
        step_id = query.outdated_step
        named = {step_id: reviser.catalog.steps.get(step_id)} if step_id else {}

        @cache
        def has_step(plan: str) -> bool:
            return not named or bool(self._other_versions(plan, named))

        @cache
        def may_match(plan: str) -> bool:
            is_current = query.outdated and reviser.is_current(self._plan(plan))
            return (has_step(plan) or bool(self._plan(plan).earlier)) and not is_current

        def is_in_family(head: Head) -> bool:
            """A child may have kept a version that its parent's plan has left."""
            if has_step(head.plan) or not (flow := head.children and self.peek(head.id, masked=True)):
                return has_step(head.plan)
            children = self.load(revising.children_of(flow, flow.graph, None))
            return any(is_in_family(child.head) for child in children)

        query = replace(query, limit=_AT_A_TIME)
        if named or query.outdated:
            if FlowStatus.ACTIVE not in (query.statuses or FlowStatus):
                return
            others = tuple(plan for plan in self._store.finding.active_by_plan() if not may_match(plan))
            query = replace(query, statuses=(FlowStatus.ACTIVE,), not_plans=others)
        while True:
            listed, cursor = self._store.finding.page(query)
            yield from (each for each in listed if may_match(each.head.plan) and is_in_family(each.head))
            if not cursor:
                return
            query = replace(query, cursor=cursor)
