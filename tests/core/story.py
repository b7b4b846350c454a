"""A way to tell stories about the core: workers are always free, and the test speaks for the services.

story = Story(service("quote", gives=["price"]), service("charge", ["price"]))
story.start("charge")
story.answer("quote", price=5)
assert story.sent("charge") == [{"price": 5}]
"""

from itertools import count

from argyll.model.calls.attempts import Action, FailedAttempt, Success
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.scripts import Script
from argyll.model.definitions.steps import (
    Attribute,
    Collect,
    Handling,
    Http,
    HttpAction,
    Mode,
    Role,
    Step,
    StepType,
    SubFlow,
    WorkConfig,
)
from argyll.model.flows.messages import Callback, Cancel
from argyll.model.operations.policy import Policy
from argyll.scripts import Scripts
from tests.support.catalogs import catalog_of
from tests.support.memory import Memory

TIMEOUT = 1000
SYNC = HttpAction("http://127.0.0.1/", timeout=TIMEOUT)
ASYNC = HttpAction("http://127.0.0.1/", mode=Mode.ASYNC, timeout=TIMEOUT)
BROKEN = "1 / 0 > 0"


def code(text):
    return text and Script("argyll", text)


def required(name, collect="first", match=None, script=None, role=Role.REQUIRED, **fields):
    return Attribute(
        name, role, collect=Collect(collect), match=code(match), transform=code(script), **fields
    )


def optional(name, default=None, **fields):
    return required(name, role=Role.OPTIONAL, literal=default, **fields)


def each(name, **fields):
    return required(name, for_each=True, **fields)


def output(name, script=None, **fields):
    return Attribute(name, Role.OUTPUT, transform=code(script), **fields)


def service(id, needs=(), gives=(), invoke=SYNC, undo=None, **options):
    if undo:
        options["handling"] = Handling.COMPENSATED
    return _step(id, needs, gives, {"type": StepType.SERVICE, "http": Http(invoke, undo)}, **options)


def script(id, text, needs=(), gives=(), **options):
    return _step(id, needs, gives, {"type": StepType.SCRIPT, "script": code(text)}, **options)


def sub_flow(id, goal, needs=(), gives=(), **options):
    return _step(id, needs, gives, {"type": StepType.FLOW, "flow": SubFlow(((goal,),))}, **options)


def _step(id, needs, gives, kind, predicate=None, handling=Handling.STANDARD, max_retries=0, **work):
    attributes = [required(one) if isinstance(one, str) else one for one in needs]
    attributes += [output(one) if isinstance(one, str) else one for one in gives]
    return Step(
        id,
        id,
        attributes=tuple(sorted(attributes, key=lambda attribute: attribute.name)),
        predicate=code(predicate),
        handling=handling,
        work=WorkConfig(max_retries=max_retries, **work),
        **kind,
    )


def log_of(name):
    """A Feed that keeps a list of all that is folded into it."""
    return Feed("log", "Log", "[]", (name,), code(f"[...feed, {name}]"))


class Story(Memory):
    """Steps are named by id, in whichever Flow. `flow` is the one that was started last."""

    def __init__(self, *definitions, **settings):
        policy = Policy(**settings)
        super().__init__(catalog_of(*definitions), Scripts(policy.limits).evaluate, policy)
        self.flow = None
        self.attempts = []
        self.unanswered = []
        self.changes = 0
        self.writes = []  # the names of the records that the last commit changed
        self._events = {}
        self._numbers = count(1)

    def committed(self, change):
        super().committed(change)
        self.changes += len(change.records)
        self.writes = list(change.records)
        self._events.setdefault(change.flow.head.id, []).extend(change.events)

    # What happens

    def start(self, *goals, fallbacks=(), init=None, exclusive=(), **inputs):
        self.flow = f"flow-{next(self._numbers)}"
        values = {name: [value] for name, value in inputs.items()} | (init or {})
        self.create(
            self.flow,
            FlowRequest((goals, *map(tuple, fallbacks)), values, exclusive=tuple(sorted(exclusive))),
        )
        self.work()
        return self.flow

    def start_again(self):
        failed, retry = self.flow, f"flow-{next(self._numbers)}"
        self.retry(failed, retry)
        self.flow = retry
        self.work()
        return retry

    def cancel(self, reason=None):
        self.tell(self.flow, Cancel(reason))

    def answer(self, step_id, nth=0, /, **outputs):
        """Answers the oldest call that still waits, be it an invocation or a compensation."""
        self.report(self.take(step_id, nth), Success(outputs))

    def refuse(self, step_id, status=422, nth=0, **fields):
        self.report(
            self.take(step_id, nth),
            FailedAttempt(f"{step_id} said {status}", status, is_problem=True, **fields),
        )

    def take(self, step_id, nth=0):
        attempt = [attempt for attempt in self.unanswered if attempt.call.step_id == step_id][nth]
        self.unanswered.remove(attempt)
        return attempt

    def report(self, attempt, result):
        self.tell(attempt.call.flow_id, attempt.ended(result, self.now))

    def call_back(self, attempt, error=None, /, **outputs):
        call, result = attempt.call, FailedAttempt(error) if error else Success(outputs)
        self.tell(call.flow_id, Callback(call.step_id, call.token, call.action, result, call.signature))

    def tell(self, flow_id, message):
        self.apply(flow_id, message)
        self.work()

    def wait(self, ms):
        end = self.now + ms
        while self.now < end:
            self.now = min([end, *(row.owed.at for row in self.due.values() if row.owed.at > self.now)])
            self.work()

    def work(self):
        """Handles due rows, oldest first, until that changes nothing."""
        before = None
        while before != (before := (dict(self.due), self.changes)):
            for (flow_id, name), row in sorted(self.due.items(), key=lambda entry: entry[1].owed.at):
                if row.owed.at <= self.now and (message := self.message_for(flow_id, name)):
                    claim = f"claim-{len(self.attempts)}" if row.owed.needs_worker else None
                    if attempt := self.apply(flow_id, message, claim):
                        self.attempts.append(attempt)
                        self.unanswered.append(attempt)

    # What can be seen

    @property
    def state(self):
        return self.view(self.flow)

    @property
    def is_deactivated(self):
        return self.state.deactivated_at is not None

    def step(self, step_id):
        return self.state.executions[step_id]

    def end_of(self, step_id):
        return self.step(step_id).status, self.step(step_id).error

    def items(self, step_id):
        return list(self.step(step_id).work_items.values())

    def statuses(self, step_id):
        return [item.status for item in self.items(step_id)]

    def events(self, type, flow_id=None):
        return [event.data for event in self._events[flow_id or self.flow] if event.type == type]

    def calls(self, step_id=None, action=Action.INVOKE):
        calls = (attempt.call for attempt in self.attempts)
        return [call for call in calls if call.action == action and step_id in (None, call.step_id)]

    def sent(self, step_id, action=Action.INVOKE):
        return [call.body for call in self.calls(step_id, action)]

    def tokens(self, step_id):
        return [call.token for call in self.calls(step_id)]

    @property
    def invoked(self):
        return [call.step_id for call in self.calls()]

    @property
    def undone(self):
        return [call.step_id for call in self.calls(action=Action.COMPENSATE)]

    @property
    def log(self):
        return self.feed(self.catalog.feeds["log"]).value
