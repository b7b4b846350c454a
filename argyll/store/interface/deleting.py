"""Deleting, for retention and erasing. Whether a family may go is decided in `core/retry/deleting.py`."""

from collections.abc import Collection, Mapping
from typing import Protocol

from argyll.model.flows.deleting import Erasure, Family


class DeletingStore(Protocol):
    """A family that has changed since it was read, or is changing, is left alone.

    What returns a bool deletes one batch, and says whether it is worth calling again at once.
    """

    def family(self, root: bytes) -> Family | None:
        """None for a child's key too."""

    def expired(self, before: int) -> list[Family]:
        """A batch of those whose root deactivated before then, or which were put off to before then."""

    def put_off(self, families: Mapping[Family, int]) -> int:
        """Has `expired` go by these instants instead. Returns how many it put off.

        That ends with the next commit of the root, or of a member that needs attention or has a due row.
        """

    def delete(self, families: Collection[Family]) -> int:
        """Each goes whole, with its records, events and labels. Returns how many went."""

    def erase(self, family: Family, erasure: Erasure) -> bool:
        """Deletes it, and its values in signals, memos, Feeds' logs and failures. False if left alone."""

    def delete_events(self, before: int) -> bool:
        """Those of Feeds and of health. Each log keeps its last commit, from which its sequence goes on."""

    def delete_memos(self, before: int) -> bool:
        """Those that had expired by then."""
