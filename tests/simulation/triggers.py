"""Workers that fire Triggers, a sender of webhooks, an outbox, and a person who mends and replays.

| Trigger        | On                   | Does                                                             |
| -------------- | -------------------- | ---------------------------------------------------------------- |
| `tell`         | Every event          | Sends a signal that names the event, and that nothing waits for  |
| `broken`       | Every event          | Sends one too, and then is refused. Once mended it sends two     |
| `hook`         | A delivery           | The same                                                         |
| `rows`         | A row of an outbox   | The same                                                         |
| `ping`, `pong` | The end of each Flow | Start another Flow, with a tag that names the event              |
"""

from contextlib import suppress

from msgspec.structs import replace

from argyll.engine.outbox import OutboxReader
from argyll.model.definitions.scripts import Use
from argyll.model.definitions.triggers import (
    Cause,
    EventFilter,
    Outbox,
    OutboxRow,
    OutboxTrouble,
    Scheme,
    Trigger,
    TriggerError,
    Webhook,
)
from argyll.model.errors import Outage
from tests.simulation import scripts

_TAKEN_FOR_MS = 10_000
_WATCHING = (
    Trigger("tell", scripts.named("tell"), events=EventFilter(tuple(Cause))),
    Trigger("broken", scripts.named("broken"), events=EventFilter(tuple(Cause))),
    Trigger("hook", scripts.named("hook"), Webhook(Scheme.TOKEN, "${ARGYLL_SECRET_HOOK}")),
    Trigger("rows", scripts.named("rows"), outbox=Outbox("${ARGYLL_SECRET_SHOP}")),
)
_ENDS = EventFilter((Cause.FLOW_COMPLETED, Cause.FLOW_FAILED))
_CHAINING = tuple(Trigger(id, scripts.named(id), events=_ENDS) for id in ("ping", "pong"))


class Table:
    """An outbox whose database is often out of reach, and whose rows are sometimes locked."""

    def __init__(self, world):
        self.rows, self.written = [], []
        self._world = world

    def insert(self, id):
        self.rows.append(id)
        self.written.append(id)

    def read(self, limit, most_bytes, without):
        return [OutboxRow(id, f'"{id}"') for id in self.rows if id not in without][:limit]

    def delete(self, ids):
        if self._world.fault("outboxes out of reach after their rows took effect", 0.3):
            raise OutboxTrouble("down")
        deleted = [id for id in ids if not self._world.fault("rows of an outbox that are locked", 0.1)]
        self.rows = [id for id in self.rows if id not in deleted]
        return deleted


class Firers:
    def __init__(self, world, new_request):
        """`new_request` makes what `ping` and `pong` start."""
        self._world, self._store, self._triggers = world, world.store.triggers, world.engine.triggers
        self._is_mended = False
        self._told = {}  # the key of each signal that a Trigger has sent, by its id
        self._deliveries = []
        self._table = Table(world)
        if (odds := world.random.random()) < 0.3:
            self._request = new_request()
            defined = _WATCHING + _CHAINING * (odds < 0.05 and not self._request.exclusive)
            world.catalog = replace(world.catalog, triggers={each.id: each for each in defined})
        world.evaluate = self._evaluate
        for name in ("finish", "finish_with", "record_success", "keep"):
            setattr(self._store, name, self._or_die(getattr(self._store, name)))
        self._accept, world.store.signals.accept = world.store.signals.accept, self._accept_and_note

    def begin(self):
        world = self._world
        if world.catalog.triggers:
            world.after(world.a_while(), setattr, self, "_is_mended", True)
            world.after(world.a_while(), self._replay)
            self._deliveries = [f"delivery-{number}" for number in range(2)]
            for id in self._deliveries:
                world.after(world.random.randrange(300), self._deliver, id)
                world.after(world.a_while(), self._commit_row, id)

    def sweep(self):
        world = self._world
        for id in self._store.owing():
            firings = self._store.take(id, world.random.choice([1, 100]), world.now + _TAKEN_FOR_MS)
            if not world.fault("workers dead before a firing", 0.1):
                frozen = world.fault("workers frozen before a firing", 0.2)
                world.after(_TAKEN_FOR_MS + world.a_while() if frozen else 0, self._fire, firings)

    def record(self):
        self._world.totals["events that fired a Trigger"] += sum(map(_is_of_tell, self._told.values()))
        defined = self._world.catalog.triggers
        return {
            "triggers": {id: len(self._triggers.failures(id).failures) for id in defined},
            "deliveries": self._deliveries,
            "rows_written": self._table.written,
            "rows_left": self._table.rows,
            "keys_signalled": list(self._told.values()),
        }

    def _evaluate(self, site, values):
        if site.use is not Use.TRIGGER:
            return scripts.evaluate(site, values)
        id = site.script.text
        about = f"{id} {values['body']}" if "body" in values else f"{id} {values['flow_id']} {values['type']}"
        if id in ("ping", "pong"):
            return {
                "start": {"goals": list(self._request.goals[0]), "init": self._request.init, "tags": [about]}
            }
        first, second = ({"signal": {"name": "told", "key": f"{about} {place}"}} for place in range(2))
        if id == "tell":
            return first
        return [first, second if self._is_mended else {"start": {"goals": ["no-such-step"]}}]

    def _fire(self, firings):
        world, id = self._world, firings[0].trigger_id
        if world.fault("commits of a firing that are lost or unanswered", 0.2):
            world.store.faults = [world.random.choice(["request", "answer"])]
        with suppress(Outage):
            self._triggers.fire(firings, world.catalog.triggers[id])
        world.store.faults = []
        if id == "broken" and self._triggers.failures(id).failures:
            world.after(world.a_while(), self._replay)

    def _deliver(self, id):
        """A sender that gets a 422 may give up, and one that gets a 200 may not have heard it."""
        world = self._world
        try:
            self._triggers.deliver(world.catalog.triggers["hook"], {"body": id}, id)
            again = world.fault("deliveries repeated", 0.3)
        except TriggerError:
            again = world.random.random() < 0.6
            world.after(world.a_while(), self._replay)
        except Outage:
            again = True
        if again:
            world.after(world.a_while(), self._deliver, id)

    def _commit_row(self, id):
        self._table.insert(id)
        self._read(OutboxReader(self._world.engine, "rows", self._table))

    def _read(self, reader):
        """Each row brings one more reader, as when a lease has passed on and its last holder has thawed."""
        world = self._world
        if world.fault("commits of an outbox's row that are lost or unanswered", 0.2):
            world.store.faults = [world.random.choice(["request", "answer"])]
        with suppress(Outage, OutboxTrouble):
            reader.take_turn()
        world.store.faults = []
        if self._triggers.failures("rows").failures:
            world.after(world.a_while(), self._replay)
        if self._table.rows:
            world.after(1000 + world.a_while(), self._read, reader)

    def _replay(self):
        """Until none is left."""
        world, failed = self._world, 0
        try:
            for id in ("broken", "hook", "rows"):
                answer = self._triggers.replay(id)
                world.totals["failures replayed"] += answer.replayed
                failed += answer.failed
        except Outage:
            failed += 1
        if failed:
            world.after(5000 + world.a_while(), self._replay)

    def _or_die(self, write):
        def risk(*arguments):
            if self._world.fault("workers dead after a firing", 0.1):
                raise Outage("dead")
            return write(*arguments)

        return risk

    def _accept_and_note(self, signal_id, request, *others):
        if request.address.name == "told":
            self._told[signal_id] = request.address.key
        return self._accept(signal_id, request, *others)


def _is_of_tell(key):
    return key.startswith("tell ")
