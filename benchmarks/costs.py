"""What one more Step costs and what doing nothing takes."""

import statistics
import time
from itertools import pairwise

from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import step
from tests.support import Stack

_MORE_STEPS = 10
_IDLE_SECONDS = 10


def _lengthened(stack: Stack, url: str, kind: str, length: int) -> workload.Target:
    """A chain of Steps of one kind, and then the call that tells that the Flow is done."""
    names = ["order", *(f"{kind}{n}" for n in range(length))]
    steps = [step(f"{kind}-last", f"{url}/last", ["order", names[-1]], [])]
    for given, made in pairwise(names):
        steps.append(link := step(made, f"{url}/link", [given], []))
        link["attributes"][made] = {"role": "output", "output": {"mapping": {"name": "part"}}}
        if kind == "lua":
            del link["http"]
            link |= {
                "type": "script",
                "script": {"language": "lua", "script": f"return {{part = {given} + 1}}"},
            }
    stack.api.register(*steps)
    return workload.starting(stack, f"{kind}-last")


def one_more_step(load: Load, rounds: int, seconds: float) -> None:
    with Stack() as stack:
        targets = [
            _lengthened(stack, load.url, kind, length)
            for kind, length in (("none", 0), ("http", _MORE_STEPS), ("lua", _MORE_STEPS))
        ]
        for target in targets:
            workload.run(load, target, 1)
        costs = [[workload.pace(load, each, seconds / 2).cpu_ms for each in targets] for _ in range(rounds)]
    bare, *longer = map(statistics.median, zip(*costs, strict=True))
    http, lua = ((cost - bare) / _MORE_STEPS for cost in longer)
    print(
        f"One more Step costs {http:.2f} ms of CPU over HTTP, and {lua:.2f} in Lua: {lua / http:.2f} of that"
    )


def idle() -> None:
    with Stack(HEALTH_INTERVAL=None) as stack:
        time.sleep(3)
        before = stack.cpu_seconds()
        time.sleep(_IDLE_SECONDS)
        print(
            f"Idle, with Postgres and Redis: {(stack.cpu_seconds() - before) / _IDLE_SECONDS:.1%} of a core"
        )


def main(load: Load, rounds: int, seconds: float) -> None:
    one_more_step(load, rounds, seconds)
    idle()
