"""Two worlds of one seed, in one of which every Attribute is sensitive, must take the same course."""

import pytest
from msgspec.structs import replace

from argyll.model.definitions.sensitive import MASK
from argyll.model.definitions.steps import Handling, Role
from tests.simulation.checker.history import Entry
from tests.simulation.world import World
from tests.support.catalogs import catalog_of


def run(seed, sensitive):
    """Neither world has what the catalog refuses for a sensitive name."""

    def adapted(step):
        kept = [each for each in step.attributes if each.role not in (Role.CONST, Role.FEED)]
        handling = Handling.STANDARD if step.handling is Handling.MEMOIZED else step.handling
        attributes = tuple(replace(each, sensitive=sensitive) for each in kept)
        return replace(step, attributes=attributes, handling=handling)

    world = World(seed)
    world.catalog = catalog_of(*map(adapted, world.catalog.steps.values()), *world.catalog.triggers.values())
    # Masking reads more records, and so finds sooner that a kept Flow is stale. The dice would then differ.
    world.workers_keep_flows = False
    world.run()
    return [Entry(tick, *each) for tick, each in enumerate(world.observer.entries)]


def course(entries):
    """Calls with all that they carry, and which event came when."""
    return [
        (each.flow, each.type, each.data if each.type == "call" else each.data.get("token"))
        for each in entries
    ]


@pytest.mark.parametrize("seed", [*range(1, 20), *range(21, 27)])  # every twentieth world only keeps stock
def test_services_get_the_same_calls_and_events_show_no_value(seed):
    plain, private = run(seed, sensitive=False), run(seed, sensitive=True)
    assert course(private) == course(plain)
    for entry in private:
        for field in ("inputs", "outputs", "result"):
            assert all(value == MASK for value in entry.data.get(field, {}).values()), entry
