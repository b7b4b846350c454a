"""What decides whether a family may be deleted, and what erasing takes away besides its rows."""

from typing import NamedTuple

from argyll.model.definitions.triggers import Firing
from argyll.model.events import Aggregate, Event
from argyll.model.flows.due import DueKey
from argyll.model.flows.state import FlowStatus

_KEPT_IN_FEED_EVENTS = ("feed_id", "version", "key", "flow_id", "step_id")


class Member(NamedTuple):
    """One Flow of a family, as far as a store can tell without reading its state."""

    key: bytes
    id: str
    version: int
    status: FlowStatus  # active until it deactivates
    deactivated_at: int | None
    needs_attention: bool
    due: tuple[DueKey, ...]
    firings: tuple[Firing, ...]


class Family(NamedTuple):
    """One consistent reading. A store deletes the family only while it would read the same again."""

    root: Member
    children: tuple[Member, ...]  # at any depth

    @property
    def members(self) -> tuple[Member, ...]:
        return self.root, *self.children

    @property
    def needs_attention(self) -> bool:
        return any(each.needs_attention for each in self.members)


class Erasure(NamedTuple):
    flow_id: str  # a root's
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
