"""Runs the benchmarks behind docs/performance.md. Give it a machine that is doing nothing else."""

from functools import partial
from pathlib import Path

import click

from benchmarks import (
    access,
    batches,
    conditions,
    connections,
    costs,
    crowds,
    distance,
    finding,
    functions,
    growth,
    keys,
    mending,
    namespaces,
    outage,
    outbox,
    peers_compared,
    pressure,
    privacy,
    runners,
    sandbox,
    scripts,
    tenants,
    tracing,
    waiting,
)
from benchmarks.contenders import PEERS, argyll, commit_of, earlier_argyll
from benchmarks.load import Load

PARTS = (
    "peers",
    "functions",
    "fan-out",
    "distance",
    "crowds",
    "runners",
    "growth",
    "pressure",
    "conditions",
    "finding",
    "outage",
    "mending",
    "waiting",
    "connections",
    "keys",
    "tenants",
    "namespaces",
    "outbox",
    "batches",
    "tracing",
    "privacy",
    "access",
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
@click.option("--peer", "peers", multiple=True, type=click.Choice([*PEERS, "none"]), help="Only these peers.")
@click.option("--against", metavar="REV", multiple=True, help="An earlier Argyll, for peers and fan-out.")
def main(
    parts: tuple[str, ...],
    rounds: int,
    seconds: float,
    chart: Path | None,
    peers: tuple[str, ...],
    against: tuple[str, ...],
) -> None:
    ours = {"Argyll": argyll}
    for revision in against:
        if not (commit := commit_of(revision)):
            raise click.BadParameter(f"git knows no commit {revision}", param_hint="--against")
        ours[f"Argyll {revision}"] = partial(earlier_argyll, commit)
    theirs = dict(peer for word, peer in PEERS.items() if word in (peers or PEERS))
    load = Load()
    run = {
        "peers": lambda: peers_compared.main(load, ours | theirs, rounds, seconds, chart),
        "functions": lambda: functions.main(load, rounds, seconds),
        "fan-out": lambda: growth.fan_out(load, ours, rounds),
        "distance": lambda: distance.main(load, rounds, seconds),
        "crowds": lambda: crowds.main(load, seconds),
        "runners": lambda: runners.main(load),
        "growth": lambda: growth.main(load, rounds),
        "pressure": lambda: pressure.main(load, rounds, seconds),
        "conditions": lambda: conditions.main(load, rounds, seconds),
        "finding": finding.main,
        "outage": outage.main,
        "mending": mending.main,
        "waiting": lambda: waiting.main(load, rounds, seconds),
        "connections": lambda: connections.main(load, rounds, seconds),
        "keys": lambda: keys.main(load, rounds, seconds),
        "tenants": lambda: tenants.main(load, rounds, seconds),
        "namespaces": lambda: namespaces.main(load, rounds, seconds),
        "outbox": lambda: outbox.main(seconds),
        "batches": lambda: batches.main(load, rounds, seconds),
        "tracing": lambda: tracing.main(load, rounds, seconds),
        "privacy": lambda: privacy.main(load, rounds, seconds),
        "access": lambda: access.main(load, rounds, seconds),
        "costs": lambda: costs.main(load, rounds, seconds),
        "scripts": scripts.main,
        "sandbox": lambda: sandbox.main(rounds),
    }
    for part in parts or PARTS:
        print(f"\n## {part}\n", flush=True)
        run[part]()


main()
