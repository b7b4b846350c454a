"""One seed's Connection: three workers play real rounds on one store, and freeze, die and lose commits."""

from collections import Counter
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from random import Random

from argyll.engine.hints import hints_of
from argyll.engine.holds.connections import ConnectionGate
from argyll.engine.holds.gates import Admission, common_gates
from argyll.engine.holds.queues import Queues
from argyll.engine.use_cases import UseCases
from argyll.engine.worker.attempts import Done, instead_of_sending
from argyll.engine.worker.rounds import Rounds
from argyll.engine.worker.sweep import sweep
from argyll.model.calls.attempts import Action, FailedAttempt, Success
from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.plans import FlowRequest
from argyll.model.operations.policy import Policy
from argyll.model.waiting.priority import Priority
from argyll.schemas.definitions import load
from argyll.scripts import Scripts
from tests.support.catalogs import catalog_of
from tests.support.memory import EPOCH, WatchedStore

_POLICY = Policy(step_timeout=1000, max_retries=-1, init_backoff=50, max_backoff=200)
_SCRIPTS = Scripts(_POLICY.limits)
_END_OF_TIME = EPOCH + 600_000


@dataclass
class Served:
    """A call as the service saw it."""

    began: int
    ended: int
    flow_id: str
    action: Action
    retry_after: int = 0


@dataclass
class Log:
    limits: dict
    served: list = field(default_factory=list)
    priorities: dict = field(default_factory=dict)  # by Flow
    outages: list = field(default_factory=list)  # when a worker froze or died
    statuses: dict = field(default_factory=dict)


class Traffic:
    def __init__(self, seed):
        self.random = random = Random(seed)
        self.store = WatchedStore()
        self.totals = Counter()
        self._plans, self._numbers = [], count()
        rate = {"limit": random.randint(1, 10), "per": random.choice([100, 300, 1000])}
        cap = random.randint(1, 5)
        limits = random.choice(
            [{"rate": rate}, {"max_concurrency": cap}, {"rate": rate, "max_concurrency": cap}]
        )
        connection = load(Kind.CONNECTION, {"id": "api", "base_url": "http://127.0.0.1", **limits})
        self.store.catalog.set(catalog_of(connection, *_steps(random.choice([None, 2]))))
        self.log = Log(limits)
        self._web = UseCases(self.store, _SCRIPTS, _POLICY, self, seed=str)
        self._workers = [_Worker(self) for _ in range(3)]

    def run(self):
        """Most Flows are of high priority, and they come faster than the limits allow."""
        for number, priority in enumerate([Priority.LOW] * 15 + [Priority.HIGH] * 90):
            self.after(self.random.randrange(200), self._start, f"flow-{number}", priority)
        self.after(1000, self._each_second)
        while self._plans and self.store.clock < _END_OF_TIME:
            self.store.clock, _, action, arguments = heappop(self._plans)
            action(*arguments)
        self.log.statuses = {id: self._web.reading.status(id).value for id in self.log.priorities}

    def leftovers(self):
        return [*self.store.due.rows, *self.store.due.slots]

    def after(self, delay, action, *arguments):
        heappush(self._plans, (self.store.clock + max(delay, 0), next(self._numbers), action, arguments))

    def fault(self, name, odds):
        self.totals[name] += (happens := self.random.random() < odds)
        return happens

    def serve(self, call):
        """Returns the result, and how long it takes."""
        now, ms = self.store.clock, self.random.randrange(5, 150)
        if not call.connection:
            return FailedAttempt("refused", 422), ms
        result = Success({"held": 1})
        if self.fault("429s", 0.015):
            result = FailedAttempt("slow down", 429, retry_after=self.random.choice([0, 2500]))
        elif not call.token_refused_at and self.fault("tokens refused", 0.03):
            result = FailedAttempt("expired", 401, stale_token=True)
        self.log.served.append(
            Served(now, now + ms, call.flow_id, call.action, getattr(result, "retry_after", 0))
        )
        self.totals[f"calls to {call.action}"] += 1
        return result, ms

    def _start(self, flow_id, priority):
        [goal] = self.random.choices(["hold", "look", "doomed"], [5, 4, 1])
        self.store.faults = []
        self._web.flows.start(flow_id, FlowRequest(((goal,),), {}, priority=priority))
        self.log.priorities[flow_id] = priority
        self.totals["Flows"] += 1

    def _each_second(self):
        place = self.random.randrange(len(self._workers))
        if self.fault("workers dead", 0.04):
            self._workers[place].frozen_until = _END_OF_TIME
            self._workers[place] = _Worker(self)
            self.log.outages.append(self.store.clock)
        elif self.fault("workers frozen", 0.1):
            self._workers[place].frozen_until = self.store.clock + self.random.randrange(5000)
            self.log.outages.append(self.store.clock)
        for worker in self._workers:
            worker.after(self.random.randrange(1000), worker.sweep)
        if self.store.due.rows:
            self.after(1000, self._each_second)

    # As the listener of every process

    def committed(self, change):
        hints = [hint for hint in hints_of(change) if getattr(hint, "needs_worker", True)]
        if hints and not self.fault("hints lost", 0.02):
            worker = self.random.choice(self._workers)
            worker.after(self.random.randrange(10), worker.rounds.add, hints)

    def announce(self, notices):
        pass


