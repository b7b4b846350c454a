"""The engine's own use cases on the memory store. Flows go by id, and due rows by their stored names."""

from collections import namedtuple
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

from argyll.engine.holds.gates import NO_ROOM, ROOM_FOR_ALL, Gate, common_gates
from argyll.engine.holds.queues import Claim, Queues
from argyll.engine.transitions import Job
from argyll.engine.use_cases import UseCases
from argyll.model.errors import Outage
from argyll.model.events import Aggregate, flow_key
from argyll.model.flows.attention import Remedy, Resolution
from argyll.model.flows.due import DueKey
from argyll.model.flows.holds import Hold, HoldKind
from argyll.store.memory.store import MemoryStore

EPOCH = 1_800_000_000_000

_When = namedtuple("_When", "at needs_worker hold")  # a due row, without its place in a queue


class LostCommit(Exception):
    pass


class WatchedStore(MemoryStore):
    """Counts its queries, keeps the names of the records that were last read, and can lose commits.

    Each of `faults` strikes one commit with an Outage: its "request" or its "answer" is lost.
    """

    def __init__(self, clock=EPOCH):
        super().__init__(clock)
        self.reads, self.loads, self.writes, self.faults = [], [], [], []
        self.losing = None  # the Flow whose commits raise
        self.losing_all = False
        self.on_unheard = lambda change: None
        self._written = None  # by the commit under way

    def load_flow(self, key, whole=False):
        self.reads = []
        return super().load_flow(key, whole)

    def load_flows(self, keys):
        self.loads.append(len(keys))
        return super().load_flows(keys)

    def fetch_records(self, key, names):
        self.reads += names
        return super().fetch_records(key, names)

    def write(self, changes):
        if self.losing_all or any(change.flow.key == self.losing for change in changes):
            raise LostCommit
        self.writes.append(len(changes))
        with self._commit() if self._written is None else nullcontext():
            won = super().write(changes)
            self._written += [change for change in changes if change.flow.key in won]
        return won

    @contextmanager
    def lock_feeds(self, keys, idle_ms):
        with self._commit(), super().lock_feeds(keys, idle_ms) as locked:
            yield locked

    @contextmanager
    def _commit(self):
        if (fault := self.faults.pop(0) if self.faults else None) == "request":
            raise Outage("lost")
        written = self._written = []
        try:
            yield
        finally:
            self._written = None
        if fault == "answer":
            for change in written:
                self.on_unheard(change)
            raise Outage("lost")


class Unhealthy(set, Gate):
    """A gate that holds back the Steps whose ids are in it."""

    kind = HoldKind.HEALTH

    def hold_for(self, work):
        return Hold(self.kind, work.step.id) if work.step.id in self else None

    def room(self, hold, queues):
        return NO_ROOM if hold.step_id in self else ROOM_FOR_ALL


class Memory:
    """Nothing happens by itself, not even the clock. Subclasses hear of each commit in `committed`."""

    def __init__(self, catalog, evaluate, policy):
        self.evaluate, self.policy = evaluate, policy
        self.store = WatchedStore(EPOCH)
        self.catalog = catalog
        self.slots, self.memos = self.store.due.slots, self.store.memos
        self.flows = {}  # the store's rows
        self.ids = {}  # by key
        self.unhealthy = Unhealthy()
        scripts = SimpleNamespace(
            evaluate=lambda site, values: self.evaluate(site, values), check=lambda site: None
        )
        self.engine = _Unhurried(self, self.store, scripts, policy, self, seed=lambda id: f"seed of {id}")

    @property
    def now(self):
        return self.store.clock

    @now.setter
    def now(self, now):
        self.store.clock = now

    @property
    def catalog(self):
        return self.store.catalog.latest

    @catalog.setter
    def catalog(self, catalog):
        self.store.catalog.set(catalog)

    @property
    def due(self):
        return {
            (self.ids[flow], str(key)): entry._replace(owed=_When(*entry.owed[:3]))
            for (flow, key), entry in self.store.due.rows.items()
        }

    def create(self, flow_id, request):
        self.engine.flows.start(flow_id, request)

    def retry(self, flow_id, new_id=None, **inputs):
        return self.engine.recovery.retry(flow_id, new_id, inputs)

    def resolve(self, flow_id, action, **fields):
        return self.engine.recovery.resolve(flow_id, Resolution(Remedy(action), **fields))

    def new_queues(self):
        engine = self.engine
        return Queues(self.store, [*common_gates(self.store, engine.catalog, engine.pauses), self.unhealthy])

    def apply(self, flow_id, message, claim=None):
        """Returns the attempt that the claimant must now make, if there is one."""
        transitions, key = self.engine.transitions, flow_key(flow_id)
        if claim:
            effects = transitions.finish(Job(key, [message], claim=Claim(claim, self.new_queues())))
        else:
            effects = transitions.apply(key, message)
        return next(iter(effects.attempts), None)

    def lose(self, flow_id, message, claim=None):
        """Decides a transition whose commit then fails."""
        self.store.losing = flow_key(flow_id)
        try:
            self.apply(flow_id, message, claim)
        except LostCommit:
            pass
        finally:
            self.store.losing = None

    def delete(self, flow_id):
        del self.flows[flow_id], self.store.flows[flow_key(flow_id)]

    def message_for(self, flow_id, name):
        return self.engine.transitions.message_for(flow_key(flow_id), DueKey.parse(name))

    def view(self, flow_id):
        return self.engine.reading.state(flow_id)[0]

    def feed(self, feed, key=""):
        return self.engine.reading.feed_state(feed.address(key))

    def recorded(self, flow_id):
        return self.engine.reading.events(Aggregate("flow", flow_id))

    def out_of_time(self):
        return False

    def committed(self, change):
        for stored in (change.flow, *(relative.flow for relative in change.relatives)):
            self.ids[stored.key] = stored.head.id
            self.flows[stored.head.id] = self.store.flows[stored.key]

    def announce(self, notices):
        pass


class _Unhurried(UseCases):
    """Whether a transition is out of time is up to the test, and not to the machine's clock."""

    def __init__(self, memory, *arguments, **options):
        super().__init__(*arguments, **options)
        self._memory = memory

    def world(self, claim):
        world = super().world(claim)
        world.out_of_time = self._memory.out_of_time
        return world
