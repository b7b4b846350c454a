"""A Connection's rate under a backlog, with three workers, and what that backlog costs other Steps."""

import time
from bisect import bisect_left

from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import spread, step
from tests.support import Stack, until

_LIMIT = 25
_ITEMS_IN_A_FLOW = 25  # few enough for all of them to stand in the Connection's line


def _three_workers(stack: Stack) -> None:
    for name in ("second", "third"):
        stack.start("worker", name)
    until(lambda: len(stack.api.read("/engine/cluster")["nodes"]) == 3, 60)


def _fill_the_line(stack: Stack, load: Load, items: int) -> None:
    limited = step("limited", "/timed", [], [], work_config={"parallelism": _ITEMS_IN_A_FLOW})
    limited["http"]["connection"] = "api"
    limited["attributes"]["n"] = {"role": "required", "required": {"for_each": True}}
    rate = {"limit": _LIMIT, "per": 1000}
    stack.api.register(limited, connections=[{"id": "api", "base_url": load.url, "rate": rate}])
    body = {"goals": ["limited"], "inputs": {"n": list(range(_ITEMS_IN_A_FLOW))}}
    spare = 60  # Flows, which the rate takes from the line in a minute
    load.start(stack.port, "/engine/flows", lambda _: body, items // _ITEMS_IN_A_FLOW + spare)
    load.serve_while(lambda: until(lambda: _waiting(stack) >= items, 60))


def _waiting(stack: Stack) -> int:
    return stack.api.read("/engine/connections/api")["waiting"]


def _used(arrivals: list[float], since: float) -> float:
    """Calls come in bursts, so this counts whole limits, from the beginning of one to that of another."""
    times = arrivals[bisect_left(arrivals, since) :]
    limits = (len(times) - 1) // _LIMIT
    return limits / (times[limits * _LIMIT] - times[0])


def main(load: Load, rounds: int, seconds: float, items: int = 10_000) -> None:
    with Stack() as plain_stack, Stack() as stack:
        for each in (plain_stack, stack):
            _three_workers(each)
        targets = [workload.on_argyll(each, load.url) for each in (plain_stack, stack)]
        _fill_the_line(stack, load, items)
        began = time.monotonic()
        load.serve_while(lambda: time.sleep(2 * seconds))
        alone, began = _used(load.arrivals, began), time.monotonic()
        for target in targets:
            workload.run(load, target, 1)
        rates = [[workload.pace(load, each, seconds / 2).rate for each in targets] for _ in range(2 * rounds)]
        busy, waiting = _used(load.arrivals, began), load.serve_while(lambda: _waiting(stack))
    most = max(bisect_left(load.arrivals, at + 1) - place for place, at in enumerate(load.arrivals))
    print(f"A rate of {_LIMIT} a second is used to {alone:.0%}, and to {busy:.0%} beside other work")
    print(f"The most calls that arrived in any second: {most}")
    shares = spread([rate / plain for plain, rate in rates], 2)
    print(f"While at least {waiting:,} items wait for it, other Steps have {shares} of their rate")
