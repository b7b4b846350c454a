"""Python functions under a runner: their rate beside DBOS, and how soon one begins beside an HTTP Step."""

import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from argyll.local.process import LOOPBACK, free_port
from benchmarks import contenders, peers_compared, workload
from benchmarks.load import Load
from benchmarks.workload import Target, spread
from tests.support import Stack, clean_environ, until

_MODULE = "functions_on_argyll"
_PAUSE_SECONDS = 0.04


@contextmanager
def _on_a_runner(url: str) -> Iterator[Target]:
    with Stack(HEALTH_INTERVAL=None) as stack:
        environ = clean_environ(ARGYLL_URL=stack.url, SERVICE_URL=url)
        command = [sys.executable, "-m", "argyll", "work", _MODULE + ":shop"]
        runner = contenders.Program("runner", stack, command, environ)
        runner.wait_until(lambda: stack.api.read("/engine/cluster")["runners"])
        yield workload.starting(stack, "charge")


def _when_idle(load: Load, target: Target, seconds: float) -> list[float]:
    """Each start comes after a pause, in which the last Flow ends."""
    times = []
    for _ in range(round(seconds / _PAUSE_SECONDS)):
        load.serve_while(partial(time.sleep, _PAUSE_SECONDS))
        times += load.send(target.stack.port, target.path, target.body, [0], 1, to_the_end=True)
    return times


def _first_line(load: Load, rounds: int, seconds: float) -> None:
    with _on_a_runner(load.url) as (stack, *_):
        port = free_port()
        options = ["--host", LOOPBACK, "--port", port, "--no-access-log"]
        command = [sys.executable, "-m", "uvicorn", *options, _MODULE + ":app"]
        server = contenders.Program("server", stack, command, clean_environ(SERVICE_URL=load.url))
        until(lambda: "running on" in server.log.read_text())
        endpoint = f"http://{LOOPBACK}:{port}/argyll/steps/served/invoke"
        stack.api.register(workload.step("served", endpoint, ["order"], []))

        def turn(goal: str) -> float:
            return 1000 * statistics.median(_when_idle(load, workload.starting(stack, goal), seconds / 5))

        _, *pairs = [(turn("alone"), turn("served")) for _ in range(2 * rounds + 1)]
    ours, served = map(list, zip(*pairs, strict=True))
    print("\n| From a start to a function's first line | Under a runner, ms | Under uvicorn, ms | Ratio |")
    print("| --- | --- | --- | --- |")
    print(
        f"| On an idle engine | {spread(ours)} | {spread(served)} | {spread([a / b for a, b in pairs], 2)} |"
    )


def main(load: Load, rounds: int, seconds: float) -> None:
    both = {"Argyll": _on_a_runner, "DBOS, async": partial(contenders.dbos_async, module="functions_on_dbos")}
    peers_compared.main(load, both, rounds, seconds, None)
    _first_line(load, rounds, seconds)
