"""One seed's batches: three workers carry them on, and may die, freeze or lose a commit at any query.

Each worker is a greenlet with use cases of its own, so others act between any two of its queries. The Flows
themselves run in a Sandbox, without faults. Every retry and undo fails again, so a second would be accepted.
"""

from contextlib import suppress
from functools import partial

from greenlet import getcurrent, greenlet

from argyll.engine.batches import LEASE_MS, Remembered
from argyll.model.errors import Outage
from argyll.sdk import EngineError, Fail, Service, step, subflow, wait_for
from argyll.testing import Response, Sandbox
from argyll.testing._engine import MemoryEngine
from tests.simulation.timeline import Timeline

_LONGEST_MS = 3_600_000
_GOALS = ("ship", "approved")
_ACTIONS = [
    ("retry", None),
    ("cancel", None),
    ("cancel", {"undo": False}),
    ("resolve", {"action": "undo"}),
    ("resolve", {"action": "undone"}),
    ("replan", None),
    ("replan", {"inputs": {"card": 7}}),
    ("erase", None),
]


@step(output="paid", sensitive="card")
def charge(n: int, card: int = 0) -> int:
    return n


@charge.compensator
def refund(paid: int) -> None: ...


@step
def ship(paid: int) -> None:
    raise Fail("no van")


def _approval(days):
    return wait_for("approved", "{n}", after="paid", timeout=days * 86_400)


class _Death(BaseException):
    pass


class _Worker(greenlet):
    def __init__(self, world):
        super().__init__()
        self.world, self.is_in_query = world, False
        self.has_woken = False  # in this turn, after its lease
        self.written = []  # the entries of the audit log that its commits have made in this turn

    def run(self):
        world, main = self.world, self.world.sandbox._memory
        engine, kept = MemoryEngine(world.store, main.scripts, main.policy), {}
        while world.is_going_on():
            for id in world.store.batches.due():
                self.has_woken, self.written = False, []
                try:
                    engine.batches.take_turn(id, kept.setdefault(id, Remembered()))
                except (Outage, _Death) as mishap:
                    world.unreported += self.written if self.has_woken else ()
                    del kept[id]
                    if isinstance(mishap, _Death):
                        return world.after(world.a_while(), _Worker(world).resume)
            self.pause(world.random.randint(20, 400))
        return None

    def resume(self):
        self.parent = getcurrent()
        self.switch()

    def pause(self, ms):
        self.world.after(ms, self.resume)
        self.parent.switch()


class BatchWorld(Timeline):
    longest_while = 3.7

    def __init__(self, seed):
        super().__init__(seed)
        self.trouble = self.random.choice([0.3, 1, 2])
        self.sandbox = sandbox = Sandbox(Service(charge, ship, _approval(30)))
        self.store = store = sandbox._memory.store
        self.to_start, self.unreported, self.end = 0, [], store.clock + _LONGEST_MS
        sandbox._worker._take_turns = lambda: False  # that is left to this world's workers
        sandbox.apply(steps=[subflow(f"{goal}-{n}", goal, inputs=["n"]) for goal in _GOALS for n in (1, 2)])
        sandbox.stub(charge, undo=self._refund)
        for owner, reads, writes in (
            (store, ["load_flow", "load_flows"], ["write"]),
            (store.batches, ["find", "options", "flows", "is_audited"], ["save"]),
            (store.deleting, ["family"], ["erase"]),
        ):
            for name in (*reads, *writes):
                setattr(owner, name, partial(self._query, getattr(owner, name), name in writes))

    @property
    def now(self):
        return self.store.clock

    @now.setter
    def now(self, now):
        self.store.clock = now

    def run(self):
        random, sandbox = self.random, self.sandbox
        for n in range(random.randint(4, 12)):
            goal = random.choice(_GOALS)
            goals = random.choice([goal, f"{goal}-1", [f"{goal}-1", f"{goal}-2"]])
            sandbox.start(goals, {"n": n}, id=f"order-{n}", tags="night")
            self.totals["Flows"] += 1
        sandbox.apply(steps=[_approval(31)])  # for the replans
        for number in range(random.randint(2, 5)):
            self.to_start += 1
            self.after(self.a_while(), self._start, f"batch-{number}")
        for _ in range(3):
            self.after(0, _Worker(self).resume)
        while self.coming:
            self.go_on()
            sandbox._run_ready()

    def is_going_on(self):
        return self.now < self.end and bool(self.to_start or self.store.batches.due())

    def record(self):
        def read(path):
            return self.sandbox.request("GET", f"/engine/{path}")

        ids = [head.id for head in map(self.store.head, self.store.flows)]
        return {
            "batches": [each | read(f"batches/{each['id']}/flows") for each in read("batches")["batches"]],
            "audit": read("audit?limit=1000")["entries"],
            "events": {id: [each.to_json() for each in self.sandbox.events(id)] for id in ids},
            "unreported": self.unreported,
        }

    def leftovers(self):
        return [
            each.id for _, each in self.store.batches.listed(9, None) if self.store.batches.options(each.id)
        ]

    # People

    def _start(self, id):
        """Each batch is started in a name of its own, which its events and entries then have."""
        random, sandbox = self.random, self.sandbox
        action, options = random.choice(_ACTIONS)
        sandbox.on_behalf_of(id).batches.start(
            action, options, id=id, rate=random.choice([2, 10, 1000]), tags="night"
        )
        self.to_start -= 1
        self.totals[f"batches that {action}"] += 1
        if self.fault("batches stopped", 0.25):
            self.after(self.a_while(), sandbox.batches.stop, id)
        if self.fault("Flows mended by hand meanwhile", 0.4):
            self.after(self.a_while(), self._by_hand, f"order-{random.randrange(4)}")

    def _by_hand(self, flow_id):
        with suppress(EngineError):
            self.random.choice([self.sandbox.retry, self.sandbox.cancel])(flow_id)

    # Faults

    def _refund(self, *_):
        return Response(403) if self.random.random() < 0.7 else {}

    def _query(self, query, is_write, *arguments, **options):
        if not isinstance(worker := getcurrent(), _Worker) or worker.is_in_query:
            return query(*arguments, **options)
        self._between_queries(worker)
        if is_write and self.fault("commits lost", 0.04):
            raise Outage("lost")
        worker.is_in_query, before = True, len(self.store.audit._entries)
        answer = query(*arguments, **options)
        worker.is_in_query = False
        worker.written += [[each.on_behalf_of, each.target] for each in self.store.audit._entries.values()][
            before:
        ]
        if is_write and self.fault("answers lost", 0.04):
            raise Outage("lost")
        return answer

    def _between_queries(self, worker):
        if self.fault("workers dead", 0.015):
            raise _Death
        if self.fault("workers frozen past their lease", 0.025):
            worker.has_woken = True
            worker.pause(LEASE_MS + self.a_while())
        else:
            worker.pause(self.random.randint(0, 5))
