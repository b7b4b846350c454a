"""The room of the runners whose requests are open in this process."""

import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import chain

from argyll.engine.holds.gates import RunnerGate
from argyll.model.flows.effects import Attempt
from argyll.model.flows.holds import Hold, Place, Seat, Work
from argyll.model.flows.leases import Ask, Refused

_FULL_BYTES = 4 * 2**20  # an answer that has so much work takes no more


@dataclass(eq=False, slots=True)
class Asker:
    """A request, from its arrival to its answer."""

    ask: Ask
    wake: Callable[[], None] = lambda: None  # it has its answer
    is_gone: Callable[[], bool] = lambda: False  # its client has hung up
    may_wait: bool = False

    work: list[Attempt] = field(default_factory=list)
    stop: list[str] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)
    error: Exception | None = None
    is_answered: bool = False

    room: int = 0  # that is neither used nor set aside
    size: int = 0  # of the work that it has had seats for
    reports_open: int = 0
    seats: int = 0  # set aside for attempts that have yet to be committed
    rounds: int = 0  # that have looked for work since it had some, or could wait no longer
    has_news: bool = False  # in `stop`


class AskersGate(RunnerGate):
    """Gives work to the runner whose report made it ready, or else to the one with the most room."""

    def __init__(self) -> None:
        self.by_steps: dict[frozenset[str], dict[Asker, None]] = {}  # those that came with room
        self.reporters: dict[str, list[Asker]] = {}  # by the claim that has their reports
        self._seats: dict[Place, Asker] = {}
        self._lock = threading.Lock()  # a helper thread may take a seat while the loop answers its request

    def enter(self, asker: Asker) -> None:
        if asker.ask.steps and asker.ask.room:
            with self._lock:
                asker.room = asker.ask.room
                self.by_steps.setdefault(asker.ask.steps, {})[asker] = None

    def leave(self, asker: Asker) -> bool:
        """False while it has seats."""
        with self._lock:
            if not asker.seats and (steps := asker.ask.steps) and asker in self.by_steps.get(steps, ()):
                asker.room = 0
                del self.by_steps[steps][asker]
                if not self.by_steps[steps]:
                    del self.by_steps[steps]
            return not asker.seats

    def take(self, hold: Hold, work: Work, place: Place) -> Hold | Seat:
        def fits(asker: Asker) -> bool:
            is_offered = work.step.id in (asker.ask.steps or ()) and asker.ask.runner not in work.not_to
            return asker.room > 0 and is_offered and not (asker.error or asker.is_gone())

        self.free([place])
        with self._lock:
            asker = next(filter(fits, self.reporters.get(place.claim, ())), None)
            if not asker:
                others = (askers for steps, askers in self.by_steps.items() if work.step.id in steps)
                asker = max(filter(fits, chain(*others)), key=lambda each: each.room, default=None)
            if not asker:
                return hold
            asker.size, asker.seats, self._seats[place] = asker.size + work.size, asker.seats + 1, asker
            asker.room = asker.room - 1 if asker.size < _FULL_BYTES else 0
            return Seat(asker.ask.runner)

    def free(self, places: Collection[Place]) -> bool:
        with self._lock:
            for place in places:
                if asker := self._seats.pop(place, None):
                    asker.room, asker.seats = asker.room + 1, asker.seats - 1
        return False

    def hand_over(self, attempt: Attempt) -> Asker:
        """It has been committed."""
        with self._lock:
            asker = self._seats.pop(attempt.place)
            asker.seats -= 1
        asker.work.append(attempt)
        return asker
