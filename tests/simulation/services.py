"""Services that keep a ledger by idempotency key, and that answer as badly as real ones do."""

from collections import Counter
from dataclasses import dataclass, field

from argyll.model.calls.attempts import Action
from argyll.model.definitions.steps import Handling, ValueType
from tests.simulation.network import Reply, Silence, as_callback, page, problem

_KEYS_KEPT_MS = 25 * 3600_000  # a day, and the margin that a provider allows itself
DECLINED = {"status": "declined"}

_PURE = (Handling.PURE, Handling.MEMOIZED)
_ACCEPTED = Reply(202)
_REFUNDED, _NOT_REFUNDED = Reply(200, {"status": "succeeded"}), Reply(200, {"status": "failed"})


@dataclass
class Ledger:
    """What the services have really done. The engine never sees it."""

    done: dict = field(default_factory=dict)  # by token: the response
    done_by: dict = field(default_factory=dict)  # by token: the tick, and the Flow whose call it was
    done_at: dict = field(default_factory=dict)  # by token: the address
    undone: dict = field(default_factory=dict)  # by token: the tick. Such a token is refused from then on
    undone_by_hand: set = field(default_factory=set)
    twice: list = field(
        default_factory=list
    )  # the keys that took effect again, where they were forgotten or unknown
    accepted: set = field(default_factory=set)  # tokens of which a person has said that the work stands

    def stands(self, token):
        return token in self.done and token not in self.undone

    def undo_by_hand(self, token, tick):
        if token not in self.undone:
            self.undone[token] = tick
            self.undone_by_hand.add(token)


