"""The faults of the soak, dealt one after another from a seeded deck."""

import random
import threading
import time
from collections import Counter

import redis

from tests.soak.troubles import TIMEOUT_MS

WORKERS = ("worker", "worker-2")
WEBS = ("web", "web-2")
_PAST_A_DEADLINE = TIMEOUT_MS / 1000 + 3
_DECK = [
    *(("kill", name) for name in (*WORKERS, *WEBS, "beat", "redis", "postgres")),
    *(("freeze", name) for name in (*WORKERS, "redis")),
    ("demote", "redis"),
    ("hang", "services"),
]


class Chaos:
    def __init__(self, stack, seed):
        self.dealt = Counter()
        self.thaws = []  # of workers, by time.monotonic()
        self.services_answer = threading.Event()
        self.services_answer.set()
        self._stack = stack
        self._dice = random.Random(seed)

    def run(self, progress, gap, done):
        """A fault comes every `gap` orders or so of `progress`, so that a slow machine gets no more of them.

        A process that restarts is not waited for, so faults overlap. All is running when this returns.
        """
        due = 0
        while True:
            for fault, name in self._dice.sample(_DECK, len(_DECK)):
                due += self._dice.randint(1, 2 * gap)
                while not done.wait(1) and progress() < due:
                    pass
                if done.is_set():
                    return
                if process := self._stack.processes.get(name):
                    process.check()
                getattr(self, f"_{fault}")(name)
                self.dealt[f"{fault} {process.name if process else name}"] += 1

    def _kill(self, name):
        self._stack.kill(name)
        time.sleep(self._dice.uniform(0, 1.5))
        self._stack.start(name, wait=False)

    def _demote(self, _):
        """As in a failover, Redis becomes a replica for a while. Its master is itself, so it gets nothing."""
        with redis.Redis.from_url(self._stack.redis_url) as client:
            client.execute_command("REPLICAOF", "127.0.0.1", client.get_connection_kwargs()["port"])
            time.sleep(self._dice.uniform(0.5, 3))
            client.execute_command("REPLICAOF", "NO", "ONE")

    def _hang(self, _):
        self.services_answer.clear()
        time.sleep(TIMEOUT_MS / 1000 + 1)
        self.services_answer.set()

    def _freeze(self, name):
        self._stack.freeze(name)
        time.sleep(_PAST_A_DEADLINE)
        if name in WORKERS:
            self.thaws.append(time.monotonic())
        self._stack.thaw(name)
