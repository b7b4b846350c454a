"""One seed's world: a broker, workers, services and users that do all that they are allowed to, and worse."""

from contextlib import suppress

from msgspec.structs import replace

from argyll.engine.hints import hints_of
from argyll.engine.transitions import NoSuchFlow
from argyll.model.calls.attempts import Action, Success
from argyll.model.errors import Invalid, NotFound, Outage
from argyll.model.events import flow_key
from argyll.model.flows.messages import Callback
from argyll.model.limits import Limits
from argyll.model.operations.policy import Policy
from tests.simulation import scripts, triggers
from tests.simulation.catalogs import RandomCatalog
from tests.simulation.editors import Editors
from tests.simulation.jobs import Jobs, gives_outputs
from tests.simulation.keepers import Keepers
from tests.simulation.menders import Menders
from tests.simulation.observer import Observer, is_root, renamed
from tests.simulation.operators import DAY, Operators
from tests.simulation.orders import OrderCatalog
from tests.simulation.senders import Senders
from tests.simulation.services import DECLINED, Services
from tests.simulation.stock import StockCatalog
from tests.simulation.timeline import Timeline
from tests.simulation.workers import Workers
from tests.support.memory import EPOCH, Memory

_POLICY = Policy(sign_callbacks=True, step_timeout=1000, max_retries=3, limits=Limits(work_items=8))
_COUNTED = (
    "work_succeeded_late",
    "comp_succeeded",
    "comp_failed",
    "dispatch_deferred",
    "attention_needed",
    "keys_taken",
    "flow_overdue",
    "undo_waived",
)
_CATALOGS = {0: StockCatalog} | dict.fromkeys([3, 8, 13, 18], OrderCatalog)  # of every twenty seeds
_RETENTION_MS = DAY
_SWEEP_MS = 5000
_END_OF_TIME = EPOCH + 365 * DAY
_MOST_ACTIONS = 200_000


