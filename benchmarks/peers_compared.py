"""Argyll beside its peers and its earlier commits.

A shared machine's speed changes within seconds. So Argyll and one other engine are up at a time, and take
short turns, and each ratio is between two turns that follow each other.
"""

import statistics
from pathlib import Path
from typing import NamedTuple

from benchmarks import chart, workload
from benchmarks.contenders import Contender
from benchmarks.load import Load
from benchmarks.workload import Target, spread

_WARM_UP_SECONDS = 2


class Turn(NamedTuple):
    rate: float
    cpu_ms: float
    alone_ms: float


def _turn(load: Load, target: Target, seconds: float) -> Turn:
    pace = workload.pace(load, target, seconds / 3)
    return Turn(*pace, 1000 * statistics.median(workload.run(load, target, seconds / 8, in_flight=1)))


def _cells(turns: list[Turn]) -> str:
    rates, cpu, alone = map(list, zip(*turns, strict=True))
    return f"{spread(rates, 0)} | {spread(cpu)} | {spread(alone)}"


def main(
    load: Load, contenders: dict[str, Contender], rounds: int, seconds: float, chart_path: Path | None
) -> None:
    ours, *others = contenders
    shares = {ours: 100.0}
    print("| Engine | Flows a second | CPU ms a Flow | Alone, ms | Our rate, times its | Our time alone |")
    print("| --- | --- | --- | --- | --- | --- |")
    with contenders[ours](load.url) as argyll:
        workload.run(load, argyll, _WARM_UP_SECONDS)
        for name in others:
            with contenders[name](load.url) as other:
                workload.run(load, other, _WARM_UP_SECONDS)
                pairs = [[_turn(load, each, seconds) for each in (argyll, other)] for _ in range(2 * rounds)]
            rates = [our.rate / their.rate for our, their in pairs]
            alone = [our.alone_ms / their.alone_ms for our, their in pairs]
            our_cells, their_cells = (_cells(list(turns)) for turns in zip(*pairs, strict=True))
            print(f"| {name} | {their_cells} | {spread(rates, 2)} | {spread(alone, 2)} |")
            print(f"| {ours}, in turns with it | {our_cells} | | |")
            shares[name] = 100 / statistics.median(rates)
        if not others:
            print(f"| {ours} | {_cells([_turn(load, argyll, seconds) for _ in range(2 * rounds)])} | | |")
    if chart_path:
        chart_path.write_text(chart.bars("Flows a second, with Argyll at 100", shares))
