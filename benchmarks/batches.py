"""A batch should leave other Flows their pace, and be quick to preview and to start at its largest."""

import math
import statistics
import time

from benchmarks import workload
from benchmarks.load import Load
from benchmarks.mending import FLOWS, multiply, start_models
from benchmarks.workload import megabytes, spread, step, value
from tests.support import Service, Stack, until
from tests.support.definitions import script


def _at_its_largest() -> None:
    def timed(what: str, method: str, path: str, body: dict | None = None) -> dict:
        memory, cpu, began = megabytes(stack, "web"), stack.cpu_seconds("web", "postgres"), time.monotonic()
        response = stack.api.request(method, path, body)
        seconds, growth = time.monotonic() - began, megabytes(stack, "web") - memory
        cpu = stack.cpu_seconds("web", "postgres") - cpu
        assert response.json()["matched"] == FLOWS, response.text[:300]
        print(f"{what}: {seconds:.2f} s, with {cpu:.2f} s of CPU. Web grew by {growth:.0f} MB")
        return response.json()

    with Stack() as stack, Service() as service:
        multiply(stack, start_models(stack, service))
        stack.api.register(service.step("ship", needs=["approved"], timeout=9000))
        request = {"id": "all", "action": "replan", "filter": {"goals": ["ship"]}, "rate": 1000}
        preview = timed(
            f"A preview of {FLOWS:,} replans", "POST", "/engine/batches", request | {"dry_run": True}
        )
        assert [each["answer"]["changed"] for each in preview["groups"]] == [["ship"]]
        timed("Starting that batch", "POST", "/engine/batches", request)
        first, began = until(lambda: stack.api.read("/engine/batches/all")["done"]), time.monotonic()
        time.sleep(3)
        last = timed("Reading it", "GET", "/engine/batches/all")["done"]
        print(f"With no limit, it replans {(last - first) / (time.monotonic() - began):.0f} Flows a second")


def _beside_the_workload(load: Load, rounds: int, seconds: float) -> None:
    """Each retry makes a call. Each half of a pair goes first in turn, since the tables grow meanwhile."""

    def warmed_up() -> workload.Pace:
        workload.run(load, target, 0.5)
        return workload.pace(load, target, seconds / 2)

    def beside_a_batch() -> workload.Pace:
        started = api.post("/engine/batches", {"action": "retry", "filter": {"goals": ["mend"]}})
        path = f"/engine/batches/{started.json()['batch_id']}"
        first, began = until(lambda: api.read(path)["done"]), time.monotonic()
        pace, batch = warmed_up(), api.read(path)
        assert batch["status"] == "running"
        rates.append((batch["done"] - first) / (time.monotonic() - began))
        api.post(f"{path}/stop")
        return pace

    pairs, shares, costs, rates = 6 * rounds, [], [], []
    with Stack() as stack:
        api, target = stack.api, workload.on_argyll(stack, load.url)
        api.register(script("mend", "1 / 0"))
        workload.start(load, workload.starting(stack, "mend"), int(10 * pairs * (seconds / 2 + 3)))
        until(lambda: not value(stack, "SELECT count(*) FROM flow_state WHERE status = 'active'"), 120)
        api.register(step("mend", f"{load.url}/first", ["order"], []))
        workload.run(load, target, 1)
        for pair in range(pairs):
            if pair % 2:
                beside, without = beside_a_batch(), warmed_up()
            else:
                without, beside = warmed_up(), beside_a_batch()
            shares.append(beside.rate / without.rate)
            costs.append(beside.cpu_ms / without.cpu_ms)
    print(f"Share of the plain rate while a batch retries Flows at its default rate: {_mean(shares)}")
    print(f"CPU for each of those Flows, with the batch's, as a share: {_mean(costs)}")
    print(f"The batch's own rate meanwhile: {spread(rates)} Flows a second")


def _mean(shares: list[float]) -> str:
    """The geometric one, give or take two standard errors. Four times the rounds halve that."""
    mean = statistics.geometric_mean(shares)
    error = 2 * mean * statistics.stdev(map(math.log, shares)) / math.sqrt(len(shares))
    return f"{mean:.3f} ± {error:.3f}, over {len(shares)} pairs"


def main(load: Load, rounds: int, seconds: float) -> None:
    _at_its_largest()
    _beside_the_workload(load, rounds, seconds)
