"""The workload, three HTTP Steps in a row, and how it is measured on any engine."""

import statistics
import time
from typing import Any, NamedTuple

import psutil

from benchmarks.load import Body, Load
from tests.support import Api, Stack

IN_FLIGHT = 32


class Target(NamedTuple):
    stack: Stack
    path: str
    body: Body


class Pace(NamedTuple):
    rate: float  # Flows a second
    cpu_ms: float  # for each Flow, over all of the stack's processes


def step(id: str, url: str, needs: list[str], gives: list[str], **fields: object) -> dict:
    attributes = {name: {"role": "required"} for name in needs} | {name: {"role": "output"} for name in gives}
    return {
        "id": id,
        "type": "service",
        "http": {"invoke": {"endpoint": url}},
        "attributes": attributes,
    } | fields


def wait_step(id: str, needs: list[str], gives: list[str], wait: dict) -> dict:
    return step(id, "", needs, gives) | {"type": "wait", "wait": wait, "http": None}


def signal(order: int) -> dict:
    return {"name": "go", "key": order, "values": {"answer": 1}}


def on_argyll(stack: Stack, url: str, prefix: str = "") -> Target:
    """`prefix` is that of a namespace."""
    (Api(stack.url + prefix) if prefix else stack.api).register(
        step("look-up", f"{url}/first", ["order"], ["customer"]),
        step("quote", f"{url}/second", ["order", "customer"], ["price"]),
        step("charge", f"{url}/last", ["order", "price"], ["receipt"]),
    )
    return starting(stack, "charge")._replace(path=f"{prefix}/engine/flows")


def starting(stack: Stack, goal: str) -> Target:
    return Target(stack, "/engine/flows", lambda order: {"goals": [goal], "inputs": {"order": order}})


def run(load: Load, target: Target, seconds: float, in_flight: int = IN_FLIGHT) -> list[float]:
    return load.run(target.stack.port, target.path, target.body, in_flight, seconds)


def start(load: Load, target: Target, flows: int) -> range:
    return load.start(target.stack.port, target.path, target.body, flows)


def pace(load: Load, target: Target, seconds: float, in_flight: int = IN_FLIGHT) -> Pace:
    cpu, began = target.stack.cpu_seconds(), time.monotonic()
    flows = len(run(load, target, seconds, in_flight))
    return Pace(flows / (time.monotonic() - began), (target.stack.cpu_seconds() - cpu) * 1000 / flows)


def value(stack: Stack, query: str) -> Any:
    with stack.connect() as connection:
        return connection.execute(query).fetchone()[0]


def megabytes(stack: Stack, *kinds: str) -> float:
    return sum(psutil.Process(pid).memory_info().rss for kind in kinds for pid in stack.pids(kind)) / 2**20


def spread(values: list[float], digits: int = 1) -> str:
    """The median, with the least and the most."""
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"
