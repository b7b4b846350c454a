"""One seed's world: a broker, workers, services and users that do all that they are allowed to, and worse."""

from collections import Counter
from contextlib import suppress
from heapq import heappop, heappush
from itertools import count
from random import Random

from argyll.model.calls import Accepted, Action, Failure, Success
from argyll.model.due import DueKey
from argyll.model.errors import Conflict, Invalid
from argyll.model.limits import Limits
from argyll.model.messages import Callback, Delivery, Due
from argyll.model.policy import Policy
from tests.simulation import scripts
from tests.simulation.catalogs import RandomCatalog
from tests.simulation.history import History, Run
from tests.support.memory import EPOCH, Memory

_POLICY = Policy(sign_callbacks=True, step_timeout=1000, max_retries=3, limits=Limits(work_items=8))
_SWEEP_MS = 5000
_END_OF_TIME = EPOCH + 6 * 3600_000
_MOST_ACTIONS = 200_000


class World(Memory):
    def __init__(self, seed):
        self._random = random = Random(seed)
        self._definitions = RandomCatalog(random)
        super().__init__(self._definitions.catalog, scripts.evaluate, _POLICY)
        self.history = History()
        self.totals = Counter()
        self._trouble = random.choice([0.3, 1, 1, 2.5])
        self._plans = []  # a heap of what is going to happen
        self._numbers = count()
        self._verdicts = {}  # services are idempotent: each token and action has one last word
        self._claims = {}  # the latest for each Flow and token

    def run(self):
        for number in range(self._random.randint(2, 4)):
            self._after(self._random.randrange(300), self._start, f"flow-{number}")
        for step_id in self.catalog.steps:
            if self._fault("health outages", 0.05):
                self._after(began := self._random.randrange(500), self.unhealthy.add, step_id)
                self._after(began + self._random.randrange(9000), self.unhealthy.discard, step_id)
        self._after(_SWEEP_MS, self._sweep)
        for _ in range(_MOST_ACTIONS):
            if not self._plans or self.now > _END_OF_TIME:
                break
            self.now, _, action, arguments = heappop(self._plans)
            action(*arguments)
        self._take_stock()

    def _take_stock(self):
        self.history.leftovers = [*self.due, *sorted(self.slots)]
        self.history.feeds = [(feed, self.feed(feed).value) for feed in self.catalog.feeds.values()]
        for run in self.history.flows.values():
            self.totals["Flows"] += 1
            self.totals[
                "child Flows" if run.parent else "retried Flows" if run.retry_of else "new Flows"
            ] += 1
            if run.retry_of or any(run.all("comp_failed", step_id) for step_id in run.plan.steps):
                for id, execution in self.view(run.id).executions.items():
                    run.elements[id] = [
                        (token, {name: item.inputs[name] for name in spread if name in item.inputs})
                        for spread in [run.plan.steps[id].for_each]
                        for token, item in execution.work_items.items()
                    ]
                    run.carried |= {id} if execution.carried_over else set()
            self.totals[f"Steps carried over{' in children' * bool(run.parent)}"] += len(run.carried)

    def _after(self, delay, action, *arguments):
        heappush(self._plans, (self.now + max(delay, 0), next(self._numbers), action, arguments))

    def _fault(self, name, odds):
        if happens := self._random.random() < odds * self._trouble:
            self.totals[name] += 1
        return happens

    def _a_while(self):
        return int(10 ** self._random.uniform(1, 4.5))

    # Users

    def _start(self, flow_id):
        with suppress(Invalid):  # a goal may be blocked
            self.create(flow_id, self._definitions.request())

    def _cancel(self, flow_id):
        with suppress(Conflict):
            self.engine.flows.cancel(flow_id, None)

    def _retry(self, flow_id):
        self.retry(flow_id, f"retry-{next(self._numbers)}")

    # The store

    def out_of_time(self):
        return self._fault("transitions out of time", 0.04)

    def committed(self, change):
        super().committed(change)
        head = change.flow.head
        self.totals["transitions"] += 1
        for each in (head, *(relative.flow.head for relative in change.relatives)):
            if each.id not in self.history.flows:
                self._add(each)
        for type, data in change.effects.events:
            self.history.note(self.now, head.id, type.value, data)
            if type in ("work_succeeded_late", "comp_succeeded", "comp_failed", "dispatch_deferred"):
                self.totals[f"{type} events"] += 1
            if type == "flow_deactivated" and data["status"] == "failed" and not head.parent:
                for _ in range(self._random.choices([0, 1, 2], weights=[45, 50, 5])[0]):
                    self._after(self._a_while(), self._retry, head.id)
        for flow, key, owed, _ in change.due_rows():
            if not owed.hold:
                self._hint(flow, key, owed.at)
        for hint in self.slot_gate.after(change.effects):
            self._hint(hint.flow, hint.key, self.now)

    def _add(self, head):
        runs = self.history.flows
        parent = head.parent and (runs[head.parent.flow_id], head.parent.step_id, head.parent.token)
        runs[head.id] = Run(head.id, self.store.load_plan(head.plan), parent, runs.get(head.retry_of))
        if self._fault("cancels", 0.02 if parent else 0.1):
            self._after(self._a_while() // 10, self._cancel, head.id)

    def _tell(self, flow_id, message, claim=None):
        is_new = not self.history.flows[flow_id].first("flow_started")
        if self._fault("transitions thrown away", 0.15 if is_new else 0.03):
            self.lose(flow_id, message, claim)
        return self.apply(flow_id, message, claim)

    # The broker

    def _hint(self, flow, key, at):
        if self._fault("hints lost", 0.04):
            return
        delay = self._a_while() if self._fault("hints delayed", 0.05) else self._random.randrange(20)
        self._after(at - self.now + delay, self._handle, flow, key)
        if self._fault("hints repeated", 0.04):
            self._after(self._a_while(), self._handle, flow, key, True)

    def _sweep(self):
        for (flow, key), row in self.store.due.items():
            if row.owed.at <= self.now:
                self._hint(flow, key, self.now)
        if self._plans or self.store.due:
            self._after(_SWEEP_MS, self._sweep)

    # Workers

    def _handle(self, flow, key, is_repeat=False):
        flow_id, row = self.ids[flow], self.store.due.get((flow, key))
        # Nearly every deadline is met. Only repeats try rows that are gone, which keeps the run quick.
        if not (row or is_repeat) or not (message := self.engine.transitions.message_for(flow, key)):
            return
        if isinstance(message, Delivery) and self._fault("letters read twice", 0.08):
            self._after(self._a_while(), self._tell, flow_id, message)
        self._work(flow_id, message, is_free=not row or row.owed.needs_worker)

    def _work(self, flow_id, message, is_free):
        if not (attempt := self._tell(flow_id, message, f"claim-{next(self._numbers)}" if is_free else None)):
            return
        call = attempt.call
        if self._fault("claims in doubt", 0.02):
            again = self._tell(flow_id, Due(DueKey.work(call.token)), attempt.claim)
            assert again == attempt, "a claimant that asked again was not given the same attempt"
        kept = not self._fault("claims given back", 0.03)
        self.totals["calls"] += kept
        self._claims[flow_id, call.token] = attempt.claim
        self._note(call, "call", action=call.action, body=call.body, kept=kept)
        if not kept:
            self._after(self._a_while() // 5, self._report, attempt, None, 0)
        elif not self._fault("workers dead before a call", 0.02):
            frozen = self._fault("workers frozen before a call", 0.02)
            self._after(self._a_while() if frozen else 1, self._call, attempt)

    def _note(self, call, type, **data):
        self.history.note(
            self.now, call.flow_id, type, {"step_id": call.step_id, "token": call.token, **data}
        )

    def _call(self, attempt):
        result = self._serve(attempt.call)
        if not self._fault("workers dead after a call", 0.02):
            frozen = self._fault("workers frozen after a call", 0.03)
            delay = self._a_while() if frozen else self._random.randrange(100)
            self._after(delay, self._report, attempt, result, self.now)
            if self._fault("reports repeated", 0.03):
                self._after(delay + self._a_while(), self._report, attempt, result, self.now)

    def _report(self, attempt, result, sent_at):
        call = attempt.call
        if result is None and self._claims[call.flow_id, call.token] == attempt.claim:
            self._note(call, "given_back")
        self._hear(call, result)
        ended = attempt.ended(result, sent_at)
        self._work(call.flow_id, ended, is_free=result is not None and self._random.random() < 0.9)

    def _hear(self, call, result):
        if isinstance(result, Success) and call.action is Action.INVOKE:
            self.history.told.add(call.token)

    # Services

    def _serve(self, call):
        if self._fault("retryable answers", 0.07):
            return Failure("busy", self._random.choice([429, 503]), retry_after=self._random.choice([0, 700]))
        verdict = self._verdict(call)
        if call.webhook_url and not self._fault("callbacks lost", 0.05):
            late = self._fault("callbacks late", 0.15)
            self._after(self._a_while() if late else self._random.randrange(200), self._back, call, verdict)
            if self._fault("callbacks repeated", 0.1):
                self._after(self._a_while(), self._back, call, verdict)
        if self._fault("answers lost", 0.03):
            return Failure("connection reset", unanswered=True)
        return Accepted() if call.webhook_url else verdict

    def _verdict(self, call):
        if (key := (call.token, call.action)) in self._verdicts:
            return self._verdicts[key]
        if self._fault("refusals", 0.05):
            verdict = Failure("refused", 422)
        elif call.action is Action.COMPENSATE:
            verdict = Success({})
        else:
            outputs = self.catalog.steps[call.step_id].outputs
            names = [each.name for each in outputs if not self._fault("outputs left out", 0.02)]
            verdict = Success({name: next(self._numbers) for name in names})
            self.history.answers[call.token] = verdict.response
        return self._verdicts.setdefault(key, verdict)

    def _back(self, call, verdict):
        self._hear(call, verdict)
        self._tell(call.flow_id, Callback(call.step_id, call.token, call.action, verdict, call.signature))
