"""Committing transitions, with their folds."""

import logging
import threading
import time
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from typing import NamedTuple, Protocol, TypeAlias

from argyll import loops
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

log = logging.getLogger(__name__)

_FOLDING_SECONDS = 0.5
_KEYS_SECONDS = 10

Batch: TypeAlias = list[Ticket[Change]]

_LARGE_BYTES = 256 * 1024
_MANY_FOLDS = 64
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
        """A fold that fails is also recorded in the change's own Flow. If this raises, none counts."""
        states: dict[FeedAddress, FeedState] = {}
        logged = []
        for contribution in change.effects.contributions:
            state = states.get(key := contribution.address) or self._states[key]
            states[key], event = folds.fold(
                state, change.flow.head.id, contribution, self._evaluate, self._limits, change.now
            )
            if event:
                event.data.update(change.actor.data)
                logged.append((contribution, event))
            loops.give_way()
        change.record_failed_folds([each for each in logged if each[1].type is EventType.FEED_FOLD_FAILED])
        self._states |= states
        for contribution, event in logged:
            self._events.setdefault(contribution.address, []).append(event)


class Group(NamedTuple):
    """Changes of one group can be committed together."""

    feeds: tuple[FeedAddress, ...] = ()  # without their keys
    may_lose_race: bool = False  # for a slot or a signal, which fails the whole statement
    goes_alone: bool = False  # it is large, or needs free keys and would not see the others take them
    has_keys: bool = False  # it may wait for the lock of an exclusive key, which other Flows need not
    is_slow: bool = False  # it is large, or has many folds or one in Lua, so no event loop should write it

    @classmethod
    def of(cls, change: Change) -> "Group":
        effects, is_large = change.effects, change.size > _LARGE_BYTES
        feeds = tuple(sorted({each.feed.address() for each in effects.contributions}))
        moves = {each.move for each in effects.exclusive.values()}
        has_lua = any(each.feed.fold_site.script.language == "lua" for each in effects.contributions)
        return cls(
            feeds,
            may_lose_race=bool(effects.slots_taken or effects.signals_used),
            goes_alone=is_large or KeyMove.JOIN_IF_FREE in moves,
            has_keys=_has_keys(change),
            is_slow=is_large or has_lua or len(effects.contributions) > _MANY_FOLDS,
        )


PLAIN = Group()
KEYED = Group(has_keys=True)


def _has_keys(change: Change) -> bool:
    return any(each.move is not KeyMove.TAKE for each in change.effects.exclusive.values())


def feeds_of(changes: Iterable[Change]) -> tuple[FeedAddress, ...]:
    """All that they fold into, with keys, in the order in which to lock them."""
    return tuple(sorted({each.address for change in changes for each in change.effects.contributions}))


class Listener(Protocol):
    """Hears of what has been committed, so as to wake whoever should know."""

    def committed(self, change: Change) -> None: ...

    def announce(self, notices: Sequence[Notice]) -> None: ...


class Shares:
    """How much of a process's pool slow commits may take, whatever their namespaces."""

    def __init__(self, folds_at_once: int) -> None:
        self.folding = threading.Semaphore(folds_at_once)
        self.at_keys = threading.Semaphore(max(folds_at_once - 1, 1))


