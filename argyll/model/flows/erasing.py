"""What erasing a Flow takes away, besides its own rows."""

from typing import NamedTuple

from argyll.model.definitions.triggers import Firing
from argyll.model.events import Aggregate, Event
from argyll.model.flows.due import DueKey

_KEPT_IN_FEED_EVENTS = ("feed_id", "version", "key", "flow_id", "step_id")


class Erasure(NamedTuple):
    flow_id: str  # a root's
    version: int  # at which it was found fit to erase
    since: int  # its family's folds were decided between these two instants
    until: int
    feeds: set[Aggregate]  # the logs in which they may be
    memo_keys: set[str]

    def without_values(self, event: Event) -> Event:
        """A Feed's event. It keeps its place, since subscribers count on unbroken sequences."""
        if event.data["flow_id"].partition(":")[0] != self.flow_id:
            return event
        kept = {name: event.data[name] for name in _KEPT_IN_FEED_EVENTS if name in event.data}
        return Event(event.type, kept | {"erased": True})


class Owing(NamedTuple):
    """What a family is still owed."""

    due: list[tuple[bytes, DueKey]]
    firings: list[Firing]
