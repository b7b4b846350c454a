"""Committing transitions, with their folds, and then waking whoever should know."""

import threading
from contextlib import ExitStack
from typing import TypeAlias

from psycopg import Rollback

from argyll.engine.batches import Batches, Ticket
from argyll.engine.folding import Folding
from argyll.engine.hints import Hints
from argyll.engine.live import Live
from argyll.engine.metrics import Metrics
from argyll.engine.turns import Turns
from argyll.model.effects import slot_hold
from argyll.model.errors import Stale, Unavailable
from argyll.model.events import Aggregate, Event, Notice
from argyll.model.flows import FlowStatus
from argyll.scripts import Scripts
from argyll.settings import Settings
from argyll.store import commits, feeds
from argyll.store.database import Database
from argyll.store.writes import Write

Version: TypeAlias = tuple[str, str]  # of a Feed, with its id
Batch: TypeAlias = list[Ticket[Write]]

_LARGE_BYTES = 256 * 1024


class Committer:
    def __init__(
        self,
        database: Database,
        scripts: Scripts,
        settings: Settings,
        live: Live,
        hints: Hints,
        metrics: Metrics,
    ) -> None:
        self._database = database
        self._scripts = scripts
        self._limits = settings.policy.limits
        self._live = live
        self._hints = hints
        self._metrics = metrics
        self._batches: Batches[tuple[Version, ...], Write] = Batches(self._write)
        self._feed_turns: Turns[None] = Turns()
        # Slow folds must leave half of the connections free.
        self._folding = threading.Semaphore(settings.database_pool_size // 2)

    def commit(self, write: Write) -> None:
        """Raises Stale if nothing was written, and Unavailable if that is not known."""
        effects = write.effects
        versions = tuple(sorted({(each.feed.id, each.feed.version) for each in effects.contributions}))
        # A race for a slot fails the whole statement, and a large write would keep the others waiting.
        if effects.slots_taken or write.size > _LARGE_BYTES:
            self._write(versions, [ticket := Ticket(write)])
            if ticket.error:
                raise ticket.error
        else:
            self._batches.submit(versions, write)

        self._hints.send(write.hints, self._database.guess_now())
        slot_holds = {slot_hold(slot.step_id, slot.cap) for slot in effects.slots_freed}
        # A slot may have been freed between the look that found none and this commit.
        slot_holds |= {
            owed.hold
            for owed in effects.owed.values()
            if owed and owed.hold and owed.hold.startswith("slot/")
        }
        for hold in slot_holds:
            self._hints.offer_slots(hold)

    def _write(self, versions: tuple[Version, ...], batch: Batch) -> None:
        try:
            if versions:
                self._write_with_folds(versions, batch)
            else:
                self._write_plainly(batch)
        except Unavailable:
            raise
        except Exception:
            if len(batch) == 1:
                raise
            for ticket in batch:  # what one Flow got wrong must not fail the others
                try:
                    self._write(versions, [ticket])
                except Exception as error:
                    ticket.finish(error)

    def _write_plainly(self, batch: Batch) -> None:
        rows = commits.gather((ticket.item, ticket.item.effects.events) for ticket in batch)
        with self._database.connection() as connection:
            won = commits.execute(connection, rows)
        self._finish(
            [(ticket, ticket.item.effects.events) for ticket in batch if ticket.item.flow.key in won]
        )
        _turn_down(batch, won)

    def _write_with_folds(self, versions: tuple[Version, ...], batch: Batch) -> None:
        """Threads queue for a Feed here, before they take a connection, and then lock it in Postgres."""
        longest = max(len(ticket.item.effects.contributions) for ticket in batch) * self._limits.script_ms
        with ExitStack() as stack:
            for version in versions:
                stack.enter_context(stack.enter_context(self._feed_turns.interest(version)).lock)
            stack.enter_context(self._folding)
            connection = stack.enter_context(self._database.transaction(idle_ms=5000 + 4 * longest))
            folding = Folding(feeds.lock(connection, versions), self._scripts.evaluate, self._limits)
            folded = [
                (each, folding.fold(each.item)) for each in batch if each is batch[0] or folding.has_time
            ]
            rows = commits.gather((ticket.item, events) for ticket, events in folded)
            notices = folding.add_rows(rows, folded[-1][0].item)
            won = commits.execute(connection, rows)
            if len(won) < len(folded):  # the folds that follow a loser's were given the wrong value
                _turn_down([ticket for ticket, _ in folded], won)
                raise Rollback
        if len(won) == len(folded):
            self._live.announce(notices)
            self._finish(folded)

    def _finish(self, written: list[tuple[Ticket[Write], list[Event]]]) -> None:
        notices = []
        for ticket, events in written:
            flow, first = ticket.item.flow, ticket.item.flow.next_sequence
            flow.version += 1
            flow.next_sequence += len(events)
            if events:
                ended = flow.head.status is not FlowStatus.ACTIVE
                notices.append(Notice(Aggregate("flow", flow.head.id), first, flow.next_sequence, ended))
                self._metrics.observe(events, ticket.item.now - flow.head.created_at)
            ticket.finish()
        self._live.announce(notices)


def _turn_down(batch: Batch, won: set[bytes]) -> None:
    for ticket in batch:
        if ticket.item.flow.key not in won:
            ticket.finish(Stale())
