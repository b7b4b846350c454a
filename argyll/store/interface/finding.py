"""Finding root Flows."""

from typing import NamedTuple, Protocol

from argyll.model.flows.state import Head
from argyll.model.flows.views import FlowQuery


class Listed(NamedTuple):
    head: Head
    entries: int  # that need attention, in its whole family


class ListedPage(NamedTuple):
    flows: list[Listed]
    next_cursor: str | None


class FindingStore(Protocol):
    def page(self, query: FlowQuery) -> ListedPage: ...

    def needing_attention(self, root: bytes) -> list[bytes]:
        """The children in this family that have an entry, oldest first."""
