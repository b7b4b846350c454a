"""Finding root Flows."""

import re
from typing import NamedTuple, Protocol

from argyll.model.errors import Invalid
from argyll.model.flows.state import Head
from argyll.model.flows.views import FlowQuery


class Listed(NamedTuple):
    head: Head
    entries: int  # that need attention, in its whole family
    position: int  # as a cursor, it gives the Flows after this one


class ListedPage(NamedTuple):
    flows: list[Listed]
    next_cursor: str | None


def position_of(cursor: str | None) -> int:
    """A page has the Flows that were stored before this position."""
    if cursor is not None and not re.fullmatch(r"[0-9]{1,18}", cursor):
        raise Invalid("cursor: must be the next_cursor of an earlier page")
    return int(cursor or 2**62)


class FindingStore(Protocol):
    def page(self, query: FlowQuery) -> ListedPage:
        """It knows nothing of the filters `outdated` and `outdated_step`."""

    def active_by_plan(self) -> dict[str, int]:
        """How many root Flows that have not deactivated have each plan."""

    def sum_up_plans(self, now: int) -> None:
        """Spares `active_by_plan` the reading of Flows that have been active for some time."""

    def needing_attention(self, root: bytes) -> list[bytes]:
        """The children in this family that have an entry, oldest first."""
