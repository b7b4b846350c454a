"""Batches, and the list of Flows that each has fixed."""

from collections.abc import Sequence
from typing import Protocol

from argyll.model.flows.batches import Batch, BatchFlow, Outcomes
from argyll.model.values.json import JsonObject


class BatchStore(Protocol):
    """Erasing a Flow takes away its `error`, and the `filter` of each batch that lists it."""

    def add(self, batch: Batch, options: JsonObject, flows: Sequence[BatchFlow]) -> bool:
        """False, and nothing is stored, if the id is taken."""

    def find(self, id: str) -> Batch | None: ...

    def options(self, id: str) -> JsonObject | None:
        """All of them, which are encrypted if there is a key, and deleted as the batch ends."""

    def save(self, batch: Batch, flow: BatchFlow | None = None) -> bool:
        """With what came of one of its Flows. False unless the stored batch has the version before."""

    def listed(self, limit: int, before: int | None) -> list[tuple[int, Batch]]:
        """Newest first, each with its cursor."""

    def flows(self, id: str, first: int, limit: int) -> list[BatchFlow]:
        """From the place `first` on."""

    def refusals(self, id: str, limit: int) -> list[BatchFlow]: ...

    def outcomes(self, id: str) -> Outcomes:
        """Of the retries and undos that it began. A Flow that has been deleted counts in none.

        An undo has failed if its family needs attention, and nothing there is still being undone.
        """

    def due(self) -> dict[str, int]:
        """The `due_at` of each that has not ended."""

    def is_audited(self, deed_id: str) -> bool:
        """Whether the audit log has this entry, and so whether its change was committed."""

    def delete_ended(self, before: int) -> bool:
        """Deletes one that ended before then. False if there is none."""
