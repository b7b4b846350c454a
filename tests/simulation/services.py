"""Services that keep a ledger by idempotency key, and that answer as badly as real ones do."""

from collections import Counter
from dataclasses import dataclass, field

from argyll.model.calls.attempts import Accepted, Action, FailedAttempt, Success
from argyll.model.definitions.steps import ValueType

_TIMED_OUT = FailedAttempt("timed out", unanswered=True, in_doubt=True)


@dataclass
class Ledger:
    """What the services have really done. The engine never sees it."""

    done: dict = field(default_factory=dict)  # by token: the response
    undone: set = field(default_factory=set)  # tokens that they were told to undo, and now refuse
    accepted: set = field(default_factory=set)  # tokens of which a person has said that the work stands

    def stands(self, token):
        return token in self.done and token not in self.undone


class Services:
    """`world` lends its clock and its dice, and takes the callbacks."""

    def __init__(self, world):
        self.ledger = Ledger()
        self.travelling = Counter()  # by token: compensations that may yet take effect
        self._world = world
        self._verdicts = {}  # by idempotency key
        self._bodies = {}
        self._busy = set()

    def serve(self, call):
        world, key = self._world, call.idempotency_key
        if world.fault("calls that never left", 0.01):
            return FailedAttempt("connection refused", unanswered=True)
        if world.fault("retryable answers", 0.06):
            return FailedAttempt(
                "busy", world.random.choice([429, 503]), retry_after=world.random.choice([0, 700])
            )
        if world.fault("refusals by a gateway", 0.015 if call.action is Action.INVOKE else 0.05):
            return FailedAttempt("bad key", 403)
        if key in self._busy:
            world.totals["409s while busy"] += 1
            return FailedAttempt("in progress", 409)
        is_reused = call.action is Action.INVOKE and self._bodies.setdefault(key, call.body) != call.body
        if is_reused and world.fault("refusals of a key with other inputs", 0.4):
            return FailedAttempt("this key was used with other inputs", 422, is_problem=True)
        if key not in self._verdicts and world.fault("slow services", 0.03):
            self._busy.add(key)
            self.travelling[call.token] += 1
            world.after(world.a_while(), self._finish_slowly, call)
            return _TIMED_OUT
        if call.webhook_url and world.fault("async services that crash", 0.04):
            return self._crash(call)
        return self._answer(call, self._work(call))

    def _crash(self, call):
        """Before or after the work. It asks for a retry, perhaps late or twice."""
        world = self._world
        if world.random.random() < 0.5:
            self._judge(call)
        for delay in [world.random.randrange(200), world.a_while()][: world.random.choice([1, 2])]:
            world.after(delay, world.call_back, call, FailedAttempt("crashed"), True)
        return Accepted()

    def _finish_slowly(self, call):
        self._busy.remove(call.idempotency_key)
        self.travelling[call.token] -= 1
        self._work(call)

    def _judge(self, call):
        if (key := call.idempotency_key) not in self._verdicts:
            self._verdicts[key] = self._invoke(call) if call.action is Action.INVOKE else self._undo(call)
        return self._verdicts[key]

    def _work(self, call):
        world, verdict = self._world, self._judge(call)
        if call.webhook_url and self._takes_no_notice(call) and world.fault("providers' notices", 0.1):
            world.after(world.random.randrange(200), world.post_notice, call)
        if call.webhook_url and not world.fault("callbacks lost", 0.05):
            late = world.fault("callbacks late", 0.15)
            world.after(
                world.a_while() if late else world.random.randrange(200), world.call_back, call, verdict
            )
            if world.fault("callbacks repeated", 0.1):
                world.after(world.a_while(), world.call_back, call, verdict)
        return verdict

    def _takes_no_notice(self, call):
        """A compensation takes any callback, and a mapping may make an output of any."""
        outputs = self._world.catalog.steps[call.step_id].item_outputs
        return call.action is Action.INVOKE and outputs and not any(each.transform for each in outputs)

    def _invoke(self, call):
        world = self._world
        if call.token in self.ledger.undone:
            world.totals["invocations overtaken by their undo"] += 1
            return FailedAttempt("this token was undone", 422, is_problem=True)
        if world.fault("refusals", 0.05):
            return FailedAttempt("refused", world.random.choice([402, 422]), is_problem=True)
        step = world.catalog.steps[call.step_id]
        left_out = ("outputs of strict Steps left out", 0.12) if step.strict else ("outputs left out", 0.02)
        names = [each.name for each in step.item_outputs if not world.fault(*left_out)]
        self.ledger.done[call.token] = {name: world.number() for name in names}
        for each in step.item_outputs:
            if (
                each.type is ValueType.NUMBER
                and each.name in names
                and world.fault("ill-typed outputs", 0.04)
            ):
                self.ledger.done[call.token][each.name] = "many"
        return Success(self.ledger.done[call.token])

    def _undo(self, call):
        # What a strict Step has failed must often stay, or no retry would be handed such work.
        odds = 0.3 if self.ledger.done.get(call.token) == {} else 0.04
        if call.token not in self.ledger.undone and self._world.fault("refusals", odds):
            return FailedAttempt("refused", 422, is_problem=True)
        self.ledger.undone.add(call.token)
        return (
            Success({})
            if call.token in self.ledger.done
            else FailedAttempt("no such work", 404, is_problem=True)
        )

    def _answer(self, call, verdict):
        world = self._world
        if world.fault("answers lost", 0.03):
            return _TIMED_OUT
        if world.fault("502s after the work", 0.02):
            return FailedAttempt("bad gateway", 502)
        if call.webhook_url:
            return Accepted()
        has_outputs = call.action is Action.INVOKE and isinstance(verdict, Success)
        if has_outputs and world.fault("garbage after the work", 0.01):
            return FailedAttempt("the response is not JSON", in_doubt=True)
        return verdict
