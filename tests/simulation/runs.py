"""Runs world after world, and judges each."""

from collections import Counter
from dataclasses import asdict

from tests.simulation import checker
from tests.simulation.runners import RunnersWorld
from tests.simulation.shapes import ShapeWorld
from tests.simulation.traffic import Traffic
from tests.simulation.world import World


def simulate(flows, seed, on_progress=lambda totals: None, only="", every=1, shapes=False):
    """Returns the totals of all that happened. An error tells how to replay its world alone.

    `only` is a pattern for the names of the promises to judge. Only one seed in `every` is run. With
    `shapes`, the worlds are those of loops, detached Flows and reminders.
    """
    kind, breaches = (ShapeWorld, checker.breaches_of_shapes) if shapes else (World, checker.breaches)
    totals = Counter()
    while totals["Flows"] < flows:
        world = kind(seed)
        try:
            world.run()
            _judge(world, breaches(world.record(), only), only)
        except Exception as error:
            options = f"--flows 1 --seed {seed} --trace" + " --shapes" * shapes
            error.add_note(f"Replay it with: python -m tests.simulation {options}")
            error.entries = world.observer.entries
            raise
        totals.update(world.totals, seeds=1)
        on_progress(totals)
        seed += every
    return totals


def simulate_traffic(flows, seed, on_progress=lambda totals: None):
    """The same for Connections."""
    totals = Counter()
    while totals["Flows"] < flows:
        traffic = Traffic(seed)
        try:
            traffic.run()
            _judge(traffic, checker.breaches_of_limits(asdict(traffic.log)))
        except Exception as error:
            error.add_note(
                f"Replay it with: python -m tests.simulation --connections --flows 1 --seed {seed}"
            )
            raise
        totals.update(traffic.totals, seeds=1)
        on_progress(totals)
        seed += 1
    return totals


def simulate_runners(flows, seed, on_progress=lambda totals: None, only=""):
    """The same for runners and heartbeats."""
    totals = Counter()
    while totals["Flows"] < flows:
        world = RunnersWorld(seed)
        try:
            world.run()
            _judge(world, checker.breaches_of_runners(world.record(), only), only)
        except Exception as error:
            error.add_note(f"Replay it with: python -m tests.simulation --runners --flows 1 --seed {seed}")
            raise
        totals.update(world.totals, seeds=1)
        on_progress(totals)
        seed += 1
    return totals


def _judge(world, breaches, only=""):
    for name, breach in breaches:
        raise AssertionError(f"{name}: {breach}")
    if not only and (left := world.leftovers()):
        raise AssertionError(f"left in the store: {left[:3]}")
