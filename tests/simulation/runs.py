"""Runs world after world, and judges each."""

import re
from collections import Counter

from tests.simulation import jobs, ledgers, limits, promises, results, stock, triggers, waiting
from tests.simulation.traffic import Traffic
from tests.simulation.world import World


def simulate(flows, seed, on_progress=lambda totals: None, only=""):
    """Returns the totals of all that happened. An error tells how to replay its world alone.

    `only` is a pattern for the names of the promises to judge.
    """
    totals = Counter()
    while totals["Flows"] < flows:
        world = World(seed)
        try:
            world.run()
            _judge(world.history, only)
        except Exception as error:
            error.add_note(f"Replay it with: python -m tests.simulation --flows 1 --seed {seed} --trace")
            error.history = world.history
            raise
        totals.update(world.totals, seeds=1)
        on_progress(totals)
        seed += 1
    return totals


def simulate_traffic(flows, seed, on_progress=lambda totals: None):
    """The same for Connections."""
    totals = Counter()
    while totals["Flows"] < flows:
        traffic = Traffic(seed)
        traffic.run()
        for promise in limits.PROMISES:
            if breach := next(promise(traffic.log), None):
                replay = f"python -m tests.simulation --connections --flows 1 --seed {seed}"
                raise AssertionError(f"{promise.__name__}: {breach}. Replay it with: {replay}")
        totals.update(traffic.totals, seeds=1)
        on_progress(totals)
        seed += 1
    return totals


def _judge(history, only):
    for promise in (
        ledgers.PROMISES
        + promises.PROMISES
        + results.PROMISES
        + waiting.PROMISES
        + stock.PROMISES
        + jobs.PROMISES
        + triggers.PROMISES
    ):
        if re.search(only, promise.__name__) and (breach := next(promise(history), None)):
            raise AssertionError(f"{promise.__name__}: {breach}")
