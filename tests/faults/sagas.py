"""Definitions and checks that the fault tests share."""

from collections import Counter

from tests.support import problem
from tests.support.definitions import total

WORKER_THREADS = 20
PATIENCE = 90  # seconds, for what takes a few on an idle machine
LONG = 600_000  # ms: a deadline that no test reaches
RETRYING = {"max_retries": -1, "init_backoff": 50, "max_backoff": 200}


def sum_of(api, name):
    return total(api.unique(name), name)


def register_order(api, service, timeout=LONG, retries=0):
    """reserve -> charge -> ship, which refuses every third `n`. Feeds sum `held` and `charged`."""
    usual = {"timeout": timeout, "work_config": RETRYING | {"max_retries": retries}}
    api.register(
        service.step("reserve", lambda _: {"held": 1}, needs=["n"], gives=["held"], undo={}, **usual),
        service.step("charge", _charge, needs=["n", "held"], gives=["charged"], undo={}, **usual),
        service.step("ship", _ship, needs=["n", "charged"], **usual),
        feeds=[sum_of(api, "held"), sum_of(api, "charged")],
    )


def sums(api):
    return api.feed(api.unique("held")), api.feed(api.unique("charged"))


def paths(service):
    return [call.path for call in service.calls()]


def assert_told_once(api, flow_id):
    events = api.events(flow_id)
    assert [event["sequence"] for event in events] == list(range(len(events)))
    settled = Counter(
        (event["type"], event["data"].get("step_id"))
        for event in events
        if event["type"].startswith(("flow_", "step_")) or event["type"].endswith("_succeeded")
    )
    assert set(settled.values()) == {1}


def held_until(gate, answer=None):
    """A route that answers once the gate is set."""
    return lambda _: gate.wait() and answer


def _charge(call):
    return {"charged": call.json["n"]}


def _ship(call):
    return {} if call.json["n"] % 3 else problem(422, "no such address")
