"""Runs world after world, and judges each."""

from collections import Counter
from itertools import count

from tests.simulation import promises, results
from tests.simulation.world import World


def simulate(flows, first_seed):
    """Returns the totals of all that happened. An error tells how to replay its world alone."""
    totals = Counter()
    for seed in count(first_seed):
        world = World(seed)
        try:
            world.run()
            for promise in promises.PROMISES + results.PROMISES:
                if breach := next(promise(world.history), None):
                    raise AssertionError(f"{promise.__name__}: {breach}")
        except Exception as error:
            error.add_note(f"Replay it with: python -m tests.simulation --flows 1 --seed {seed} --trace")
            error.history = world.history
            raise
        totals.update(world.totals, seeds=1)
        if totals["Flows"] >= flows:
            return totals
