"""Erasing a Flow."""

from contextlib import suppress

from argyll.core.flows import erasing
from argyll.core.state.flow import Flow
from argyll.engine.catalog import CatalogService
from argyll.engine.reading import Reading, unknown_flow
from argyll.engine.transitions import NoSuchFlow, Transitions
from argyll.engine.triggers import Triggers
from argyll.model.errors import Conflict, NotFound, Stale
from argyll.model.events import flow_key
from argyll.model.flows.due import DueKind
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
            if not (stored := self._store.load_flow(flow_key(flow_id))):
                raise unknown_flow(flow_id)
            erasing.check_has_ended(stored.head)
            erasure = erasing.plan_erasure(self._reading.flow(flow_id), stored.version, self._peek)
            with suppress(Stale):
                self._store.erase(erasure)
                return
            self._finish_what_is_owed(flow_id)
        raise Conflict(f"flow {flow_id!r} keeps changing; try again")

    def _finish_what_is_owed(self, flow_id: str) -> None:
        """A Flow that has only just ended may have letters to read, and Triggers to fire."""
        due, firings = self._store.owed_to_family(flow_key(flow_id))
        if any(key.kind is not DueKind.LETTER for _, key in due):
            raise Conflict(f"flow {flow_id!r} is still undoing work: let that end, and then erase it")
        for flow, key in due:
            if letter := self._transitions.message_for(flow, key):
                with suppress(NoSuchFlow):
                    self._transitions.apply(flow, letter)
        for firing in firings:
            self._triggers.fire(firing, self._catalog.current().triggers.get(firing.trigger_id))

    def _peek(self, flow_id: str) -> Flow | None:
        try:
            return self._reading.flow(flow_id)
        except NotFound:
            return None
