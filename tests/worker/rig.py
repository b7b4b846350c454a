"""A worker's real rounds on the memory store. Tests play the clock, the helper threads and the services."""

from argyll.engine.use_cases import UseCases
from argyll.engine.worker.admission import Admission, Place
from argyll.engine.worker.attempts import Done
from argyll.engine.worker.gates import WorkerGates
from argyll.engine.worker.rounds import Rounds
from argyll.model.calls.attempts import Success
from argyll.model.definitions.plans import FlowRequest
from argyll.model.errors import Outage
from argyll.model.events import Aggregate
from argyll.model.flows.due import Hint
from argyll.model.operations.policy import Policy
from argyll.scripts import Scripts
from argyll.store.memory.store import MemoryStore
from tests.support.catalogs import catalog_of
from tests.support.memory import EPOCH


class FaultyStore(MemoryStore):
    """Counts its queries. Each of `faults` strikes one write: "request" or "answer" is lost."""

    def __init__(self):
        super().__init__(EPOCH)
        self.faults, self.loads, self.writes = [], [], []

    def load_flows(self, keys):
        self.loads.append(len(keys))
        return super().load_flows(keys)

    def write(self, changes):
        self.writes.append(len(changes))
        fault = self.faults.pop(0) if self.faults else None
        won = set() if fault == "request" else super().write(changes)
        if fault:
            raise Outage("lost")
        return won


class Rig:
    unsent = 0

    def __init__(self, *definitions, cap=1000):
        self.store = store = FaultyStore()
        self.define(*definitions)
        self.engine = UseCases(store, Scripts(Policy().limits), Policy(), self)
        self.gates = WorkerGates(self.engine, [], Admission(store, cap))
        self.passed_on = []
        self.rounds = Rounds(self.engine, self.gates, self, self, store.now, self.passed_on.extend)
        self.attempts, self.under_way, self.slow_work = [], [], []

    @property
    def sent(self):
        return [attempt.call for attempt in self.attempts]

    def define(self, *definitions):
        self.store.catalog.set(catalog_of(*definitions))

    def start(self, goal, count=1, priority=None, **init):
        flow_ids = [f"{goal}-{len(self.store.flows) + n}" for n in range(count)]
        for flow_id in flow_ids:
            self.store.clock += 1
            self.engine.flows.start(flow_id, FlowRequest(((goal,),), init, priority=priority))
        return flow_ids

    def play(self, rounds=6, helpers=True):
        for _ in range(rounds):
            self.rounds.play()
            while helpers and self.slow_work:
                self.slow_work.pop(0)()

    def wait(self, milliseconds):
        self.store.clock += milliseconds
        self.play()

    def answer(self, step_id=None, count=None, result=None):
        """Ends the oldest calls under way."""
        ending = [each for each in self.under_way if step_id in (None, each.attempt.call.step_id)][:count]
        for each in ending:
            self.report(each, each.attempt.ended(result or Success({}), self.store.clock))

    def report(self, claimed, report):
        self.under_way.remove(claimed)
        self._tell([Done(claimed.flow, Place(claimed.attempt.claim, claimed.attempt.call.token), report)])

    def finish(self):
        self.play()
        while self.under_way:
            self.answer()
            self.play(12)

    def sweep(self):
        """Every row that has fallen due, and a look at every hold."""
        rows = [(place, owed) for place, (owed, _) in self.store.due.rows.items()]
        due = [(place, owed) for place, owed in rows if not owed.hold and owed.at <= self.store.clock]
        self.rounds.add(Hint(*place, owed.at, owed.needs_worker) for place, owed in due)
        for hold in dict.fromkeys(owed.hold for _, owed in rows if owed.hold):
            self.rounds.add(self.gates.release(hold))

    def calling(self, step_id):
        return [each.attempt.call.flow_id for each in self.under_way if each.attempt.call.step_id == step_id]

    def statuses(self):
        return {self.store.status(key).value for key in self.store.flows}

    def events(self, flow_id):
        return [event.type for event in self.store.events.read(Aggregate("flow", flow_id), 0, None)]

    # As the sender, the executor and the listener

    def send(self, claimed, tell):
        self._tell = tell
        self.under_way += claimed
        self.attempts += [each.attempt for each in claimed]

    def stop(self):
        pass

    def submit(self, work, *arguments):
        self.slow_work.append(lambda: work(*arguments))

    def committed(self, change):
        self.rounds.add(
            Hint(flow, key, owed.at, owed.needs_worker, change.step_of(key), owed.rank)
            for flow, key, owed, _ in change.due_rows()
            if not owed.hold
        )
        self.rounds.add(self.gates.slots.after(change.effects))

    def announce(self, notices):
        pass
