"""The one chapter that knows of more than one namespace."""

from enum import Enum, auto
from typing import Protocol

from argyll.model.operations.namespaces import Directory, Namespace


class Need(Enum):
    """Why a process should look into a namespace."""

    SWEEP = auto()  # it has due rows that are held, leased or overdue, or runners
    SCHEDULES = auto()  # a tick has come
    TURNS = auto()  # a Trigger owes firings, or a batch is under way
    EXPIRY = auto()  # of memos or kept signals
    RETENTION = auto()  # Flows deactivated, or batches ended, before the instant
    FIGURES = auto()  # its metrics may not all be zero


class NamespaceStore(Protocol):
    """It is the same in each namespace's store, and gives nothing of theirs but numbers."""

    def load(self, known: Directory) -> Directory:
        """`known` itself if nothing has changed."""

    def save(self, known: Directory, namespace: Namespace) -> bool:
        """Creates or replaces it. False, and nothing is written, if the directory has changed since."""

    def delete(self, namespace: Namespace) -> bool:
        """With all that it has stored. False, and nothing is deleted, while it has a definition or a Flow."""

    def needing(self, need: Need, instant: int) -> set[int]:
        """Their numbers, and perhaps some more. It costs no query for each."""

    def polled(self) -> dict[int, int]:
        """The revision of each catalog that has a health URL or an outbox, by its namespace's number."""
