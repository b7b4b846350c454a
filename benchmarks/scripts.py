"""The CPU cost of evaluating scripts. Run it with `python -m benchmarks.scripts`."""

import resource
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

from argyll.model.definitions.scripts import Script, Site, Use
from argyll.model.limits import Limits
from argyll.model.values.json import JsonObject
from argyll.scripts import Scripts

ROUNDS = 9
CALLS = 5000
TARGET_RATIO = 20


class Case(NamedTuple):
    name: str
    use: Use
    values: JsonObject
    python: str
    texts: dict[str, str]


CASES = [
    Case(
        "fold of integers",
        Use.FOLD,
        {"feed": 125_000, "amount": 4999, "refund": 250},
        "feed + amount - refund",
        {"argyll": "feed + (amount ?? 0) - (refund ?? 0)", "ale": "(- (+ feed amount) refund)"},
    ),
    Case(
        "fold of decimals",
        Use.FOLD,
        {"feed": 1250.5, "amount": 49.25, "refund": 2.5},
        "feed + amount - refund",
        {"argyll": "feed + (amount ?? 0) - (refund ?? 0)", "ale": "(- (+ feed amount) refund)"},
    ),
    Case(
        "predicate",
        Use.PREDICATE,
        {"total": 52_000, "order": {"amount": 4999, "status": "approved"}},
        'total + order["amount"] < 100000 and order["status"] == "approved"',
        {
            "argyll": 'total + order.amount < 100000 && order.status == "approved"',
            "ale": '(and (< (+ total (:amount order)) 100000) (eq (:status order) "approved"))',
        },
    ),
]


def cpu_seconds(call: Callable[[], object]) -> float:
    began = time.process_time()
    for _ in range(CALLS):
        call()
    return (time.process_time() - began) / CALLS


def against_python(scripts: Scripts, case: Case, language: str) -> tuple[float, float]:
    """Seconds for one evaluation, and its ratio to `eval` of compiled Python over the same values."""
    site = Site(Script(language, case.texts[language]), case.use, tuple(case.values))
    code, values = compile(case.python, "<python>", "eval"), case.values
    no_globals: JsonObject = {}
    assert scripts.evaluate(site, values) == eval(code, no_globals, values)
    rounds = [
        (
            cpu_seconds(lambda: scripts.evaluate(site, values)),
            cpu_seconds(lambda: eval(code, no_globals, values)),
        )
        for _ in range(ROUNDS)
    ]
    return statistics.median(ours for ours, _ in rounds), statistics.median(a / b for a, b in rounds)


def cpu_with_children() -> float:
    """A child's time is counted only once it has ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def lua_seconds(scripts: Scripts) -> float:
    """One evaluation over both processes, with its share of starting the Lua process."""
    values = {"order": {"id": "A-1001", "price": 4999, "count": 3}, "name": "Ada"}
    text = 'return {total = order.price * order.count, label = name .. ": " .. order.id}'
    site = Site(Script("lua", text), Use.STEP, tuple(values))
    assert scripts.evaluate(site, values) == {"total": 14997, "label": "Ada: A-1001"}
    scripts.close()
    began = cpu_with_children()
    for _ in range(CALLS):
        scripts.evaluate(site, values)
    scripts.close()
    return (cpu_with_children() - began) / CALLS


def main() -> None:
    scripts = Scripts(Limits())
    for case in CASES:
        for language in case.texts:
            seconds, ratio = against_python(scripts, case, language)
            verdict = "" if ratio <= TARGET_RATIO else f", over the target of {TARGET_RATIO}"
            print(f"{language:7}{case.name:18}{seconds * 1e6:7.1f} µs, {ratio:.1f} times Python{verdict}")
    print(f"{'lua':7}{'Step':18}{lua_seconds(scripts) * 1e6:7.1f} µs over both processes")


if __name__ == "__main__":
    main()
