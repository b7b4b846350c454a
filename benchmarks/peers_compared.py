"""Argyll beside its peers and its earlier commits, taking turns so that a noisy machine treats them alike."""

import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks import chart, workload
from benchmarks.contenders import Contender
from benchmarks.load import Load
from benchmarks.workload import spread

_WARM_UP_SECONDS = 3
_ALONE_SECONDS = 2


class Round(NamedTuple):
    rate: float
    cpu_ms: float
    median_ms: float
    p99_ms: float


def measure(load: Load, contender: Contender, seconds: float) -> Round:
    with contender(load.url) as target:
        workload.run(load, target, _WARM_UP_SECONDS)
        pace = workload.pace(load, target, seconds)
        alone = statistics.quantiles(
            workload.run(load, target, _ALONE_SECONDS, in_flight=1), n=100, method="inclusive"
        )
    return Round(*pace, alone[49] * 1000, alone[98] * 1000)


def main(
    load: Load, contenders: dict[str, Contender], rounds: int, seconds: float, chart_path: Path | None
) -> None:
    found: dict[str, list[Round]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, results in found.items():
            results.append(measure(load, contenders[name], seconds))
            print(name, *(f"{figure:.1f}" for figure in results[-1]), file=sys.stderr)

    print("| Engine | Flows a second | CPU ms a Flow | Alone, median ms | Alone, p99 ms |")
    print("| --- | --- | --- | --- | --- |")
    for name, results in found.items():
        print(f"| {name} | {' | '.join(spread(list(column)) for column in zip(*results, strict=True))} |")
    ours, *others = found
    for name in others:
        pairs = list(zip(found[ours], found[name], strict=True))
        rate = spread([our.rate / their.rate for our, their in pairs], 2)
        alone = spread([our.median_ms / their.median_ms for our, their in pairs], 2)
        print(f"Round by round against {name}: {rate} times the rate, and {alone} times the time alone")
    if chart_path:
        rates = {name: statistics.median(each.rate for each in results) for name, results in found.items()}
        chart_path.write_text(chart.bars("Flows a second", rates))
