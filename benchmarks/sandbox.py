"""How long a user's test takes: a saga of five Steps in a Sandbox, and its whole rehearsal."""

import time
from collections.abc import Callable

from argyll.sdk import Call, Flow, Service, step
from argyll.testing import Sandbox, rehearse
from benchmarks.workload import spread

_FLOWS_A_ROUND = 20
_ORDER = {"order": 1}

_done: set[str] = set()
_undone: set[str] = set()


def _work(value: int, call: Call) -> int:
    _done.add(call.receipt_token)
    return value + 1


def _undo(call: Call) -> None:
    _undone.add(call.receipt_token)


@step(output="price")
def quote(order: int, call: Call) -> int:
    return _work(order, call)


@step(output="stock")
def reserve(price: int, call: Call) -> int:
    return _work(price, call)


@step(output="paid")
def charge(stock: int, call: Call) -> int:
    return _work(stock, call)


@step(output="box")
def pack(paid: int, call: Call) -> int:
    return _work(paid, call)


@step(output="parcel")
def ship(box: int, call: Call) -> int:
    return _work(box, call)


_STEPS = (quote, reserve, charge, pack, ship)


def _reset() -> None:
    _done.clear()
    _undone.clear()


def _check(flow: Flow) -> bool:
    return len(_done - _undone) == (len(_STEPS) if flow.status == "completed" else 0)


def _milliseconds(action: Callable[[], object], times: int) -> list[float]:
    """Of each time, after one that is not counted."""
    action()
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        action()
        taken.append((time.perf_counter() - began) * 1000)
    return taken


def main(rounds: int) -> None:
    for each in _STEPS:
        each.compensator(when="attempted")(_undo)  # which gives a rehearsal the most faults to try
    shop = Service(*_STEPS)
    sandbox = Sandbox(shop)

    def run(engine: Sandbox) -> None:
        assert engine.run("ship", _ORDER).result == {"parcel": 6}

    def rehearsal() -> int:
        return rehearse(shop, "ship", _ORDER, reset=_reset, check=_check, strict=True).runs

    times = rounds * _FLOWS_A_ROUND
    print(f"A Flow of five Steps: {spread(_milliseconds(lambda: run(sandbox), times))} ms")
    print(f"With a new Sandbox: {spread(_milliseconds(lambda: run(Sandbox(shop)), times))} ms")
    print(f"Its rehearsal, of {rehearsal()} runs: {spread(_milliseconds(rehearsal, rounds), 0)} ms")
