"""A world of runners that die, freeze, release and repeat themselves, and of an async service that beats."""

from collections import Counter
from contextlib import suppress

from argyll.engine.hints import hints_of
from argyll.engine.holds.runners import Asker
from argyll.engine.live import RunnersHere
from argyll.engine.runners.heartbeats import Silences
from argyll.engine.runners.rounds import RunnerRounds
from argyll.model.answers import Flow
from argyll.model.calls.attempts import Accepted, Success
from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.plans import FlowRequest
from argyll.model.errors import Conflict, Outage
from argyll.model.events import Aggregate, flow_key
from argyll.model.flows.leases import Progress
from argyll.model.flows.messages import Callback
from argyll.model.operations.policy import Policy
from argyll.model.waiting.priority import Priority
from argyll.schemas.answers import view_of
from argyll.schemas.base import read, write
from argyll.schemas.definitions import load
from argyll.schemas.work import AskSchema
from tests.simulation import scripts
from tests.simulation.timeline import Timeline
from tests.simulation.workers import Workers
from tests.support.catalogs import catalog_of
from tests.support.memory import EPOCH, Memory

HEARTBEAT = 3000

_FLOWS = 8
_RUN_BY_RUNNERS = ["reserve", "charge", "ship"]
_END_OF_TIME = EPOCH + 1_800_000  # before any timeout, so only heartbeats can end a lost attempt
_ASK, _STATE = AskSchema(), type(view_of(Flow))(exclude=["plan"])


def _steps(random):
    def step(id, needs, gives, kind, **work):
        attributes = {name: {"role": "required"} for name in needs} | {gives: {"role": "output"}}
        work |= {"max_retries": random.choice([0, 2, 6, 6]), "init_backoff": random.choice([10, 500])}
        return {"id": id, "attributes": attributes, "work_config": work, **kind}

    def runner(**undo):
        action = {"heartbeat": HEARTBEAT}
        kind = {"type": "runner", "runner": {"invoke": action}}
        if undo:
            kind["handling"], kind["runner"]["compensate"] = "compensated", action | undo
        return kind

    service = {"invoke": {"endpoint": "http://127.0.0.1/", "mode": "async", "heartbeat": HEARTBEAT}}
    cap = {"max_concurrency": random.randint(1, 3)} if random.random() < 0.5 else {}
    reserve = step("reserve", [], "hold", runner(when="attempted"), parallelism=3, **cap)
    reserve["attributes"]["skus"] = {"role": "required", "required": {"for_each": True}}
    return [
        reserve,
        step("charge", ["hold"], "paid", runner(when="succeeded")),
        step("encode", ["skus"], "label", {"type": "service", "http": service, "handling": "pure"}),
        step("ship", ["paid", "label"], "parcel", runner()),
    ]