class World(Timeline, Memory):
    workers_keep_flows = True  # in memory, while they have calls out
    may_be_mended = True

    def __init__(self, seed, definitions=None):
        Timeline.__init__(self, seed)
        random = self.random
        self._definitions = (definitions or _CATALOGS.get(seed % 20, RandomCatalog))(random)
        Memory.__init__(self, self._definitions.catalog, scripts.evaluate, _POLICY)
        self.plans = {}  # each Flow's latest
        self._is_mended = self.may_be_mended and seed % 11 > 4
        self._has_deadlines = seed % 7 == 6
        self.trouble = random.choice([0, 0.3, 0.3, 1, 1, 1, 1, 2.5, 2.5])
        self.is_calm = not self.trouble
        self._claims = {}  # the latest for each Flow and token
        self._keys = set()  # the exclusive keys that were asked for
        self._unsent = set()  # the claims and tokens of attempts whose commit got no answer
        self.store.on_unheard = self._written_unheard
        self._workers = Workers(self, self._send)
        self._services = Services(self)
        self._jobs = Jobs(self, self._services)
        self._operators = Operators(self, self._services)
        self._menders = Menders(self, self._services, self._operators)
        self.editors = Editors(self, self._definitions.is_fixed, self._menders.see_edit)
        self._keepers = Keepers(self)
        self._senders = Senders(self)
        self._firers = triggers.Firers(self, self._definitions.request)
        self.observer = Observer(self, self._services.ledger, self._operators.see_start, self._see_event)

    def run(self):
        for number in range(self._definitions.starts or self.random.randint(2, 4)):
            self.after(self.random.randrange(300), self._start, f"flow-{number}")
        for step_id in self.catalog.steps:
            if self.fault("health outages", 0.05):
                self.after(began := self.random.randrange(500), self.unhealthy.add, step_id)
                self.after(began + self.random.randrange(9000), self.unhealthy.discard, step_id)
            if self.fault("pauses", 0.04):
                self.after(began := self.random.randrange(500), self._operators.pause, step_id, True)
                self.after(began + self.random.randrange(9000), self._operators.pause, step_id, False)
        if self._is_mended:
            self.editors.begin()
        self._senders.begin()
        self._keepers.begin()
        self._firers.begin()
        self.after(_SWEEP_MS, self._sweep)
        for _ in range(_MOST_ACTIONS):
            if not self.coming or self.now > _END_OF_TIME:
                break
            self.go_on()

    def record(self):
        """What the checker is given, once nothing moves any more."""
        record = self.observer.record() | self._senders.record() | self._firers.record()
        record |= {"versions": self.editors.versions, "renamed": self.editors.renamed}
        record["requests"] = self._menders.requests
        for id, state in record["states"].items():
            kind = "retried" if "retry_of" in state["metadata"] else "new"
            self.totals.update(["Flows", f"{kind if is_root(id) else 'child'} Flows"])
            self.totals["Flows timed out"] += state.get("code") == "timed_out"
            carried = sum("carried_over" in each for each in state["executions"].values())
            self.totals["Steps carried over" if is_root(id) else "Steps carried over in children"] += carried
        self.totals["products sold out"] += list(record["feeds"].get("stock", {}).values()).count(0)
        return record

    def leftovers(self):
        """What the store still holds for Flows that have ended. No client can see most of it."""
        queued = self.store.queues.firsts(sorted(self._keys))
        return [*self.due, *sorted(self.slots), *self.observer.waits(), *queued.items()]

    def step_of(self, call):
        return self.plans[call.flow_id].steps[call.step_id]

    def declines(self, step_id):
        return self.random.random() < self._definitions.declines.get(step_id, 0)

    def _start(self, flow_id):
        request = self._definitions.request()
        if self._has_deadlines:
            warn_after, timeout = (
                self.random.choice([None, self.a_while(), self.a_while()]) for _ in range(2)
            )
            tenant = self.random.choice([None, "one", "other"])
            request = replace(request, tenant=tenant, warn_after=warn_after, timeout=timeout)
        self._keys.update(request.exclusive)
        with suppress(Invalid, NotFound):  # a goal may be blocked, or have been renamed
            self.create(flow_id, request)

    # The store

    def out_of_time(self):
        return self.fault("transitions out of time", 0.04)

    def committed(self, change):
        self._written(change)
        self._workers.hint(hints_of(change))

    def _written(self, change):
        super().committed(change)
        self.totals["transitions"] += 1
        flows = (change.flow, *(relative.flow for relative in change.relatives))
        for each in flows:  # first, since a starter's events name the Flow that it starts
            if names := self.observer.make_way_for(each.head.id):
                self.plans = renamed(self.plans, names)
                self._menders.requests = renamed(self._menders.requests, names)
        for each in flows:
            self.plans[each.head.id] = self.store.catalog.load_plan(each.head.plan)
            self.observer.see(self.ids[each.key])

    def _written_unheard(self, change):
        self._unsent.update((each.claim, each.call.token) for each in change.effects.attempts)
        self._written(change)

    def risk_commit(self, flows):
        is_new = not all(self.observer.has_begun(self.ids[flow]) for flow in flows)
        if self.fault("commits lost", 0.15 if is_new else 0.03):
            self.store.faults = ["request"]
        elif self.fault("commits unanswered", 0.03):
            self.store.faults = ["answer"]

    def check_claims(self, job):
        """Once it is settled. What a commit claimed unheard must now be in its worker's hands."""
        claimed = {each for each in self._unsent if each[0] == job.claim.id}
        self._unsent -= claimed
        flow = self.engine.reading.flow(self.ids[job.flow]) if claimed else None
        for claim, token in claimed - {attempt.place for attempt in job.decision.effects.attempts}:
            assert flow.item(token).claim != claim, "a claimant that asked again was not given its attempt"

    def _see_event(self, flow_id, type, data):
        if type in _COUNTED:
            self.totals[f"{type} events"] += 1
        if type == "attention_needed" and data["kind"] == "not_folded":
            self._keepers.see_failed_fold(flow_id, data)
        else:
            self._operators.see_event(flow_id, type, data)
        self._senders.see_event(flow_id, type, data)
        if self._is_mended:
            self.editors.see_event(flow_id, type, data)
            self._menders.see_event(flow_id, type, data)
        # It does most harm just after a retry has begun, and before that has reached the old Flow's children.
        if type == "flow_retried" and self.fault("turns of retention", 0.9):
            self.after(self.random.choice([0, 0, 0, self.a_while() // 100]), self._expire)

    def _expire(self):
        with self.observer.remembering(self._senders.sent):
            self.engine.retention.expire(_RETENTION_MS)

    # Workers

    def _sweep(self):
        self._workers.sweep()
        self._firers.sweep()
        # Days pass in which nothing is due, and sweeps would find nothing.
        times = [row.owed.at for row in self.store.due.rows.values()] + [each[0] for each in self.coming[:1]]
        if times := [self.now] if self.store.triggers.owed else times:
            self.after(max(_SWEEP_MS, min(times) - self.now), self._sweep)

    def _send(self, attempt, worker):
        call = attempt.call
        kept = not self.fault("claims given back", 0.03)
        self.totals["calls"] += kept
        self._claims[call.flow_id, call.token] = attempt.claim
        follow = call.follow and call.follow.target
        self.observer.note(
            call,
            "call",
            follow=follow,
            address=call.http.endpoint,
            action=call.action,
            body=call.body,
            kept=kept,
            unknown=call.outcome_unknown,
        )
        self.totals["compensations of work in doubt"] += kept and call.outcome_unknown
        self.totals["second compensations"] += kept and call.late
        if not kept:
            self.after(self.a_while() // 5, self._report, worker, attempt, None, 0)
        elif not self.fault("workers dead before a call", 0.02):
            frozen = self.fault("workers frozen before a call", 0.02)
            self._services.travelling[call.token] += 1
            self.after(self.a_while() if frozen else 1, self._call, worker, attempt)

    def _call(self, worker, attempt):
        self._services.travelling[attempt.call.token] -= 1
        result = self._jobs.serve(attempt.call)
        if not self.fault("workers dead after a call", 0.02):
            frozen = self.fault("workers frozen after a call", 0.03)
            delay = self.a_while() if frozen else self.random.randrange(100)
            self.after(delay, self._report, worker, attempt, result, self.now)
            if self.fault("reports repeated", 0.03):
                self.after(delay + self.a_while(), self._report, worker, attempt, result, self.now)

    def _report(self, worker, attempt, result, sent_at):
        call = attempt.call
        if result is None and self._claims[call.flow_id, call.token] == attempt.claim:
            self.observer.note(call, "given_back")
        self._hear(call, result)
        worker.report(flow_key(call.flow_id), attempt.ended(result, sent_at))

    def _hear(self, call, result):
        is_success = isinstance(result, Success) and result.response != DECLINED
        if (is_success or gives_outputs(call, result)) and call.action is Action.INVOKE:
            self.observer.told.add(call.token)

    def call_back(self, call, verdict, retry=False):
        try:
            self._post(call, verdict, retry)
        except Invalid as refusal:  # the service gets a 400, and posts no more
            assert "gives none of the outputs" in str(refusal)
            self.totals["callbacks that give no output"] += 1
            self._operators.see_refused_callback(call)
        else:
            self._hear(call, verdict)
            if not (retry or isinstance(verdict, Success)):
                self.observer.refusals.append((self.observer.tick, call.token))

    def post_notice(self, call):
        """A provider's own, which says nothing of the work."""
        with suppress(Invalid):
            self._post(call, Success({"status": "processing"}), False)

    def _post(self, call, verdict, retry):
        address = (call.step_id, call.token, call.action)
        callback = Callback(*address, verdict, call.signature, call.late, retry, call.attempt)
        self.risk_commit([flow_key(call.flow_id)])
        with suppress(NoSuchFlow):  # retention took it. If a success is lost with it, the checker objects
            try:
                self.apply(call.flow_id, callback)
            except Outage:  # the service gets a 503, and posts again
                self.apply(call.flow_id, callback)
            finally:
                self.store.faults = []
