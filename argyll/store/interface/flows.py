"""What the commits of Flows leave behind: Feeds, events, signals and waits."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from argyll.model.definitions.feeds import FeedAddress, FeedState, ValueQuery
from argyll.model.events import Aggregate, RecordedEvent
from argyll.model.waiting.signals import (
    Address,
    Content,
    Fate,
    KeptSignal,
    OpenWait,
    Pending,
    SignalRequest,
    SignalView,
    WaitQuery,
    WaitRef,
)
from argyll.store.changes import Change, DueRow, FoldedFeed


class Routing(NamedTuple):
    meant_for: WaitRef | None = None
    letter: DueRow | None = None


Choose: TypeAlias = Callable[[KeptSignal, Pending, Callable[[int], WaitRef | None]], Routing]
"""Says where a new signal goes, given all that is pending with it. If it raises, nothing is stored.

The third argument finds the latest wait at its address, if that has failed since the given time.
"""


class LockedFeeds(Protocol):
    states: list[FeedState]

    def write(self, changes: Sequence[Change], feeds: Sequence[FoldedFeed]) -> set[bytes]:
        """Returns the Flows that were still at their version. Unless all were, nothing is written."""


class FeedStore(Protocol):
    """A catalog write seeds them, and commits fold into them."""

    def read(self, keys: Collection[FeedAddress]) -> list[FeedState]:
        """One consistent reading of the plain Feeds, and one of the keys. A new key has the seed."""

    def keyed_values(self, feed: FeedAddress, query: ValueQuery) -> list[FeedState]:
        """In the order of their keys, and one more than the limit if there are more."""

    def failed_keys(self, feed: FeedAddress, since: int, limit: int) -> list[tuple[str, int]]:
        """Those into which a fold has failed since then, each with when that last happened. Latest first."""

    def forget_key(self, feed_id: str, key: str) -> None:
        """Deletes its value and events in every version of the Feed."""


class EventStore(Protocol):
    def read(self, aggregate: Aggregate, first: int, limit: int | None) -> Iterable[RecordedEvent]:
        """They may be read only as they are asked for."""

    def next_sequences(self, aggregates: Collection[Aggregate]) -> dict[Aggregate, int]: ...


class SignalStore(Protocol):
    """Commits open and close the waits, and mark signals as used.

    A failed wait is remembered until a later one at its address succeeds, or its Flow is deleted.
    """

    def accept(
        self, signal_id: str, request: SignalRequest, types: dict[str, str], choose: Choose
    ) -> DueRow | None:
        """Stores the signal, with the letter that `choose` gives, unless it is there already.

        Nothing else reads or adds to its address meanwhile. Raises Conflict if the id has other content.
        """

    def pending(self, address: Address) -> Pending:
        """First waits for any `accept` at that address to end."""

    def without_signals(self, addresses: Collection[Address]) -> set[Address]:
        """Those where no signal is kept, and no `accept` is under way."""

    def content(self, signal_id: str) -> Content: ...

    def find(self, signal_id: str) -> SignalView | None: ...

    def fate(self, signal_id: str) -> Fate | None: ...

    def withdraw(self, signal_id: str, report: DueRow | None = None) -> bool:
        """And owes the report. False, and neither, if the signal is used or was withdrawn already."""

    def waits(self, query: WaitQuery) -> list[tuple[int, OpenWait]]:
        """Oldest first, each with its cursor, and one more than the limit if there are more."""

    def mark_expired(self, now: int, long_ago: int) -> int:
        """Marks a batch, and returns how many.

        One that a wait was open for may be on its way there, and one that was meant for a wait may have yet
        to be listed as late. Those stay unless they expired before `long_ago`.
        """

    def delete_ended(self, before: int) -> bool:
        """Deletes a batch of those that are not kept and expired before then. True if more may be."""

    def forget_failed_waits(self, before: int) -> bool:
        """A batch of those that failed before then. True if more may be."""
