"""A Connection's rate under a backlog, with three workers, and what that backlog costs other Steps."""

import time
from bisect import bisect_left
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import spread, step
from tests.support import Service, Stack, until

_LIMIT = 25
_ITEMS_IN_A_FLOW = 25  # few enough for all of them to stand in the Connection's line


def _three_workers(stack: Stack) -> None:
    for name in ("second", "third"):
        stack.start("worker", name)
    until(lambda: len(stack.api.read("/engine/cluster")["nodes"]) == 3, 60)


def _fill_the_line(stack: Stack, load: Load, url: str, items: int) -> None:
    limited = step("limited", "/limited", [], [], work_config={"parallelism": _ITEMS_IN_A_FLOW})
    limited["http"]["connection"] = "api"
    limited["attributes"]["n"] = {"role": "required", "required": {"for_each": True}}
    rate = {"limit": _LIMIT, "per": 1000}
    stack.api.register(limited, connections=[{"id": "api", "base_url": url, "rate": rate}])
    body = {"goals": ["limited"], "inputs": {"n": list(range(_ITEMS_IN_A_FLOW))}}
    spare = 60  # Flows, which the rate takes from the line in a minute
    load.start(stack.port, "/engine/flows", lambda _: body, items // _ITEMS_IN_A_FLOW + spare)
    until(lambda: _waiting(stack) >= items, 60)


def _waiting(stack: Stack) -> int:
    return stack.api.read("/engine/connections/api")["waiting"]


def _measure(since: float) -> str:
    times = sorted(call.time for call in _service().calls() if call.time >= since)
    # Calls come in bursts, so this counts whole limits, from the beginning of one to that of another.
    limits = (len(times) - 1) // _LIMIT
    used = limits / (times[limits * _LIMIT] - times[0])
    most = max(bisect_left(times, at + 1) - place for place, at in enumerate(times))
    return f"used to {used:.0%}, and at most {most} calls arrived in any second"


@cache
def _service() -> Service:
    service = Service().__enter__()  # it ends with its process
    service.route("/limited")
    return service


def _service_url() -> str:
    return _service().url


def main(load: Load, rounds: int, seconds: float, items: int = 10_000) -> None:
    """The limited service has a process of its own, so that the load never delays its clock."""
    with ProcessPoolExecutor(1, get_context("spawn")) as service, Stack() as plain_stack, Stack() as stack:
        for each in (plain_stack, stack):
            _three_workers(each)
        targets = [workload.on_argyll(each, load.url) for each in (plain_stack, stack)]
        _fill_the_line(stack, load, service.submit(_service_url).result(), items)
        began = time.monotonic()
        time.sleep(2 * seconds)
        print(f"A rate of {_LIMIT} a second is {service.submit(_measure, began).result()}")

        began = time.monotonic()
        for target in targets:
            workload.run(load, target, 1)
        rates = [[workload.pace(load, each, seconds / 2).rate for each in targets] for _ in range(2 * rounds)]
        print(f"With every core busy, it is {service.submit(_measure, began).result()}")
        shares = spread([rate / plain for plain, rate in rates], 2)
        print(f"While {_waiting(stack):,} items or more wait for it, other Steps have {shares} of their rate")
