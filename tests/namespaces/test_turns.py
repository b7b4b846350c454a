"""How namespaces share a worker: its cap on calls, and its reading of hints."""

import subprocess
import sys
from itertools import count

import redis

from argyll.engine.holds import gates
from argyll.engine.holds.gates import Admission, AllCalls
from argyll.model.flows.holds import Place, Work
from tests.docs.pages import ROOT
from tests.support import Stack, until
from tests.support.catalogs import step

_TOKENS = map(str, count())


def begin(gate, steps):
    """Tries a call of each of so many Steps. Returns the places of those that may begin."""
    works = [Work(next(_TOKENS), step(f"s{n}"), None) for n in range(steps)]
    tried = [(work, Place("claim", work.token)) for work in works]
    return [place for work, place in tried if gate.take(gate.hold_for(work), work, place) is None]


def test_the_cap_is_for_all_and_a_freed_place_goes_to_the_namespace_that_has_fewer(monkeypatch):
    monkeypatch.setattr(gates, "_SHORT_SECONDS", 60)  # however slow this machine is
    calls = AllCalls()
    busy, quiet = (Admission(20, 200, None, calls) for _ in range(2))
    places = begin(busy, 50)
    assert len(places) == 20 and begin(quiet, 1) == []

    busy.free(places[:3])
    assert begin(busy, 50) == []
    assert len(begin(quiet, 5)) == 3


def test_the_hints_of_a_flood_go_behind_the_others_and_a_worker_still_reads_them():
    flood = """
from argyll.model.flows.holds import Hold
from workers import broker
broker.time = type("Stopped", (), {"monotonic": lambda: 0})
for namespace in [0] * 20 + [2] + [0] * 30:
    broker.publish([Hold.parse("paused/a")], namespace)
"""
    with Stack(None) as stack, redis.Redis.from_url(stack.redis_url) as client:
        subprocess.run([sys.executable, "-c", flood], env=stack.environ, cwd=ROOT, check=True)

        def lengths():
            return [
                client.llen(name) for name in sorted(client.keys("argyll*")) if client.type(name) == b"list"
            ]

        assert lengths() == [21, 30]
        stack.start("worker", wait=False)
        until(lambda: lengths() == [], 40)
