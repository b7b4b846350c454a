"""Use cases for a Flow that has gone wrong: retrying it, and resolving what needs attention."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress

from argyll.core.flows import resolving
from argyll.core.items import folds
from argyll.core.state.flow import Flow
from argyll.engine import retry_line
from argyll.engine.catalog import CatalogService
from argyll.engine.reading import Reading
from argyll.engine.transitions import NoSuchFlow, Transitions
from argyll.model.errors import AlreadyRetried, Conflict, NotFound
from argyll.model.events import EventType, flow_key
from argyll.model.flows.attention import Remedy, Resolution, Resolved
from argyll.model.flows.messages import Resolve, Retry
from argyll.model.flows.state import FlowStatus, Item, ItemStatus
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
            line = retry_line.load(self._store, flow_id)
            if new_id and any(head.id == new_id for head in line):
                return new_id
            last = line[-1]
            if last.status is not FlowStatus.FAILED:
                if new_id:
                    raise Conflict(
                        f"flow {flow_id!r} has been retried as {last.id!r}, which is {last.status}"
                    )
                return last.id
            retry_id = new_id or str(uuid.uuid4())
            with suppress(AlreadyRetried, NoSuchFlow):
                self._transitions.apply(
                    flow_key(last.id), Retry(retry_id, self._seed(retry_id), line[0].id, inputs or {})
                )
                return retry_id

    def resolve(self, flow_id: str, resolution: Resolution) -> Resolved:
        """Each Flow of the family is changed by a commit of its own, once none has been found to object."""
        message = Resolve(resolution, self._catalog.current().steps)
        asked = self._reading.flow(flow_id)
        found = [
            (flow, resolving.items_to_resolve(flow, message)) for flow in self._reading.with_attention(asked)
        ]
        if resolution.action is Remedy.UNDO:
            self._check_is_not_shared(asked.head.root_id, found)
        count, folded = 0, set[str]()
        for flow, items in found:
            if not items:
                continue
            with suppress(NoSuchFlow):
                events = self._transitions.apply(flow_key(flow.head.id), message).events
                count += sum(event.type is EventType.ATTENTION_RESOLVED for event in events)
            if resolution.action is not Remedy.STANDS:
                folded.update(feed for item in items for feed in self._feeds_holding(flow, item))
        return Resolved(count, sorted(folded) or None)

    def _check_is_not_shared(self, root_id: str, found: list[tuple[Flow, list[Item]]]) -> None:
        """A retry that carried work over without taking its entry may rest on what would be undone."""
        root = self._store.load_flow(flow_key(root_id))
        for retry_id in root.head.shared_with if root else ():
            try:
                retry = self._reading.flow(retry_id)
            except NotFound:
                continue
            for flow, items in found:
                for item in items:
                    if flow.head.parent or _has_result(retry, item.step):
                        raise Conflict(
                            f"flow {retry.head.id!r} may rest on the work of step {item.step!r}"
                            " and so it is not undone; say undone or stands"
                        )

    def _feeds_holding(self, flow: Flow, item: Item) -> Iterator[str]:
        """A child's work may also have folded as the output of the flow Steps above it."""
        yield from (feed.id for feed in folds.feeds_holding(flow, item))
        if parent := flow.head.parent:
            with suppress(NotFound):
                above = self._reading.flow(parent.flow_id)
                if (outer := above.item(parent.token)).status is ItemStatus.COMPENSATE_FAILED:
                    yield from self._feeds_holding(above, outer)


def _has_result(retry: Flow, step_id: str) -> bool:
    """Whether it has carried the Step over, or holds its result for itself or a retry of its own to use."""
    if step_id not in retry.graph.steps:
        return False
    carry_over, state = retry.carry_over(step_id), retry.step(step_id)
    return state.carried or bool(carry_over and carry_over.kept and not state.started_at)
