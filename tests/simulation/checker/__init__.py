"""Judges a simulated world from its record, which is plain JSON.

The record holds what can be seen from outside the engine: the catalog, states, events, signals and Feeds as
the API gives them, the calls that workers set out to make, and the services' ledger. Nothing here imports the
engine, so the checker can neither lean on a private field nor share a mistake with the rules.

A promise is a function that yields the ways in which it broke. When one objects, presume that the engine is
wrong. An exception to a promise needs a sentence of the manual, and must leave the ledger right.
"""

import json
import re

from tests.simulation.checker import (
    batches,
    deadlines,
    jobs,
    ledgers,
    limits,
    mending,
    money,
    promises,
    results,
    runners,
    shapes,
    stock,
    triggers,
    waiting,
)
from tests.simulation.checker.history import History

PROMISES = [
    promise
    for module in (mending, ledgers, money, promises, results, waiting, stock, jobs, triggers, deadlines)
    for promise in module.PROMISES
]


def breaches(record, only=""):
    """Each broken promise's name, with its first breach. `only` is a pattern for the names."""
    return _breaches(PROMISES, History(_plain(record)), only)


def breaches_of_shapes(record, only=""):
    """The same for a world of loops, detached Flows and reminders."""
    return _breaches(shapes.PROMISES, History(_plain(record)), only)


def breaches_of_limits(record):
    """The same for the traffic of a Connection."""
    return _breaches(limits.PROMISES, _plain(record), "")


def breaches_of_runners(record, only=""):
    """The same for a world of runners."""
    return _breaches(runners.PROMISES, _plain(record), only)


def breaches_of_batches(record, only=""):
    """The same for a world of batches."""
    return _breaches(batches.PROMISES, _plain(record), only)


def _breaches(promises, seen, only):
    for promise in promises:
        if re.search(only, promise.__name__) and (breach := next(promise(seen), None)):
            yield promise.__name__, breach


def _plain(record):
    """This raises if one of the engine's objects has found its way in."""
    return json.loads(json.dumps(record))
