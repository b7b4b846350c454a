"""Argyll beside DBOS and Temporal, taking turns so that a noisy machine treats them alike."""

import statistics
from pathlib import Path
from typing import NamedTuple

from benchmarks import chart, workload
from benchmarks.contenders import CONTENDERS
from benchmarks.load import Load
from benchmarks.workload import spread

_WARM_UP_SECONDS = 3
_ALONE_SECONDS = 2


class Round(NamedTuple):
    rate: float
    cpu_ms: float
    median_ms: float
    p99_ms: float


def measure(load: Load, name: str, seconds: float) -> Round:
    with CONTENDERS[name](load.url) as target:
        workload.run(load, target, _WARM_UP_SECONDS)
        pace = workload.pace(load, target, seconds)
        alone = statistics.quantiles(
            workload.run(load, target, _ALONE_SECONDS, in_flight=1), n=100, method="inclusive"
        )
    return Round(*pace, alone[49] * 1000, alone[98] * 1000)


def main(load: Load, rounds: int, seconds: float, chart_path: Path | None) -> None:
    found: dict[str, list[Round]] = {name: [] for name in CONTENDERS}
    for _ in range(rounds):
        for name, results in found.items():
            results.append(measure(load, name, seconds))

    print("| Engine | Flows a second | CPU ms a Flow | Alone, median ms | Alone, p99 ms |")
    print("| --- | --- | --- | --- | --- |")
    for name, results in found.items():
        print(f"| {name} | {' | '.join(spread(list(column)) for column in zip(*results, strict=True))} |")
    rates = {name: statistics.median(each.rate for each in results) for name, results in found.items()}
    ours, *peers = rates
    for name in peers:
        print(f"{ours} runs {rates[ours] / rates[name]:.2f} times as many Flows a second as {name}")
    if chart_path:
        chart_path.write_text(chart.bars("Flows a second", rates))
