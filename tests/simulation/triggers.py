"""Workers that fire Triggers, and die or freeze while they do."""

from contextlib import suppress

from msgspec.structs import replace

from argyll.model.definitions.scripts import Use
from argyll.model.definitions.triggers import Cause, EventFilter, Trigger
from tests.simulation import scripts
from tests.support.memory import LostCommit

_TAKEN_FOR_MS = 10_000
_TELL, _BROKEN = (
    Trigger(id, scripts.named(id), events=EventFilter(tuple(Cause))) for id in ("tell", "broken")
)


def evaluate(site, values):
    """`tell` sends a signal that nothing waits for, and `broken` asks for what is refused."""
    if site.use is not Use.TRIGGER:
        return scripts.evaluate(site, values)
    if site.script.text == "broken":
        return {"start": {"goals": ["no-such-step"]}}
    return {"signal": {"name": "told", "key": f"{values['flow_id']} {values['type']}"}}


class Firers:
    def __init__(self, world):
        self._world = world
        self._store = world.store.triggers
        self._is_watched = world.random.random() < 0.3
        if self._is_watched:
            world.catalog = replace(world.catalog, triggers={each.id: each for each in (_TELL, _BROKEN)})
        self._told = {}  # the key of each signal that `tell` has sent, by its id
        self._finish, self._store.finish = self._store.finish, self._finish_or_die
        self._accept, world.store.signals.accept = world.store.signals.accept, self._accept_and_note

    def sweep(self):
        world = self._world
        for firing in [
            each
            for id in self._store.owing()
            for each in self._store.take(id, 100, world.now + _TAKEN_FOR_MS)
        ]:
            if not world.fault("workers dead before a firing", 0.1):
                frozen = world.fault("workers frozen before a firing", 0.2)
                world.after(_TAKEN_FOR_MS + world.a_while() if frozen else 0, self._fire, firing)

    def _fire(self, firing):
        world = self._world
        world.store.losing_all = world.fault("reports of failed Triggers left for the sweep", 0.2)
        with suppress(LostCommit):
            world.engine.triggers.fire([firing], world.catalog.triggers[firing.trigger_id])
        world.store.losing_all = False

    def _finish_or_die(self, *arguments):
        if self._world.fault("workers dead after a firing", 0.15):
            raise LostCommit
        return self._finish(*arguments)

    def _accept_and_note(self, signal_id, request, *others):
        if request.address.name == "told":
            self._told[signal_id] = request.address.key
        return self._accept(signal_id, request, *others)

    def record(self):
        self._world.totals["events that fired a Trigger"] += len(self._told)
        watched = list(Cause) if self._is_watched else []
        return {"events_watched": watched, "keys_signalled": list(self._told.values())}
