"""Runs the benchmarks behind docs/performance.md. Give it a machine that is doing nothing else."""

from pathlib import Path

import click

from benchmarks import (
    conditions,
    connections,
    costs,
    finding,
    growth,
    keys,
    peers_compared,
    pressure,
    privacy,
    sandbox,
    scripts,
    tracing,
    waiting,
)
from benchmarks.load import Load

PARTS = (
    "peers",
    "growth",
    "pressure",
    "conditions",
    "finding",
    "waiting",
    "connections",
    "keys",
    "tracing",
    "privacy",
    "costs",
    "scripts",
    "sandbox",
)


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
@click.option("--seconds", type=click.FloatRange(1), default=5, show_default=True, help="Of each round.")
@click.option(
    "--chart", type=click.Path(dir_okay=False, path_type=Path), help="Where to draw the peers' rates."
)
def main(parts: tuple[str, ...], rounds: int, seconds: float, chart: Path | None) -> None:
    load = Load()
    run = {
        "peers": lambda: peers_compared.main(load, rounds, seconds, chart),
        "growth": lambda: growth.main(load, rounds),
        "pressure": lambda: pressure.main(load, rounds, seconds),
        "conditions": lambda: conditions.main(load, rounds, seconds),
        "finding": finding.main,
        "waiting": lambda: waiting.main(load, rounds, seconds),
        "connections": lambda: connections.main(load, rounds, seconds),
        "keys": lambda: keys.main(load, rounds, seconds),
        "tracing": lambda: tracing.main(load, rounds, seconds),
        "privacy": lambda: privacy.main(load, rounds, seconds),
        "costs": lambda: costs.main(load, rounds, seconds),
        "scripts": scripts.main,
        "sandbox": lambda: sandbox.main(rounds),
    }
    for part in parts or PARTS:
        print(f"\n## {part}\n", flush=True)
        run[part]()


main()