class _Worker:
    """Also its own sender and helper threads."""

    unsent = 0

    def __init__(self, world):
        self.frozen_until = 0
        self._world, self._store = world, world.store
        self._engine = engine = UseCases(world.store, _SCRIPTS, _POLICY, world)
        gate = ConnectionGate(world.store, engine.connections, engine.pauses)
        self._allowance = gate.allowance("api")
        gates = [
            *common_gates(world.store, engine.catalog, engine.pauses),
            gate,
            Admission(1000, 200, engine.connections.get),
        ]
        self.rounds = Rounds(
            engine, Queues(world.store, gates), self, self.start, world.store.now, lambda hints: None
        )
        self._wakes_at = _END_OF_TIME

    def after(self, delay, action, *arguments):
        self._world.after(delay, self._act, action, arguments)

    def sweep(self):
        for found in sweep(self._store.due, self._store.clock, 1000):
            self.rounds.add(found)

    def start(self, work, *arguments):
        is_slow = self._world.fault("slow commits", 0.01)
        self.after(self._world.random.randrange(1500 if is_slow else 10), work, *arguments)

    def send(self, claimed, tell):
        for each in claimed:
            is_slow = self._world.fault("calls sent late", 0.02)
            self.after(self._world.random.randrange(1500 if is_slow else 20), self._send, each, tell)

    def _act(self, action, arguments):
        now = self._store.clock
        if now < self.frozen_until:
            if self.frozen_until < _END_OF_TIME:
                self.after(self.frozen_until - now, action, *arguments)
            return
        is_lost = self._world.fault("commits at risk", 0.005)
        self._store.faults = [self._world.random.choice(["request", "answer"])] if is_lost else []
        action(*arguments)
        self.rounds.play()
        next_at = self.rounds.next_at()
        soonest = _END_OF_TIME if next_at is None else max(next_at, now + 2)
        if soonest < self._wakes_at:
            self._wakes_at = soonest
            self.after(soonest - now, self._wake, soonest)

    def _wake(self, meant_for):
        if meant_for == self._wakes_at:
            self._wakes_at = _END_OF_TIME

    def _send(self, claimed, tell):
        attempt, now = claimed.attempt, self._store.clock
        call = attempt.call

        def end(report):
            tell(Done(claimed.flow, attempt.place, report))

        if report := instead_of_sending(claimed, now):
            return end(report)
        if call.connection:
            connection = self._engine.connections.get(call.connection)
            wait = self._allowance.begin(connection, attempt.place, now)
            if wait or (wait is None and self._allowance.take_one(connection, now)):
                return self.after(wait or 1, self._send, claimed, tell)
            if wait is None:
                self._world.totals["claims given back"] += 1
                return end(attempt.ended(None))
        is_slow = self._world.fault("slow handshakes", 0.1)
        return self._world.after(150 if is_slow else 0, self._leave, attempt, now, end)

    def _leave(self, attempt, began, end):
        call, now = attempt.call, self._store.clock
        if call.connection:
            self._allowance.sent(attempt.place, now)
        result, ms = self._world.serve(call)
        if getattr(result, "retry_after", 0):
            self.after(ms, self._allowance.hold_back, now + ms + result.retry_after)
        self.after(ms, end, attempt.ended(result, began))


def _steps(own_cap):
    path, held = {"endpoint": "/"}, {"held": {"role": "output", "compensated": True}}
    definitions = [
        {
            "id": "hold",
            "handling": "compensated",
            "http": {"connection": "api", "invoke": path, "compensate": path},
            "attributes": held,
        },
        {
            "id": "look",
            "http": {"connection": "api", "invoke": path},
            "work_config": {"max_concurrency": own_cap},
        },
        {
            "id": "doomed",
            "http": {"invoke": {"endpoint": "http://127.0.0.1/"}},
            "attributes": {"held": {"role": "required"}},
        },
    ]
    return [load(Kind.STEP, {"type": "service", **each}) for each in definitions]
