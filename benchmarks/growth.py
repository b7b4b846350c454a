"""Ten times the work in one Flow should cost about ten times as much."""

import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import psutil

from benchmarks.contenders import Contender
from benchmarks.load import Load
from benchmarks.workload import spread, step
from tests.support import Stack

_POLL_SECONDS = 0.01
_LONG_SECONDS = 3
_FAN_OUT = 10_000
_WIDE = {"parallelism": 32}

Shape = Callable[[str, int], list[dict]]
"""The Steps of a Flow of some size, its goal last. The Flow is given `parts`, a list of that size."""


def items(url: str, size: int) -> list[dict]:
    fan = step("each", f"{url}/each", [], ["part"], work_config=_WIDE)
    fan["attributes"]["parts"] = {"role": "required", "required": {"for_each": True}}
    return [fan]


def chain(url: str, size: int) -> list[dict]:
    links = [step(f"link{n}", f"{url}/link", [f"part{n - 1}"] if n else [], []) for n in range(size)]
    for n, link in enumerate(links):
        link["attributes"][f"part{n}"] = {"role": "output", "output": {"mapping": {"name": "part"}}}
    return links


def children(url: str, size: int) -> list[dict]:
    each = {"role": "required", "required": {"for_each": True, "mapping": {"name": "order"}}}
    parent = {"id": "parent", "type": "flow", "flow": {"goals": ["child"]}, "attributes": {"parts": each}}
    return [step("child", f"{url}/child", ["order"], []), parent | {"work_config": _WIDE}]


def passes(url: str, size: int) -> list[dict]:
    repeat = {"until": {"language": "argyll", "script": f"pass == {size}"}, "max": size}
    loop = {"id": "loop", "type": "flow", "flow": {"goals": ["child"], "repeat": repeat}}
    return [step("child", f"{url}/child", [], []), loop]


def detached(url: str, size: int) -> list[dict]:
    """Each has an id that must be looked up, and a tag."""
    child, parent = children(url, size)
    parent["attributes"]["run"] = {"role": "meta", "meta": {"key": "flow_id"}}
    parent["flow"]["detach"] = {"id": "{run}-{order}", "tags": ["{run}"]}
    return [child, parent]


def rolled_back(shape: Shape, url: str, size: int) -> list[dict]:
    steps = shape(url, size)
    for each in steps:
        each["handling"], each["http"]["compensate"] = "compensated", {"endpoint": f"{url}/undo"}
    last = [name for name, attribute in steps[-1]["attributes"].items() if attribute["role"] == "output"]
    return [*steps, step("refused", f"{url}/refuse", last, [])]


CASES: dict[str, tuple[Shape, int, int]] = {  # with the smaller size, and the calls for each unit of size
    "Work Items": (items, 1000, 1),
    "Work Items, rolled back": (partial(rolled_back, items), 1000, 2),
    "Steps in a chain": (chain, 100, 1),
    "Steps in a chain, rolled back": (partial(rolled_back, chain), 100, 2),
    "Children": (children, 50, 1),
    "Passes of a loop": (passes, 100, 1),
    "Detached Flows": (detached, 1000, 1),
}


def _run(stack: Stack, goal: str, size: int) -> tuple[float, float]:
    """Seconds from the start until no Flow is active, and the most memory that web and worker held, in MB."""
    processes = [psutil.Process(pid) for kind in ("web", "worker") for pid in stack.pids(kind)]
    began, peak = time.monotonic(), 0
    stack.api.start(goal, parts=list(range(size)))
    while stack.api.post("/engine/flows/query", {"statuses": ["active"], "limit": 1}).json()["flows"]:
        peak = max(peak, sum(process.memory_info().rss for process in processes))
        time.sleep(max(_POLL_SECONDS, (time.monotonic() - began) / 50))
    return time.monotonic() - began, peak / 2**20


def measure(load: Load, name: str, size: int, rounds: int) -> tuple[float, float]:
    shape, _, calls = CASES[name]
    with Stack() as stack:
        steps = shape(load.url, size)
        stack.api.register(*steps)
        before = load.calls
        runs = [load.serve_while(partial(_run, stack, steps[-1]["id"], size)) for _ in range(rounds)]
        assert load.calls - before >= rounds * size * calls
    return statistics.median(seconds for seconds, _ in runs), max(memory for _, memory in runs)


def fan_out(load: Load, engines: dict[str, Contender], rounds: int) -> None:
    """One Flow of many quick Work Items, on this Argyll and on earlier ones in turn."""

    def rate(stack: Stack, size: int) -> float:
        before = load.calls
        seconds, _ = load.serve_while(partial(_run, stack, "each", size))
        assert load.calls - before == size
        return size / seconds

    with ExitStack() as running:
        stacks = [running.enter_context(each(load.url)).stack for each in engines.values()]
        for stack in stacks:
            stack.api.register(*items(load.url, _FAN_OUT))
            rate(stack, _FAN_OUT // 10)
        rates = [[rate(stack, _FAN_OUT) for stack in stacks] for _ in range(rounds)]
    print(f"| Engine | Work Items a second, of {_FAN_OUT:,} | This Argyll's rate is, times that |")
    print("| --- | --- | --- |")
    for place, name in enumerate(engines):
        ratio = spread([each[0] / each[place] for each in rates], 2)
        print(f"| {name} | {spread([each[place] for each in rates], 0)} | {ratio} |")


def main(load: Load, rounds: int) -> None:
    print("| In one Flow | Sizes | Seconds | Ratio | Peak MB | Ratio |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, (_, size, _) in CASES.items():
        short, small = measure(load, name, size, rounds)
        # A first run also pays for planning. Only in a very long one is that too little to matter.
        long, large = measure(load, name, 10 * size, 1 if short > _LONG_SECONDS else rounds)
        times = f"{short:.2f}, {long:.2f} | {long / short:.1f}"
        memory = f"{small:.0f}, {large:.0f} | {large / small:.1f}"
        print(f"| {name} | {size}, {10 * size} | {times} | {memory} |")
