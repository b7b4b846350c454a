"""Committing transitions, with their folds."""

import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple, Protocol, TypeAlias

from argyll.core.items import folds
from argyll.engine.commit.batches import Batches, KeyedLocks, Ticket
from argyll.model.definitions.feeds import FeedAddress, FeedState
from argyll.model.definitions.scripts import Evaluate
from argyll.model.errors import Outage, Stale
from argyll.model.events import Event, EventType, Notice
from argyll.model.limits import Limits
from argyll.model.waiting.exclusive import KeyMove
from argyll.store.changes import Change, FoldedFeed
from argyll.store.interface import Store

_FOLDING_SECONDS = 0.5

Batch: TypeAlias = list[Ticket[Change]]

_LARGE_BYTES = 256 * 1024
_LONGEST_IDLE_MS = 600_000  # for which a frozen process keeps the keys of a wide fan-out locked


class Folding:
    """Folds a batch's contributions into Feeds that are locked for it."""

    def __init__(self, states: list[FeedState], evaluate: Evaluate, limits: Limits) -> None:
        self._states = {state.address: state for state in states}
        self._events: dict[FeedAddress, list[Event]] = {}
        self._evaluate = evaluate
        self._limits = limits
        self._began = time.monotonic()

    @property
    def has_time(self) -> bool:
        """Whether to take on another transition, or commit those that have been folded."""
        return time.monotonic() - self._began < _FOLDING_SECONDS

    @property
    def feeds(self) -> list[FoldedFeed]:
        return [FoldedFeed(self._states[key], events) for key, events in self._events.items()]

    def fold(self, change: Change) -> None:
        """A fold that fails is also recorded in the change's own Flow."""
        failures = []
        for contribution in change.effects.contributions:
            key = contribution.address
            self._states[key], event = folds.fold(
                self._states[key], change.flow.head.id, contribution, self._evaluate, self._limits, change.now
            )
            if event:
                self._events.setdefault(key, []).append(event)
                if event.type is EventType.FEED_FOLD_FAILED:
                    failures.append((contribution, event))
        change.record_failed_folds(failures)


class Group(NamedTuple):
    """Changes of one group can be committed together."""

    feeds: tuple[FeedAddress, ...] = ()
    may_lose_race: bool = False  # for a slot or a signal, which fails the whole statement
    goes_alone: bool = False  # it is large, or needs free keys and would not see the others take them
    has_keys: bool = False  # it may wait for the lock of an exclusive key, which other Flows need not

    @classmethod
    def of(cls, change: Change) -> "Group":
        feeds = tuple(sorted({each.address for each in change.effects.contributions}))
        moves = {each.move for each in change.effects.exclusive.values()}
        may_lose_race = bool(change.effects.slots_taken or change.effects.signals_used)
        goes_alone = change.size > _LARGE_BYTES or KeyMove.JOIN_IF_FREE in moves
        return cls(feeds, may_lose_race, goes_alone, bool(moves - {KeyMove.TAKE}))

    @property
    def without_keys(self) -> "Group":
        return self._replace(feeds=tuple(sorted({each._replace(key="") for each in self.feeds})))


PLAIN = Group()


class Listener(Protocol):
    """Hears of what has been committed, so as to wake whoever should know."""

    def committed(self, change: Change) -> None: ...

    def announce(self, notices: Sequence[Notice]) -> None: ...


class Committer:
    def __init__(
        self, store: Store, evaluate: Evaluate, limits: Limits, listener: Listener, folds_at_once: int
    ) -> None:
        self._store = store
        self._evaluate = evaluate
        self._limits = limits
        self._listener = listener
        self._batches: Batches[tuple[FeedAddress, ...], Change] = Batches(self._write)
        self._feed_locks: KeyedLocks[None] = KeyedLocks()
        self._folding = threading.Semaphore(folds_at_once)

    def commit(self, changes: Sequence[Change], shared: bool) -> list[Exception | None]:
        """For changes of one group. Each gets Stale if it was not written, or Outage if that is unknown."""
        group, tickets = Group.of(changes[0]), [Ticket(change) for change in changes]
        waiting = tickets
        while waiting:
            batch = waiting[:1] if group.goes_alone else waiting
            try:
                if shared and not (group.goes_alone or group.may_lose_race):
                    self._batches.submit(group.feeds, waiting[0])
                else:
                    self._write(group.feeds, batch)
            except Exception as error:
                for ticket in waiting if isinstance(error, Outage) else batch:
                    if not ticket.done:
                        ticket.finish(error)
            waiting = [ticket for ticket in waiting if not ticket.done]
        for ticket in tickets:
            if not ticket.error:
                self._written(ticket.item)
        return [ticket.error for ticket in tickets]

    def _written(self, change: Change) -> None:
        change.flow.version += 1
        change.flow.next_sequence += len(change.events)
        self._listener.committed(change)

    def _write(self, feeds: tuple[FeedAddress, ...], batch: Batch) -> None:
        try:
            if feeds:
                self._write_with_folds(feeds, batch)
            else:
                won = self._store.write([ticket.item for ticket in batch])
                for ticket in batch:
                    ticket.finish(None if ticket.item.flow.key in won else Stale())
        except Outage:
            raise
        except Exception:
            if len(batch) == 1:
                raise
            for ticket in batch:  # what one Flow got wrong must not fail the others
                try:
                    self._write(feeds, [ticket])
                except Exception as error:
                    ticket.finish(error)

    def _write_with_folds(self, feeds: tuple[FeedAddress, ...], batch: Batch) -> None:
        """Threads queue for a Feed here, before they take a connection, and then lock it in the store."""
        longest = max(len(ticket.item.effects.contributions) for ticket in batch) * self._limits.script_ms
        with ExitStack() as stack:
            for key in feeds:
                stack.enter_context(stack.enter_context(self._feed_locks.interest(key)).lock)
            stack.enter_context(self._folding)
            locked = stack.enter_context(
                self._store.lock_feeds(feeds, idle_ms=min(5000 + 4 * longest, _LONGEST_IDLE_MS))
            )
            folding, folded = Folding(locked.states, self._evaluate, self._limits), []
            for ticket in batch:
                if ticket is batch[0] or folding.has_time:
                    folding.fold(ticket.item)
                    folded.append(ticket)
            won = locked.write([ticket.item for ticket in folded], folding.feeds)

        # The folds that follow a loser's were given the wrong value, so then the winners go again.
        if losers := [ticket for ticket in folded if ticket.item.flow.key not in won]:
            for ticket in losers:
                ticket.finish(Stale())
            return
        self._listener.announce(
            [
                Notice(state.address.aggregate, state.next_sequence - len(events), state.next_sequence)
                for state, events in folding.feeds
            ]
        )
        for ticket in folded:
            ticket.finish()
