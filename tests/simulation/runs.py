"""Runs world after world, and judges each."""

import logging
from collections import Counter
from dataclasses import asdict
from itertools import count
from multiprocessing import Pool

from argyll.process import calm_the_collector
from tests.simulation import checker
from tests.simulation.batches import BatchWorld
from tests.simulation.runners import RunnersWorld
from tests.simulation.shapes import ShapeWorld
from tests.simulation.traffic import Traffic
from tests.simulation.world import World

KINDS = {
    "catalogs": (World, lambda world, only: checker.breaches(world.record(), only)),
    "shapes": (ShapeWorld, lambda world, only: checker.breaches_of_shapes(world.record(), only)),
    "runners": (RunnersWorld, lambda world, only: checker.breaches_of_runners(world.record(), only)),
    "batches": (BatchWorld, lambda world, only: checker.breaches_of_batches(world.record(), only)),
    "connections": (Traffic, lambda world, _: checker.breaches_of_limits(asdict(world.log))),
}
ALL = ("catalogs",) * 8 + ("shapes",) * 2 + ("runners",)  # their shares of the seeds

_SEEDS_IN_A_SHARE = 20


def simulate(flows, seed, only="", every=1, kind="catalogs"):
    """Returns the totals of all that happened. An error tells how to replay its world alone.

    `only` is a pattern for the names of the promises to judge. Only one seed in `every` is run.
    """
    totals, seeds = Counter(), count(seed, every)
    while totals["Flows"] < flows:
        totals.update(_run(kind, next(seeds), only), seeds=1)
    return totals


def survey(flows, seed, kinds, processes):
    """The same in several processes, going on past any breach. Yields the totals so far, and the breaches.

    A seed has the same kind of world in every run, and the results come in the order of the seeds.
    """
    totals, firsts = Counter(), count(seed, _SEEDS_IN_A_SHARE)
    with Pool(processes, prepare_process) as pool:
        pending = []
        while totals["Flows"] < flows:
            while len(pending) < 8 * processes:
                pending.append(pool.apply_async(_share, (kinds, next(firsts))))
            more, breaches = pending.pop(0).get()
            totals.update(more)
            yield totals, breaches


def prepare_process():
    logging.disable(logging.WARNING)  # the engine warns of the faults that are made on purpose
    calm_the_collector()


def _share(kinds, first):
    totals, breaches = Counter(), []
    for seed in range(first, first + _SEEDS_IN_A_SHARE):
        kind = kinds[seed // _SEEDS_IN_A_SHARE % len(kinds)]
        try:
            totals.update(_run(kind, seed), **{"seeds": 1, f"seeds of {kind}": 1})
        except Exception as error:
            totals.update(["Flows"])  # or a run in which every world fails would never end
            breaches.append("\n".join([f"{type(error).__name__}: {error}", *error.__notes__]))
    return totals, breaches


def _run(kind, seed, only=""):
    make, judge = KINDS[kind]
    world = None
    try:
        (world := make(seed)).run()
        for name, breach in judge(world, only):
            raise AssertionError(f"{name}: {breach}")
        if not only and (left := world.leftovers()):
            raise AssertionError(f"left in the store: {left[:3]}")
    except Exception as error:
        option = "" if kind == "catalogs" else f" --{kind}"
        error.add_note(f"Replay it with: python -m tests.simulation --flows 1 --seed {seed} --trace{option}")
        error.entries = world.observer.entries if isinstance(world, World) else ()
        raise
    return world.totals
