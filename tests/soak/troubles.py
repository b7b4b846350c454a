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
}


class Troubles:
    """Steps retry without end, so only a 403, garbage or a refusal can make one fail."""

    def __init__(self, seed, times=1):
        self.dealt = Counter()
        self.may_fail = set()  # root Flows to which an invocation's failure for good was answered
        self.undo_refused = set()  # tokens
        self._seed = seed
        self._times = times
        self._calls = Counter()
        self._busy = set()  # of idempotency keys, like the next
        self._to_refuse = set()

    @property
    def at_work(self):
        return bool(self._busy)

    def around(self, serve):
        return lambda call: self._answer(call, serve)

    def refuse(self, call, status):
        if _is_undo(call):
            self.undo_refused.add(call.token)
        else:
            self.may_fail.add(root_id(call))
        return problem(status, "refused")

    def _answer(self, call, serve):
        key = call.headers["Idempotency-Key"]
        if key in self._busy:
            self.dealt["409"] += 1
            return problem(409, "still at work on this key")
        if key in self._to_refuse:
            self._to_refuse.discard(key)
            return self.refuse(call, 403)
        if not (trouble := self._draw(call)):
            return serve(call)
        self.dealt[trouble] += 1
        match trouble:
            case "503":
                return problem(503)
            case "403":
                return self.refuse(call, 403)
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
                if not _is_undo(call):
                    self.may_fail.add(root_id(call))
                return Reply(body=b"<html>OK</html>")
            case "work, then 502, then 403":
                self._to_refuse.add(key)
        return problem(502)

    def _draw(self, call):
        """By what is asked and how often, so that the order in which calls arrive changes nothing."""
        asked = (call.path, call.body)
        self._calls[asked] += 1
        weights = [self._times * rates[_is_undo(call)] for rates in _RATES.values()]
        dice = random.Random(f"{self._seed}/{asked}/{self._calls[asked]}")
        return dice.choices([*_RATES, None], [*weights, 100 - sum(weights)])[0]


def _is_undo(call):
    return call.path.startswith("/undo/")
