"""A large tenant should not hold up a small one, and many tenants should cost no more than none."""

import time
from collections.abc import Callable

from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import Target, spread, step, value
from tests.support import Stack, until

_LARGE = 5000
_TENANTS = 10_000
_TRIES = 5
_WARM_UP_SECONDS = 2


def _of_tenants(target: Target, tenant_of: Callable[[int], str]) -> Target:
    return target._replace(body=lambda order: target.body(order) | {"tenant": tenant_of(order)})


def behind_a_large_one(load: Load, where: str, **fields: object) -> None:
    """The Step is paused while the large tenant's Flows start, so that all of them are ahead."""
    with Stack() as stack:
        stack.api.register(step("render", f"{load.url}/last", ["order"], [], **fields))
        target = workload.starting(stack, "render")
        stack.api.post("/engine/steps/render/pause")
        workload.start(load, _of_tenants(target, lambda _: "large"), _LARGE)
        stack.api.post("/engine/steps/render/resume")
        if fields:  # or the time would be that of moving them from one queue to the next
            paused = "SELECT count(*) FROM due WHERE starts_with(hold, 'paused')"
            load.serve_while(lambda: until(lambda: not value(stack, paused), 120))
        small, times = _of_tenants(target, lambda _: "small"), []
        for order in range(-_TRIES, 0):
            load.serve_while(lambda: time.sleep(0.2))
            times += load.send(stack.port, small.path, small.body, [order], 1, to_the_end=True)
        left = value(stack, "SELECT count(*) FROM flow_state WHERE status = 'active'")
    took = spread([1000 * each for each in times], 0)
    print(f"Behind {_LARGE} Flows that wait for {where}: {took} ms to its call, with {left} left at the end")


def with_many(load: Load, rounds: int, seconds: float) -> None:
    with Stack() as stack:
        plain = workload.on_argyll(stack, load.url)
        targets = [plain, _of_tenants(plain, lambda order: f"customer-{order % _TENANTS}")]
        for target in targets:
            workload.run(load, target, _WARM_UP_SECONDS)
        rates = [[workload.pace(load, each, seconds / 4).rate for each in targets] for _ in range(4 * rounds)]
    share = spread([rate / usual for usual, rate in rates], 2)
    print(f"With {_TENANTS} tenants, share of the plain rate: {share}")


def main(load: Load, rounds: int, seconds: float) -> None:
    behind_a_large_one(load, "a worker")
    behind_a_large_one(load, "one of 4 slots", work_config={"max_concurrency": 4})
    with_many(load, rounds, seconds)
