"""Those who send signals: early, late, twice, to one wait, with the wrong types, or only to withdraw them.

Each is any of the callers, whoever the wait is assigned to.
"""

from contextlib import suppress

from argyll.model.audit import Act, Actor, AuditQuery, acting
from argyll.model.errors import Conflict, Forbidden, Invalid, NotFound
from argyll.model.operations.access import AccessRole, Caller
from argyll.model.waiting.signals import Address, Content, SignalRequest
from tests.support.memory import LostCommit

_CALLERS = [
    Caller("ops", AccessRole.OPERATOR),
    Caller("lead", AccessRole.ADMIN),
    Caller("ann", AccessRole.OPERATOR, ("finance",)),
    Caller("bob", AccessRole.APPROVER, ("finance",)),
    Caller("cy", AccessRole.APPROVER, ("legal",)),
    None,  # a Trigger
]


class Senders:
    def __init__(self, world):
        self._world = world
        self._names = [
            each.name for step in world.catalog.steps.values() if step.wait for each in step.outputs
        ]
        self.sent = {}  # by id
        self._senders = {}  # by id
        self._answers = {}  # by id: the token, and whether its sender was told that it is accepted

    def begin(self):
        for _ in range(self._world.random.randrange(4) if self._names else 0):
            self._world.after(self._world.random.randrange(400), self._send, "shared")

    def see_event(self, flow_id, type, data):
        world = self._world
        if type == "attention_needed" and data["kind"] == "late_signal":
            world.totals["late signals listed"] += 1
        if type != "work_started" or not world.plans[flow_id].steps[data["step_id"]].wait:
            return
        if not (wait := self._open_wait(flow_id, data["token"])):
            return
        if wait.until is None:
            world.after(world.a_while(), self._send_until_answered, wait)
        elif world.random.random() < 0.7:  # mostly in a race with the timeout
            world.after(wait.until - world.now + world.random.randint(-40, 20), self._answer, wait)
        elif world.random.random() < 0.7:
            world.after(wait.until - world.now + world.a_while(), self._answer, wait)

    def record(self):
        """By id: the values of each signal, and what has become of it."""
        states = {id: self._world.observer.signal(id) for id in self.sent}
        self._world.totals.update(f"signals {each['status']} in the end" for each in states.values() if each)
        signals = {id: (self.sent[id].content.values, state) for id, state in states.items()}
        log = self._world.store.audit.entries(AuditQuery(action="answer", limit=10**6))
        answered = [(entry.actor, entry.target) for _, entry in log]
        return {"signals": signals, "answers": self._answers, "senders": self._senders, "answered": answered}

    def _open_wait(self, flow_id, token):
        waits = self._world.observer.waits()
        return next((each for each in waits if (each.flow_id, each.token) == (flow_id, token)), None)

    def _send_until_answered(self, wait):
        if self._open_wait(wait.flow_id, wait.token):
            self._answer(wait)
            self._world.after(self._world.a_while(), self._send_until_answered, wait)

    def _answer(self, wait):
        self._send(
            wait.key, wait.token if self._world.random.random() < (0.8 if wait.assignee else 0.3) else None
        )

    def _send(self, key, token=None):
        world = self._world
        number = world.number()
        content = Content(dict.fromkeys(self._names, number))
        if world.fault("signals that fail", 0.08):
            content = Content(fail=f"signal {number} says no")
        elif world.fault("signals of the wrong type", 0.08):
            content = Content(dict.fromkeys(self._names, str(number)))
        request = SignalRequest(
            Address("go", key), content, str(number), world.random.choice([50, 10**9, 10**9]), token
        )
        caller = world.random.choice(_CALLERS)
        who = (caller.name, str(caller.role), caller.groups) if caller else ("trigger/t", None, ())
        self._senders[request.id] = (*who, token)
        self._post(request, caller)
        if world.fault("signals repeated", 0.1):
            world.after(world.a_while(), self._post, request, caller)
        if world.fault("signals withdrawn", 0.08):
            world.after(world.random.randrange(60), self._withdraw, request.id)

    def _post(self, request, caller):
        world = self._world
        # If web dies after accepting a signal, the sweep must deliver it.
        world.store.losing_all = world.fault("web dead after a signal", 0.3)
        try:
            with suppress(Invalid), acting(Act(Actor(self._senders[request.id][0]))):
                world.engine.signals.send(request, caller)
                self._note(request, is_accepted=True)
        except Forbidden:
            world.totals["senders who may not answer"] += 1
        except Conflict:
            world.totals["answers refused"] += 1
            self._note(request, is_accepted=False)
        except LostCommit:  # only an answer to one wait waits for its delivery
            self.sent[request.id] = request
            world.after(world.a_while(), self._post, request, caller)
        world.store.losing_all = False

    def _note(self, request, is_accepted):
        self.sent[request.id] = request
        if request.token:
            self._answers[request.id] = request.token, is_accepted

    def _withdraw(self, signal_id):
        with suppress(Conflict, NotFound):
            self._world.engine.signals.withdraw(signal_id)