class Services:
    """`world` lends its clock and its dice, and takes the callbacks."""

    def __init__(self, world):
        self.ledger = Ledger()
        self.travelling = Counter()  # by token: compensations that may yet take effect
        self._world = world
        self._verdicts = {}  # by provider and idempotency key, like the next
        self._first_seen = {}
        self._effective = set()
        self._bodies = {}
        self._busy = set()
        self._refunds = []  # how each that was pending has ended, or None
        self._habits = {}

    def serve(self, call):
        world, key = self._world, self._key(call)
        if refusal := self._on_the_way(call):
            return refusal
        if call.follow:
            return self._refund(*map(int, call.follow.target.split("/")[-2:]))
        if key in self._busy:
            world.totals["409s while busy"] += 1
            return problem(409, "in progress")
        self._forget_if_old(call)
        if call.action is Action.INVOKE:
            is_reused = self._bodies.setdefault(key, call.body) != call.body
            if is_reused and world.fault("refusals of a key with other inputs", 0.4):
                return problem(422, "this key was used with other inputs")
            is_repeat = key in self._verdicts and self.ledger.stands(call.token)
            if is_repeat and self._has_habit(call, "providers that answer a repeat with a plain 422", 0.15):
                return Reply(422, {"name": "ORDER_ALREADY_CAPTURED"})
        if key not in self._verdicts and world.fault("slow services", 0.03):
            self._busy.add(key)
            self.travelling[call.token] += 1
            world.after(world.a_while(), self._finish_slowly, call)
            return Silence(sent=True)
        if call.webhook_url and world.fault("async services that crash", 0.04):
            return self._crash(call)
        return self._on_the_way_back(call, self._work(call))

    def do_by_hand(self, flow_id, step, token, outputs, tick):
        """Under the item's key, at the provider that its Flow calls."""
        if token not in self.ledger.done:
            self.ledger.done[token], self.ledger.done_by[token] = outputs, (tick, flow_id)
            self.ledger.done_at[token] = step.http.invoke.endpoint

    def _key(self, call):
        return self._world.editors.provider_at(call.http.endpoint), call.idempotency_key

    def _is_stranger(self, call):
        """Its work was done by another provider than the one that it reaches."""
        provider_at, there = self._world.editors.provider_at, call.http.endpoint
        return provider_at(self.ledger.done_at.get(call.token, there)) != provider_at(there)

    def _on_the_way(self, call):
        """What may keep a call from its service."""
        world, is_undo = self._world, call.action is Action.COMPENSATE
        if is_undo and self._has_habit(call, "mistyped URLs for refunds", 0.06):
            return page(404, "Not Found")
        if world.fault("calls that never left", 0.01):
            return Silence(sent=False)
        if world.fault("retryable answers", 0.06):
            later = ("Retry-After", world.random.choice(["0", "0.7"]))
            return world.random.choice(
                [page(429, "busy", later), page(503, "busy", later), problem(503, "busy")]
            )
        if world.fault("503s of a router before the work", 0.01):
            return page(503, "no healthy upstream")
        if world.fault("refusals by a gateway", 0.05 if is_undo else 0.015):
            return page(403, "bad key")
        return None

    def _on_the_way_back(self, call, verdict):
        world = self._world
        if world.fault("answers lost", 0.03):
            return Silence(sent=True)
        if world.fault("502s after the work", 0.02):
            return page(502, "bad gateway")
        if world.fault("503s of a router after the work", 0.03):
            return page(503, "upstream timed out")
        if call.webhook_url:
            return _ACCEPTED
        if verdict.status == 200 and world.fault("redirects after the work", 0.02):
            return page(world.random.choice([302, 303]), "see the receipt", ("Location", "/receipt"))
        if (
            verdict.status == 200
            and call.action is Action.INVOKE
            and world.fault("garbage after the work", 0.01)
        ):
            return page(200, "OK")
        return verdict

    def _has_habit(self, call, name, odds):
        """A fault of all the calls of one Step."""
        if (call.step_id, name) not in self._habits:
            self._habits[call.step_id, name] = self._world.fault(name, odds)
        return self._habits[call.step_id, name]

    def _forget_if_old(self, call):
        """Those that call back keep their keys, and so do those whose Step says that they do."""
        world, key = self._world, self._key(call)
        is_old = world.now - self._first_seen.setdefault(key, world.now) > _KEYS_KEPT_MS
        is_kept = world.step_of(call).work.key_lifetime == -1
        if is_old and not (is_kept or call.webhook_url):
            world.totals["keys forgotten"] += bool(self._verdicts.pop(key, None))
            self._first_seen[key] = world.now

    def _crash(self, call):
        """Before or after the work. It asks for a retry, perhaps late or twice."""
        world = self._world
        if world.random.random() < 0.5:
            self._judge(call)
        for delay in [world.random.randrange(200), world.a_while()][: world.random.choice([1, 2])]:
            world.after(delay, world.call_back, call, as_callback(problem(500, "crashed")), True)
        return _ACCEPTED

    def _finish_slowly(self, call):
        self._busy.remove(self._key(call))
        self.travelling[call.token] -= 1
        self._work(call)

    def _work(self, call):
        world, verdict = self._world, self._judge(call)
        if call.webhook_url and self._takes_no_notice(call) and world.fault("providers' notices", 0.1):
            world.after(world.random.randrange(200), world.post_notice, call)
        if call.webhook_url and not world.fault("callbacks lost", 0.05):
            late, result = world.fault("callbacks late", 0.15), as_callback(verdict)
            world.after(
                world.a_while() if late else world.random.randrange(200), world.call_back, call, result
            )
            if world.fault("callbacks repeated", 0.1):
                world.after(world.a_while(), world.call_back, call, result)
        return verdict

    def _takes_no_notice(self, call):
        """A compensation takes any callback, and a mapping may make an output of any."""
        outputs = self._world.step_of(call).item_outputs
        return call.action is Action.INVOKE and outputs and not any(each.transform for each in outputs)

    def _judge(self, call):
        """A key gets the answer that it got first, even a 500, whether or not the work was done."""
        world, key = self._world, self._key(call)
        if key not in self._verdicts:
            retries = world.step_of(call).work.max_retries
            # With no limit, the engine would ask a hundred times a second for a day.
            fails = retries != -1 and not call.webhook_url and world.fault("500s that are stored", 0.03)
            if not fails or world.random.random() < 0.5:
                self._verdicts[key] = self._invoke(call) if call.action is Action.INVOKE else self._undo(call)
            if fails:
                self._verdicts[key] = problem(500, "something went wrong on our end")
        return self._verdicts[key]

    def _invoke(self, call):
        world, ledger = self._world, self.ledger
        if call.token in ledger.undone:
            world.totals["invocations overtaken by their undo"] += 1
            return problem(422, "this token was undone")
        if call.token not in ledger.done:
            if world.fault("refusals", 0.05) or world.declines(call.step_id):
                return problem(world.random.choice([402, 422]), "refused")
            step = world.step_of(call)
            is_plain = step.handling not in _PURE and not (call.webhook_url or call.http.response)
            if is_plain and self._takes_no_notice(call) and world.fault("declines with a 200", 0.02):
                return Reply(200, DECLINED)
            left_out = (
                ("outputs of strict Steps left out", 0.12) if step.strict else ("outputs left out", 0.02)
            )
            names = [each.name for each in step.item_outputs if not world.fault(*left_out)]
            ledger.done[call.token] = {name: world.number() for name in names}
            for each in (each for each in step.item_outputs if each.type is ValueType.NUMBER):
                if each.name in names and world.fault("ill-typed outputs", 0.04):
                    ledger.done[call.token][each.name] = "many"
            ledger.done_by[call.token] = world.observer.tick, call.flow_id
            ledger.done_at[call.token] = call.http.endpoint
        elif self._is_stranger(call):
            ledger.twice.append((call.step_id, call.idempotency_key))
        self._take_effect(call)
        return Reply(200, ledger.done[call.token])

    def _undo(self, call):
        world, ledger = self._world, self.ledger
        if self._is_stranger(call):
            return problem(404, "no such work")
        # What a strict Step has failed must often stay, or no retry would be handed such work.
        odds = 0.3 if ledger.done.get(call.token) == {} else 0.04
        if call.token not in ledger.undone and world.fault("refusals", odds):
            return problem(422, "refused")
        if ledger.stands(call.token) and call.http.response:
            if world.fault("refunds that fail with a 200", 0.05):
                return _NOT_REFUNDED
            if world.fault("refunds that are pending", 0.4):
                return self._refund(self._begin_refund(call), 0)
        elif ledger.stands(call.token) and not call.webhook_url and world.fault("refunds answered 202", 0.03):
            self._begin_refund(call)
            return _ACCEPTED
        self._reverse(call)
        return _REFUNDED if call.token in ledger.done else problem(404, "no such work")

    def _begin_refund(self, call):
        self._refunds.append(None)
        self.travelling[call.token] += 1
        self._world.after(self._world.a_while(), self._end_refund, call, number := len(self._refunds) - 1)
        return number

    def _refund(self, number, looks):
        return self._refunds[number] or Reply(
            200, {"status": "pending", "url": f"/refunds/{number}/{looks + 1}"}
        )

    def _end_refund(self, call, number):
        self.travelling[call.token] -= 1
        if self._world.fault("refunds that were pending and then failed", 0.3):
            self._refunds[number] = _NOT_REFUNDED
        else:
            self._refunds[number] = _REFUNDED
            self._reverse(call)

    def _reverse(self, call):
        if self.ledger.stands(call.token) or call.idempotency_key in self._effective:
            self._take_effect(call)
        self.ledger.undone.setdefault(call.token, self._world.observer.tick)

    def _take_effect(self, call):
        if call.idempotency_key in self._effective:
            self.ledger.twice.append((call.step_id, call.idempotency_key))
        self._effective.add(call.idempotency_key)
