"""Use cases for a Flow that has gone wrong: retrying it, resolving its entries, and settling its work."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from argyll.core.flows import by_hand, resolving
from argyll.core.items import folds, late, unfolded
from argyll.core.retry import refusing
from argyll.core.retry.line import is_in_line, line_of
from argyll.core.state.flow import Flow
from argyll.core.state.graph import Graph
from argyll.engine.catalog import CatalogService
from argyll.engine.connections import secrets_of
from argyll.engine.reading import Reading, unknown_flow
from argyll.engine.signals import check_may_answer
from argyll.engine.transitions import NoSuchFlow, Transitions
from argyll.model.answers import Resolved
from argyll.model.calls.attempts import Action
from argyll.model.definitions.echoes import Secrets
from argyll.model.errors import AlreadyRetried, Conflict, Invalid, NotFound
from argyll.model.events import EventType, flow_key
from argyll.model.flows.attention import Remedy, Resolution
from argyll.model.flows.messages import Resolve, Retry, Settle
from argyll.model.flows.settlements import Settlement
from argyll.model.flows.state import FlowStatus, Head, Item, ItemStatus, Stage
from argyll.model.flows.views import FlowQuery
from argyll.model.operations.access import Caller
from argyll.model.values.json import JsonObject
from argyll.store.interface import Store


class Recovery:
    def __init__(
        self,
        store: Store,
        catalog: CatalogService,
        reading: Reading,
        transitions: Transitions,
        seed: Callable[[str], str],
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._reading = reading
        self._transitions = transitions
        self._seed = seed

    def retry(self, flow_id: str, new_id: str | None = None, inputs: JsonObject | None = None) -> str:
        """Retries the last Flow of this one's line, and returns the id of the Flow that now stands for it."""
        while True:
            if not (asked := self._head(flow_id)):
                raise unknown_flow(flow_id)
            line = line_of(asked, self._head, self._newest_of_line)
            last = line[-1]
            named = self._head(new_id) if new_id else None
            if named and is_in_line(named, last, self._head, self._newest_of_line):
                return named.id
            if last.status is not FlowStatus.FAILED:
                if new_id:
                    raise _retried_as(flow_id, last)
                return last.id
            retry_id = new_id or str(uuid.uuid4())
            with suppress(AlreadyRetried, NoSuchFlow):
                self._retry_last(line, retry_id, inputs)
                return retry_id

    def retry_itself(self, asked: Head, new_id: str, inputs: JsonObject | None = None) -> None:
        """For a caller that has just read the Flow. If it has another retry already, that is a Conflict."""
        while asked.retried_by != new_id:
            line = line_of(asked, self._head, self._newest_of_line)
            if line[-1].id != asked.id:
                raise _retried_as(asked.id, line[-1])
            with suppress(AlreadyRetried, NoSuchFlow):
                self._retry_last(line, new_id, inputs)
                return
            if not (now := self._head(asked.id)):
                raise unknown_flow(asked.id)
            asked = now

    def _retry_last(self, line: list[Head], retry_id: str, inputs: JsonObject | None) -> None:
        message = Retry(retry_id, self._seed(retry_id), line[0].id, inputs or {})
        self._transitions.apply(flow_key(line[-1].id), message)

    def resolve(self, flow_id: str, resolution: Resolution, once: str | None = None) -> Resolved:
        """Each Flow of the family is changed by a commit of its own, once none has been found to object.

        A repeat with the same `once` changes only those that the first did not reach.
        """
        catalog = self._catalog.current()
        message = Resolve(resolution, catalog.steps, catalog.feeds, once=once)
        asked = self._reading.flow(flow_id)
        flows = {each.head.id: each for each in self._reading.with_attention(asked)}
        flows |= {each.head.id: each for each in self._may_have_unlisted(asked, resolution)}
        now = self._store.now()
        to_ask = (flow for flow in flows.values() if once not in flow.head.resolved_in)
        found = [(flow, resolving.items_to_resolve(flow, message, now)) for flow in to_ask]
        resolving.check_is_for_one(resolution, sum(len(items) for _, items in found))
        if resolution.action is Remedy.UNDO:
            self._check_is_not_shared(asked.head.root_id, found)
        if resolution.outputs:
            steps = [flow.graph.steps[item.step] for flow, items in found for item in items]
            texts = secrets_of(self._store, [*steps, *(catalog.steps.get(step.id) for step in steps)])
            message = replace(message, secrets=Secrets(frozenset(texts)))
        count, folded = 0, set[str]()
        for flow, items in found:
            if not (items or late.to_dismiss(flow, resolution) or unfolded.to_resolve(flow, message)):
                continue
            with suppress(NoSuchFlow):
                events = self._transitions.apply(flow_key(flow.head.id), message).events
                count += sum(event.type is EventType.ATTENTION_RESOLVED for event in events)
            if resolution.action is not Remedy.STANDS:
                folded.update(feed for item in items for feed in self._feeds_holding(flow, item))
        return Resolved(count, sorted(folded))

    def settle(self, flow_id: str, said: Settlement, caller: Caller | None = None) -> tuple[str, str]:
        """Acts on one item of the Flow or its children, and returns the id of its Flow, and its token."""
        asked = self._reading.flow(flow_id)
        # A child that has deactivated may still be trying a compensation, which is then listed.
        flows = {each.head.id: each for each in self._reading.with_attention(asked)}
        flows |= {each.head.id: each for each in self._live_children(asked, said.step_id)}
        found = [(flow, item) for flow in flows.values() for item in by_hand.items_to_settle(flow, said)]
        if not found:
            raise by_hand.nothing_to_settle(asked, said)
        if len(found) > 1:
            raise Invalid(f"token: {len(found)} work items of step {said.step_id!r} wait; choose one")
        ((flow, item),) = found
        if assignee := by_hand.assignee_of(flow, item):
            check_may_answer(caller, assignee)
        # By the time of the commit, the item may have gone on to wait for its compensation.
        said = replace(said, token=item.token, compensation=item.action is Action.COMPENSATE)
        texts = secrets_of(self._store, [flow.definition(item)]) if said.outputs else ()
        try:
            self._transitions.apply(flow_key(flow.head.id), Settle(said, Secrets(frozenset(texts))))
        except NoSuchFlow:
            raise unknown_flow(flow_id) from None
        return flow.head.id, item.token

    def _live_children(self, flow: Flow, step_id: str) -> Iterator[Flow]:
        """At any depth. After a replan, a child may still have a Step that its parent's plan has lost."""
        for parent_step, graph in flow.graph.children.items():
            may_have_it = step_id not in flow.graph.steps or _leads_to(graph, step_id)
            for item in flow.items(parent_step) if may_have_it else ():
                with suppress(NotFound):
                    if item.child not in (None, Stage.DEACTIVATED):
                        yield (child := self._reading.flow(flow.child_id(item)))
                        yield from self._live_children(child, step_id)

    def _may_have_unlisted(self, flow: Flow, resolution: Resolution) -> Iterator[Flow]:
        """Of the Flows below this one. No index leads to work that is not listed, so each is read."""
        for step_id, graph in flow.graph.children.items():
            may_have_other_steps = resolution.step_id and step_id in flow.graph.plan.earlier  # by a replan
            may_have_it = may_have_other_steps or resolving.may_reach_unlisted(graph, resolution)
            for item in flow.items(step_id) if may_have_it else ():
                with suppress(NotFound):
                    if child := item.child and self._reading.flow(flow.child_id(item)):
                        yield child
                        yield from self._may_have_unlisted(child, resolution)

    def _check_is_not_shared(self, root_id: str, found: list[tuple[Flow, list[Item]]]) -> None:
        for retry_id in root.shared_with if (root := self._head(root_id)) else ():
            with suppress(NotFound):
                retry = self._reading.flow(retry_id)
                for flow, items in found:
                    for item in items:
                        refusing.check_may_be_undone(flow, item, retry)

    def _head(self, flow_id: str) -> Head | None:
        stored = self._store.load_flow(flow_key(flow_id))
        return stored.head if stored else None

    def _newest_of_line(self, key: str) -> Head | None:
        page = self._store.finding.page(FlowQuery(line_key=key, limit=1))
        return page.flows[0].head if page.flows else None

    def _feeds_holding(self, flow: Flow, item: Item) -> Iterator[str]:
        """A child's work may also have folded as the output of the flow Steps above it."""
        yield from (feed.id for feed in folds.feeds_holding(flow, item))
        if parent := flow.head.parent:
            with suppress(NotFound):
                above = self._reading.flow(parent.flow_id)
                if (outer := above.item(parent.token)).status is ItemStatus.COMPENSATE_FAILED:
                    yield from self._feeds_holding(above, outer)


def _retried_as(flow_id: str, last: Head) -> Conflict:
    return Conflict(f"flow {flow_id!r} has been retried as {last.id!r}, which is {last.status}")


def _leads_to(graph: Graph, step_id: str) -> bool:
    return step_id in graph.steps or any(_leads_to(child, step_id) for child in graph.children.values())
