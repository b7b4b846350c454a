"""Slow services, a backlog, more processes, and a large value."""

import base64
import os
import statistics
import time

from argyll.process import allow_open_files
from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import spread, step
from tests.support import Stack, until

_SLOW_CALLS = (2000, 10_000)
_BACKLOG = 2000
_HOUR = 3_600_000


def slow_calls(load: Load) -> None:
    """Each call belongs to a Flow of its own, which costs more memory than a fan-out does."""
    most = _SLOW_CALLS[-1]
    allow_open_files(2 * most)
    with Stack(STEP_CONCURRENCY=most, WORKER_THREADS=most * 5 // 4) as stack:  # one Step gets four fifths
        hangs = step("hang", f"{load.url}/hang", ["order"], [])
        hangs["http"]["invoke"]["timeout"] = _HOUR
        stack.api.register(hangs)
        before = load.calls
        for count in _SLOW_CALLS:
            workload.start(load, workload.starting(stack, "hang"), before + count - load.calls)
            load.serve_while(lambda count=count: until(lambda: load.calls - before == count, 60))
            print(f"{count} slow calls under way in one worker: {workload.megabytes(stack, 'worker'):.0f} MB")


def behind_a_backlog(load: Load, rounds: int) -> None:
    """The worker is frozen while the backlog and then the quick Flow start. The clock runs from its thaw."""

    def once() -> float:
        stack.freeze("worker")
        before = load.calls
        workload.start(load, workload.starting(stack, "bulk"), _BACKLOG)
        times = []

        def thaw() -> None:
            times.append(time.monotonic())
            stack.thaw("worker")

        load.after(0.2, thaw)
        workload.run(load, workload.starting(stack, "quick"), 0.01, in_flight=1)
        took = time.monotonic() - times[0]
        load.serve_while(lambda: until(lambda: load.calls - before > _BACKLOG, 120))
        return took

    with Stack() as stack:
        stack.api.register(
            step("bulk", f"{load.url}/bulk", ["order"], []), step("quick", f"{load.url}/last", ["order"], [])
        )
        workload.run(load, workload.starting(stack, "quick"), 0.5)
        waits = [once() for _ in range(rounds)]
    print(f"A quick Flow behind another Step's backlog of {_BACKLOG}: {spread(waits, 2)} s")


def more_processes(load: Load, rounds: int, seconds: float) -> None:
    """The larger engine gets as many Flows in flight for each worker, and then only as many in all."""
    with Stack() as small, Stack(WEB_CONCURRENCY=2) as large:
        for number in range(3):
            large.start("worker", f"worker{number}")
        until(lambda: len(large.api.read("/engine/cluster")["nodes"]) == 4, 60)
        one, four = (workload.on_argyll(stack, load.url) for stack in (small, large))
        turns = [(one, workload.IN_FLIGHT), (four, 4 * workload.IN_FLIGHT), (four, workload.IN_FLIGHT)]
        for target, in_flight in turns[:2]:
            workload.run(load, target, 2, in_flight)
        costs = [
            [workload.pace(load, target, seconds * 0.6, in_flight).cpu_ms for target, in_flight in turns]
            for _ in range(rounds)
        ]
    base, *others = map(statistics.median, zip(*costs, strict=True))
    for (_, in_flight), cost in zip(turns[1:], others, strict=True):
        print(
            f"Four workers and two web processes, {in_flight} in flight: {cost:.1f} ms of CPU a Flow,"
            f" {cost / base:.2f} times the {base:.1f} of one of each"
        )


def large_value(load: Load) -> None:
    def stored() -> int:
        return workload.value(stack, "SELECT pg_database_size(current_database())")

    links = [step(f"pass{n}", f"{load.url}/echo", [], []) for n in range(10)]
    named = {"mapping": {"name": "document"}}
    for n, link in enumerate(links):
        link["attributes"][f"document{n}"] = {"role": "required", "required": named}
        link["attributes"][f"document{n + 1}"] = {"role": "output", "output": named}
    with Stack() as stack:
        stack.api.register(*links)
        before, document = stored(), base64.b64encode(os.urandom(750_000)).decode()
        flow_id = stack.api.start("pass9", document0=document)
        assert load.serve_while(lambda: stack.api.deactivated(flow_id, 90))["result"] == {
            "document10": document
        }
        print(f"1 MB passed through ten Steps stores {(stored() - before) / 1e6:.1f} MB")


def main(load: Load, rounds: int, seconds: float) -> None:
    slow_calls(load)
    behind_a_backlog(load, rounds)
    more_processes(load, rounds, seconds)
    large_value(load)