class Committer:
    def __init__(
        self, store: Store, evaluate: Evaluate, limits: Limits, listener: Listener, shares: Shares
    ) -> None:
        self._store = store
        self._evaluate = evaluate
        self._limits = limits
        self._listener = listener
        self._batches: Batches[Hashable, Change] = Batches(lambda _, batch: self._write(batch))
        self._feed_locks: KeyedLocks[None] = KeyedLocks()
        self._folding, self._at_keys = shares.folding, shares.at_keys

    def commit(
        self, changes: Sequence[Change], shared: bool, quickly: Evaluate | None
    ) -> list[Exception | None]:
        """For changes of one group. Each gets Stale if it was not written, or Outage if that is unknown.

        A strand gives `quickly` to run the folds. A change then gets TooSlow, and is not written, if one of
        them is slow or another holds its Feed for long.
        """
        group, tickets = Group.of(changes[0]), [Ticket(change) for change in changes]
        waiting = tickets
        while waiting:
            batch = waiting[:1] if group.goes_alone else waiting
            try:
                if shared and not group.goes_alone:
                    queue = feeds_of([waiting[0].item]), group.may_lose_race, group.has_keys
                    self._batches.submit(queue, waiting[0])
                else:
                    self._write(batch, quickly)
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
        try:
            self._listener.committed(change)
        except Exception:  # the commit stands, so its caller must still make its calls or give its answer
            log.exception("flow=%s was committed, but others could not be told", change.flow.head.id)

    def _write(self, batch: Batch, quickly: Evaluate | None = None) -> None:
        try:
            if not (feeds := feeds_of(ticket.item for ticket in batch)):
                with self._turn_at_keys() if _has_keys(batch[0].item) else nullcontext():
                    won = self._store.write([ticket.item for ticket in batch])
                for ticket in batch:
                    ticket.finish(None if ticket.item.flow.key in won else Stale())
            elif quickly:
                with loops.at_once():
                    self._write_with_folds(feeds, batch, quickly)
            else:
                with self._turn_at(feeds):
                    self._write_with_folds(feeds, batch, self._evaluate)
        except (Outage, loops.TooSlow):
            raise
        except Exception:
            if len(batch) == 1:
                raise
            for ticket in batch:  # what one Flow got wrong must not fail the others
                try:
                    if not ticket.done:
                        self._write([ticket], quickly)
                except Exception as error:
                    ticket.finish(error)

    @contextmanager
    def _turn_at(self, feeds: tuple[FeedAddress, ...]) -> Iterator[None]:
        """Threads queue for a Feed here, before they take a connection, and then lock it in the store."""
        with ExitStack() as stack:
            for key in feeds:
                stack.enter_context(stack.enter_context(self._feed_locks.interest(key)).lock)
            with self._folding:
                yield

    @contextmanager
    def _turn_at_keys(self) -> Iterator[None]:
        """Commits that may wait for the lock of an exclusive key must not take what slow folds leave."""
        if not (self._at_keys.acquire(False) or loops.off_loop(self._at_keys.acquire, True, _KEYS_SECONDS)):
            raise Outage("too many commits wait for exclusive keys; try again")
        try:
            yield
        finally:
            self._at_keys.release()

    def _write_with_folds(self, feeds: tuple[FeedAddress, ...], batch: Batch, evaluate: Evaluate) -> None:
        longest = max(len(ticket.item.effects.contributions) for ticket in batch) * self._limits.script_ms
        with self._store.lock_feeds(feeds, idle_ms=min(5000 + 4 * longest, _LONGEST_IDLE_MS)) as locked:
            folding, folded = Folding(locked.states, evaluate, self._limits), []
            for ticket in batch:
                if ticket is batch[0] or folding.has_time:
                    try:
                        folding.fold(ticket.item)
                        folded.append(ticket)
                    except loops.TooSlow as error:
                        ticket.finish(error)
            if not folded:
                return
            won = locked.write([ticket.item for ticket in folded], folding.feeds)

        # The folds that follow a loser's were given the wrong value, so then the winners go again.
        if losers := [ticket for ticket in folded if ticket.item.flow.key not in won]:
            for ticket in losers:
                ticket.finish(Stale())
            return
        for ticket in folded:
            ticket.finish()
        notices = [
            Notice(state.address.aggregate, state.next_sequence - len(events), state.next_sequence)
            for state, events in folding.feeds
        ]
        try:
            self._listener.announce(notices)
        except Exception:  # the commit stands, as in `_written`
            log.exception("folds were committed, but others could not be told")