class RunnersWorld(Timeline, Memory):
    """`log` has what clients, runners and the service did and saw, in order."""

    workers_keep_flows = True
    longest_while = 4.2

    def __init__(self, seed):
        Timeline.__init__(self, seed)
        self.steps = _steps(self.random)
        Memory.__init__(
            self, catalog_of(*(load(Kind.STEP, each) for each in self.steps)), scripts.evaluate, Policy()
        )
        self.store.runners.note_listening()  # only web can have registered the Steps, so it has been up
        self.log, self.done, self.undone = [], set(), set()
        self.trouble = self.random.choice([0, 0.5, 1, 1, 2])
        self._seen = Counter()
        self.store.on_unheard = self._written
        self._workers, self._silences = Workers(self, self._encode), Silences(self.store)
        self._webs = [RunnerRounds(self.engine, claim_id=lambda: f"claim-{self.number()}") for _ in range(2)]
        self._playing, self._outage = set(), range(0)
        self.engine.live.runners = RunnersHere(self._tell, lambda _: False)

    def run(self):
        for number in range(_FLOWS):
            self.after(self.random.randrange(3000), self._start, f"flow-{number}")
        for _ in range(self.random.randint(1, 3)):
            self.hire()
        if self.fault("pauses", 0.2):
            self.after(began := self.random.randrange(3000), self.engine.pauses.set, "charge", True)
            self.after(began + self.a_while(), self.engine.pauses.set, "charge", False)
        if self.fault("outages that the service meets", 0.3):
            began = self.now + self.random.randrange(8000)
            self._outage = range(began, began + self.random.randrange(5000, 40_000))
        self.after(0, self._each_second)
        while self.coming and self.now < _END_OF_TIME and not self._is_over():
            self.go_on()

    def _is_over(self):
        is_quiet = len(self.flows) == _FLOWS and not self.store.due.rows
        return is_quiet and not any(action.__name__ == "finish" for _, _, action, _ in self.coming)

    def record(self):
        self.totals["Flows"] += len(self.flows)
        return {
            "steps": {each["id"]: each for each in self.steps},
            "heartbeat": HEARTBEAT,
            "is_calm": not self.trouble,
            "outage": [self._outage.start, self._outage.stop],
            "log": self.log,
            "states": {id: write(_STATE, self.view(id)) for id in self.flows},
            "standing": sorted(self.done - self.undone),
        }

    def leftovers(self):
        return [*self.due, *sorted(self.slots)]

    def note(self, type, **data):
        self.log.append({"at": self.now, "type": type, **data})

    def hire(self):
        self.after(self.random.randrange(2000), _Runner(self, f"runner-{self.number()}").ask)

    def _start(self, flow_id):
        skus, priority = list(range(self.random.randint(1, 4))), self.random.choice(list(Priority))
        self.create(flow_id, FlowRequest((("ship",),), {"skus": [skus]}, priority=priority))
        if self.fault("cancels", 0.15):
            self.after(self.a_while(), self._cancel, flow_id)

    def _cancel(self, flow_id):
        with suppress(Conflict):
            self.engine.flows.cancel(flow_id, None)

    def _each_second(self):
        if self.now not in self._outage:
            self.store.runners.note_listening()
        self._workers.sweep()
        self._workers.hint(self._silences.find())
        for web in self._webs:
            self._play_soon(web)
        self.after(1000, self._each_second)

    # The store

    def committed(self, change):
        self._written(change)
        self._workers.hint(hints_of(change))
        self._tell(change.effects.news)

    def _written(self, change):
        super().committed(change)
        for event in self.engine.reading.events(Aggregate("flow", id := change.flow.head.id), self._seen[id]):
            self._seen[id] += 1
            self.note(event.type, **event.data | {"flow_id": id})

    def risk_commit(self, flows):
        self.store.faults = []
        if self.fault("commits lost", 0.02):
            self.store.faults = ["request"]
        elif self.fault("commits unanswered", 0.02):
            self.store.faults = ["answer"]

    def check_claims(self, job):
        """The other world checks the workers' claims."""
        self.store.faults = []

    # Web

    def request(self, body, answered):
        """`answered` is given the Asker. The client may hang up while it waits."""
        web, hangs_up_at = self.random.choice(self._webs), _END_OF_TIME
        if self.fault("clients that hang up", 0.03):
            hangs_up_at = self.now + self.random.randrange(100)
        ask = read(_ASK, body)
        asker = Asker(ask, lambda: answered(asker), lambda: self.now >= hangs_up_at, may_wait=bool(ask.wait))
        web.add(asker)
        self._play_soon(web)
        self.after(ask.wait, self._end_wait, web, asker)

    def _end_wait(self, web, asker):
        web.end_wait(asker)
        self._play_soon(web)

    def _tell(self, news):
        for web in self._webs if news else ():
            if not self.fault("news lost", 0.05):
                web.hear(news)
                self._play_soon(web)

    def _play_soon(self, web):
        if web not in self._playing:
            self._playing.add(web)
            self.after(self.random.randrange(20), self._play, web)

    def _play(self, web):
        self._playing.remove(web)
        self.risk_commit(())
        web.play()
        self.store.faults = []
        if web.has_work:
            self._play_soon(web)

    # The async service

    def _encode(self, attempt, worker):
        call = attempt.call
        self.note("called", token=call.token, attempt=call.attempt, progress=call.progress)
        worker.report(flow_key(call.flow_id), attempt.ended(Accepted(), self.now))
        self.after(1, self._encode_on, call, self.random.randint(0, 5))

    def _encode_on(self, call, left):
        if self.fault("services that crash", 0.05):
            return
        if self.now in self._outage:
            self.after(HEARTBEAT // 3, self._encode_on, call, left)
            return
        within = 4 * HEARTBEAT if self.fault("beats that ask for longer", 0.1) else 0
        said = Progress(within, self.number()) if left else Success({"label": 1})
        callback = Callback(call.step_id, call.token, call.action, said, None, attempt=call.attempt)
        with suppress(Outage):
            told = self.engine.transitions.apply(flow_key(call.flow_id), callback).to_beat
            if left:
                about = {"flow_id": call.flow_id, "token": call.token, "attempt": call.attempt}
                self.note("beat", **about, progress=said.value, within=within, **told._asdict())
                self.after(self.random.randrange(within or HEARTBEAT), self._encode_on, call, left - 1)


class _Runner:
    """Its functions keep a ledger by token, and refuse one that has been undone."""

    def __init__(self, world, name):
        self._world, self._name = world, name
        self._places = world.random.choice([1, 3, 8])
        self._holding, self._reports = {}, []
        self._is_dead, self._frozen_until = False, 0

    def ask(self):
        world = self._world
        if self._is_dead or world.fault("runners dead", 0.01):
            if not self._is_dead:
                self._is_dead = True
                world.hire()
            return
        if world.fault("runners frozen", 0.01):
            self._frozen_until = world.now + world.a_while()
        if world.now < self._frozen_until:
            world.after(self._frozen_until - world.now, self.ask)
            return
        reports, self._reports = self._reports, []
        body = {"runner": self._name, "steps": _RUN_BY_RUNNERS, "room": self._places - len(self._holding)}
        body |= {"wait": 300 if self._holding else 2000, "holding": list(self._holding), "reports": reports}
        world.note("asked", **body)
        sent = len(world.log) - 1
        world.request(body, lambda asker: self._hear(asker, reports, sent))

    def _hear(self, asker, reports, sent):
        world = self._world
        world.after(world.random.randrange(30), self.ask)
        if not asker.error:
            assert not asker.refused, asker.refused
            work = [
                {"lease": str(each.lease), "flow_id": each.call.flow_id, "token": each.call.token}
                | {"action": each.call.action, "attempt": each.call.attempt, "progress": each.call.progress}
                for each in asker.work
            ]
            world.note("answered", runner=self._name, request=sent, work=work, stop=asker.stop)
        if asker.error or asker.is_gone() or world.fault("answers lost", 0.02):
            self._reports = reports + self._reports
            return
        if reports and world.fault("reports repeated", 0.1):
            world.after(world.a_while(), self._repeat, reports)
        for attempt in asker.work:
            self._begin(str(attempt.lease), attempt.call)

    def _repeat(self, reports):
        self._reports += [each for each in reports if "progress" not in each]

    def _begin(self, lease, call):
        world = self._world
        if world.fault("releases", 0.06):
            self._reports.append({"lease": lease, "release": "it lacks a parameter"})
            return
        self._holding[lease] = call
        takes = world.a_while() if world.random.random() < 0.3 else world.random.randrange(100)
        for _ in range(takes // 700):
            world.after(world.random.randrange(takes), self._progress, lease)
        world.after(takes, self.finish, lease)

    def _progress(self, lease):
        self._world.totals["progress reported"] += 1
        self._reports.append({"lease": lease, "progress": self._world.number()})

    def finish(self, lease):
        world, call = self._world, self._holding.pop(lease)
        if self._is_dead and world.random.random() < 0.5:
            return
        is_new = call.action == "invoke" and call.token not in world.done
        if is_new and (call.token in world.undone or world.fault("refusals", 0.03)):
            world.undone.add(call.token)
            self._reports.append({"lease": lease, "fail": "refused"})
            return
        if not (crashes := world.fault("functions that raise", 0.06)) or world.random.random() < 0.5:
            (world.done if call.action == "invoke" else world.undone).add(call.token)
        outputs = dict.fromkeys(["hold", "paid", "parcel"] if call.action == "invoke" else [], 1)
        self._reports.append({"lease": lease} | ({"retry": "it raised"} if crashes else {"outputs": outputs}))
