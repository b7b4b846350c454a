"""The gates that depend on what one worker sees: a Step's health, and its own free threads."""

from contextlib import suppress

from argyll.core.kinds import kind_of
from argyll.engine.worker.polls import Polls
from argyll.engine.worker.threads import ThreadShares
from argyll.model.due import Hint
from argyll.model.errors import Outage
from argyll.model.holds import Hold, HoldKind, Work
from argyll.store import due
from argyll.store.database import Database

_RECOVERED_AT_ONCE = 500


class HealthGate:
    kind = HoldKind.HEALTH

    def __init__(self, database: Database, polls: Polls) -> None:
        self._database = database
        self._polls = polls

    def admit(self, work: Work) -> Hold | None:
        if not (failing := self._polls.failing) or not (probe := kind_of(work.step).probe(work.step)):
            return None
        hold = Hold.for_health(work.step.id, probe.url)
        return hold if hold in failing else None

    def release(self, hold: Hold) -> list[Hint]:
        if hold in self._polls.failing:
            return []
        return due.release(self._database, hold, self._database.now(), _RECOVERED_AT_ONCE)


class ThreadGate:
    """A thread that it admits counts as calling that Step, until `end_call`."""

    kind = HoldKind.THREAD

    def __init__(self, database: Database, threads: int) -> None:
        self._database = database
        self._shares = ThreadShares(threads)
        self._waiting: dict[Hold, None] = {}  # in the order of their turns

    def admit(self, work: Work) -> Hold | None:
        if not kind_of(work.step).makes_calls or self._shares.take(work.step.id):
            return None
        self._waiting[hold := Hold(self.kind, work.step.id)] = None
        return hold

    def release(self, hold: Hold) -> list[Hint]:
        self._waiting[hold] = None
        return due.release(self._database, hold, self._database.now(), self._shares.room(hold.step_id))

    def end_call(self) -> None:
        self._shares.give_up()

    def next_in_turn(self) -> list[Hint]:
        """The work that gets a thread which has just been freed."""
        for hold in list(self._waiting):
            if self._shares.room(hold.step_id):
                self._waiting.pop(hold, None)
                with suppress(Outage):  # the sweep releases it too
                    if released := due.release(self._database, hold, self._database.now(), 1):
                        self._waiting[hold] = None
                        return released
        return []
