"""Runs world after world, and judges each."""

import re
from collections import Counter

from tests.simulation import jobs, ledgers, promises, results, triggers, waiting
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


def _judge(history, only):
    for promise in (
        ledgers.PROMISES
        + promises.PROMISES
        + results.PROMISES
        + waiting.PROMISES
        + jobs.PROMISES
        + triggers.PROMISES
    ):
        if re.search(only, promise.__name__) and (breach := next(promise(history), None)):
            raise AssertionError(f"{promise.__name__}: {breach}")
