"""Use cases for a Flow that has gone wrong: retrying it, and resolving what needs attention."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress

from argyll.core.flows import resolving, retry
from argyll.core.items import folds
from argyll.core.state.flow import Flow
from argyll.engine.catalog import CatalogService
from argyll.engine.reading import Reading, unknown_flow
from argyll.engine.transitions import NoSuchFlow, Transitions
from argyll.model.attention import Remedy, Resolution, Resolved
from argyll.model.errors import AlreadyRetried, Conflict, NotFound
from argyll.model.events import EventType, flow_key
from argyll.model.flows import FlowStatus, Head, Item, ItemStatus
from argyll.model.messages import Resolve, Retry
from argyll.model.values import JsonObject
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
            line = self._line(flow_id)
            if new_id and any(head.id == new_id for head in line):
                return new_id
            last = _last_of(line)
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
            self._check_first_release_retries(asked.head.root_id, found)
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

    def _line(self, flow_id: str) -> list[Head]:
        """The Flow with those that it retries, and those that retry it, oldest first."""
        if not (first := self._head(flow_id)):
            raise unknown_flow(flow_id)
        retry.check_has_failed(first)
        while first.retry_of and (earlier := self._head(first.retry_of)):
            first = earlier
        line = [first]
        for head in line:  # it grows as it is read
            for retry_id in dict.fromkeys(
                filter(None, [*self._store.first_release_retries(head.id), head.retried_by])
            ):
                if not (later := self._head(retry_id)):
                    raise Conflict(
                        f"flow {head.id!r} has been retried as {retry_id!r}, which no longer exists"
                    )
                line.append(later)
        return line

    def _head(self, flow_id: str) -> Head | None:
        stored = self._store.load_flow(flow_key(flow_id))
        return stored.head if stored else None

    def _check_first_release_retries(self, root_id: str, found: list[tuple[Flow, list[Item]]]) -> None:
        """Such a retry carried work over without taking its entry, so it may rest on what would be undone."""
        for retry_id in self._store.first_release_retries(root_id):
            steps = self._reading.flow(retry_id).steps()
            for flow, items in found:
                for item in items:
                    if flow.head.parent or (item.step in steps and steps[item.step].carried):
                        raise Conflict(
                            f"flow {retry_id!r} may rest on the work of step {item.step!r}"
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


def _last_of(line: list[Head]) -> Head:
    """The first release let a line branch. A Flow that runs or has completed then stands for all of it."""
    unfinished = [
        head for head in line if head.status is not FlowStatus.FAILED or head.deactivated_at is None
    ]
    retried = {head.retry_of for head in line}
    return max(
        unfinished or [head for head in line if head.id not in retried], key=lambda head: head.created_at
    )
