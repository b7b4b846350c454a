"""Work that is held back for health, a slot or a thread, and when a worker lets it go."""

from contextlib import suppress

from argyll.engine.hints import Hints
from argyll.engine.polls import Polls
from argyll.engine.threads import ThreadShares
from argyll.model.effects import health_hold, thread_hold
from argyll.model.errors import Unavailable
from argyll.model.steps import Step
from argyll.store import due
from argyll.store.database import Database

_RECOVERED_AT_ONCE = 500


class Holds:
    def __init__(self, database: Database, hints: Hints, polls: Polls, threads: int) -> None:
        self._database = database
        self._hints = hints
        self._polls = polls
        self._shares = ThreadShares(threads)
        # Steps with work held for a thread, in the order of their turns.
        self._crowded_out: dict[str, None] = {}

    def gate(self, step: Step) -> str | None:
        """The hold that keeps this thread from calling the Step. If there is none, it counts as calling."""
        if not step.http:
            return None
        if step.http.health and (failing := self._polls.failing) and (hold := health_hold(step)) in failing:
            return hold
        if self._shares.take(step.id):
            return None
        self._crowded_out[step.id] = None
        return thread_hold(step.id)

    def end_call(self) -> None:
        self._shares.give_up()

    def thread_freed(self) -> None:
        for step_id in list(self._crowded_out):
            if self._shares.room(step_id):
                self._crowded_out.pop(step_id, None)
                with suppress(Unavailable):  # the sweep lets it go too
                    if self._release(thread_hold(step_id), 1):
                        self._crowded_out[step_id] = None
                        return

    def sweep(self) -> None:
        """Looks once at each hold, however much work waits for it."""
        for hold in due.holds(self._database):
            kind, step_id, *_ = hold.split("/")
            if kind == "slot":
                self._hints.offer_slots(hold)
            elif kind == "thread":
                self._crowded_out[step_id] = None
                self._release(hold, self._shares.room(step_id))
            elif hold not in self._polls.failing:
                self._release(hold, _RECOVERED_AT_ONCE)

    def _release(self, hold: str, limit: int) -> bool:
        now = self._database.now()
        released = due.release(self._database, hold, now, limit)
        self._hints.send(released, now)
        return bool(released)
