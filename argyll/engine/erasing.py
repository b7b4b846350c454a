"""Erasing a Flow."""

from contextlib import suppress

from argyll.core.flows import deleting
from argyll.core.state.flow import Flow
from argyll.engine.catalog import CatalogService
from argyll.engine.reading import Reading
from argyll.engine.transitions import NoSuchFlow, Transitions
from argyll.engine.triggers import Triggers
from argyll.model.errors import Conflict, NotFound
from argyll.model.events import flow_key
from argyll.model.flows.deleting import Family
from argyll.store.interface import Store

_MOST_TRIES = 20  # a letter may lead to another


class Erasing:
    """It needs no encryption key, so a Flow whose key is lost can be erased too."""

    def __init__(
        self,
        store: Store,
        catalog: CatalogService,
        reading: Reading,
        transitions: Transitions,
        triggers: Triggers,
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._reading = reading
        self._transitions = transitions
        self._triggers = triggers

    def erase(self, flow_id: str) -> None:
        for _ in range(_MOST_TRIES):
            if not (family := self._store.deleting.family(flow_key(flow_id))):
                if (head := self._reading.flow(flow_id).head).parent:
                    raise Conflict(f"flow {flow_id!r} is a child: erase its root, {head.root_id!r}")
                continue  # it has been started just now
            try:
                deleting.check_may_go(family, self.peek)
            except deleting.StillOwed:
                self._finish_what_is_owed(family)
                continue
            if self._store.deleting.erase(
                family, deleting.plan_erasure(self._reading.flow(flow_id), self.peek)
            ):
                return
        raise Conflict(f"flow {flow_id!r} keeps changing; try again")

    def _finish_what_is_owed(self, family: Family) -> None:
        for member in family.members:
            for key in member.due:
                if letter := self._transitions.message_for(member.key, key):
                    with suppress(NoSuchFlow):
                        self._transitions.apply(member.key, letter)
        for firing in family.root.firings:
            self._triggers.fire(firing, self._catalog.current().triggers.get(firing.trigger_id))

    def peek(self, flow_id: str) -> Flow | None:
        try:
            return self._reading.flow(flow_id)
        except NotFound:
            return None
