"""What the services have really done, whatever they answered. The engine never sees it."""

import json
import math
import threading
import time
from collections import defaultdict
from dataclasses import dataclass


@dataclass
class Work:
    step: str
    inputs: str  # as JSON
    done_at: float
    flow_id: str | None  # whose call did it
    undone_at: float = math.inf
    undone_by_hand: bool = False
    repeats: int = 0  # how often it, or its undo, took effect again because the key was forgotten

    @property
    def stands(self):
        return self.undone_at == math.inf


class Ledger:
    """An invocation's idempotency key is its token. A token that was undone is refused from then on."""

    def __init__(self):
        self.work = defaultdict(dict)  # by order number, then by token
        self.accepted = {}  # by token: the Flow in which a person has said that its work stands
        self._undone = set()
        self._lock = threading.Lock()

    def do(self, n, token, step, inputs, flow_id=None):
        """Returns whether the work stands."""
        with self._lock:
            if token in self._undone:
                return False
            self.work[n].setdefault(token, Work(step, text(inputs), time.monotonic(), flow_id))
            return True

    def undo(self, n, token, flow_id=None):
        """Returns False if a person has told the service to keep the work from that Flow's compensations."""
        with self._lock:
            if flow_id and self.accepted.get(token) == flow_id:
                return False
            self._undone.add(token)
            if (work := self.work[n].get(token)) and work.stands:
                work.undone_at, work.undone_by_hand = time.monotonic(), not flow_id
            return True

    def accept(self, n, token, flow_id):
        """Returns whether the work stands. If so it is kept, since a frozen worker may still hold an undo."""
        with self._lock:
            if stands := token in self.work[n] and self.work[n][token].stands:
                self.accepted[token] = flow_id
            return stands

    def standing(self, n):
        with self._lock:
            return {token: work for token, work in self.work[n].items() if work.stands}


def text(value):
    return json.dumps(value, sort_keys=True)
