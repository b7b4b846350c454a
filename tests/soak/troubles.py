"""The ways in which a service of the soak answers badly, before its work or after it."""

import random
import time
from collections import Counter

from tests.soak.orders import root_id
from tests.support import Reply, problem

TIMEOUT_MS = 3000

_PAST_THE_TIMEOUT = TIMEOUT_MS / 1000 + 1
# In a hundred invocations, and in a hundred compensations.
_RATES = {
    "503": (3, 3),
    "403": (0.2, 3),
    "busy past the timeout": (0.4, 1),
    "work, then timeout": (0.4, 1),
    "work, then 502": (1.5, 2),
    "work, then 502, then 403": (0.6, 3),
    "work, then garbage": (0.6, 1),
    "work, then a router's 503, then 409": (1, 1),
    "work, then 302": (0.5, 0.5),
    "work, then 502, then a plain 422": (0.5, 0),
    "a mistyped URL": (0, 2),
}


class Troubles:
    """Steps retry without end, so only an answer that is not worth a retry can make one fail."""

    def __init__(self, seed, times=1):
        self.dealt = Counter()
        self.may_fail = set()  # root Flows to which an invocation's failure for good was answered
        self.undo_refused = set()  # tokens
        self._seed = seed
        self._times = times
        self._calls = Counter()
        self._busy = set()  # of idempotency keys
        self._next = {}  # by idempotency key: what its next call gets

    @property
    def at_work(self):
        return bool(self._busy)

    def around(self, serve):
        return lambda call: self._answer(call, serve)

    def refuse(self, call, status):
        return self.for_good(call, problem(status, "refused"))

    def for_good(self, call, answer):
        """Notes that this answer is a reason to give up."""
        if _is_undo(call):
            self.undo_refused.add(call.token)
        else:
            self.may_fail.add(root_id(call))
        return answer

    def _answer(self, call, serve):
        key = call.headers["Idempotency-Key"]
        if key in self._busy:
            self.dealt["409"] += 1
            return problem(409, "still at work on this key")
        if answer := self._next.pop(key, None):
            return answer if answer.status == 409 else self.for_good(call, answer)
        if not (trouble := self._draw(call)):
            return serve(call)
        self.dealt[trouble] += 1
        match trouble:
            case "503":
                return problem(503)
            case "403":
                return self.refuse(call, 403)
            case "a mistyped URL":
                return self.for_good(call, _page(404))
            case "busy past the timeout":
                self._busy.add(key)
                time.sleep(_PAST_THE_TIMEOUT)
                answer = serve(call)
                self._busy.discard(key)
                return answer
        answer = serve(call)
        match trouble:
            case "work, then timeout":
                time.sleep(_PAST_THE_TIMEOUT)
                return answer
            case "work, then garbage" if isinstance(answer, dict):
                return self.for_good(call, _page(200))
            case "work, then 302":
                return self.for_good(call, _page(302, Location="/receipt"))
            case "work, then a router's 503, then 409":
                self._next[key] = problem(409, "still at work on this key")
                return _page(503)
            case "work, then 502, then a plain 422":
                self._next[key] = Reply(422, {"name": "ORDER_ALREADY_CAPTURED"})
            case "work, then 502, then 403":
                self._next[key] = _page(403)
        return problem(502)

    def _draw(self, call):
        """By what is asked and how often, so that the order in which calls arrive changes nothing."""
        asked = (call.path, call.body)
        self._calls[asked] += 1
        weights = [self._times * rates[_is_undo(call)] for rates in _RATES.values()]
        dice = random.Random(f"{self._seed}/{asked}/{self._calls[asked]}")
        return dice.choices([*_RATES, None], [*weights, 100 - sum(weights)])[0]


def _page(status, **headers):
    """As from a router, a gateway or a web framework."""
    return Reply(status, f"<html>{status}</html>".encode(), {"Content-Type": "text/html", **headers})


def _is_undo(call):
    return call.path.startswith("/undo/")
