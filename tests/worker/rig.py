"""A worker's real rounds on the memory store. Tests play the clock, the helpers and the services."""

from argyll.engine.hints import hints_of
from argyll.engine.holds.gates import Admission, common_gates
from argyll.engine.holds.queues import Queues
from argyll.engine.use_cases import UseCases
from argyll.engine.worker.attempts import Done
from argyll.engine.worker.rounds import Rounds
from argyll.engine.worker.sweep import sweep
from argyll.model.calls.attempts import Success
from argyll.model.definitions.plans import FlowRequest
from argyll.model.events import Aggregate
from argyll.model.operations.policy import Policy
from argyll.scripts import Scripts
from tests.support.catalogs import catalog_of
from tests.support.memory import WatchedStore


class Rig:
    def __init__(self, *definitions, cap=1000, step_cap=1000, gates=()):
        self.store = store = WatchedStore()
        self.define(*definitions)
        self.engine = UseCases(store, Scripts(Policy().limits), Policy(), self)
        queues = Queues(
            store,
            [
                *common_gates(store, self.engine.catalog, self.engine.pauses),
                *gates,
                Admission(cap, step_cap, self.engine.connections.get),
            ],
        )
        self.passed_on = []
        self.rounds = Rounds(self.engine, queues, self, self.start_helper, store.now, self.passed_on.extend)
        self.attempts, self.under_way, self.slow_work = [], [], []
        self.held_rounds = None  # while it is a list, rounds that have begun wait there

    @property
    def sent(self):
        return [attempt.call for attempt in self.attempts]

    def define(self, *definitions):
        self.store.catalog.set(catalog_of(*definitions))

    def start(self, goal, count=1, priority=None, tenant=None, **init):
        flow_ids = [f"{goal}-{len(self.store.flows) + n}" for n in range(count)]
        for flow_id in flow_ids:
            self.store.clock += 1
            self.engine.flows.start(flow_id, FlowRequest(((goal,),), init, priority=priority, tenant=tenant))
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
        self._tell(Done(claimed.flow, claimed.attempt.place, report))

    def finish(self):
        self.play()
        while self.under_way:
            self.answer()
            self.play(12)

    def sweep(self):
        for found in sweep(self.store.due, self.store.clock, 10_000):
            self.rounds.add(found)

    def calling(self, step_id):
        return [each.attempt.call.flow_id for each in self.under_way if each.attempt.call.step_id == step_id]

    def statuses(self):
        return {self.store.status(key).value for key in self.store.flows}

    def events(self, flow_id):
        return [event.type for event in self.store.events.read(Aggregate("flow", flow_id), 0, None)]

    # As the sender, the event loop and the listener

    def send(self, claimed, tell):
        self._tell = tell
        self.under_way += claimed
        self.attempts += [each.attempt for each in claimed]

    def stop(self):
        pass

    def start_helper(self, work, *arguments):
        if work != self.rounds.finish:
            self.slow_work.append(lambda: work(*arguments))
        elif self.held_rounds is None:
            work(*arguments)
        else:
            self.held_rounds.append(lambda: work(*arguments))

    def committed(self, change):
        self.rounds.add(hints_of(change))

    def announce(self, notices):
        pass
