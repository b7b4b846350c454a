import pytest

from argyll.core.items import remains, rollback
from argyll.core.kinds import loop, wait
from argyll.core.retry import keeping, passes
from tests.simulation.checker import breaches_of_shapes
from tests.simulation.operators import DAY
from tests.simulation.runs import simulate
from tests.simulation.shapes import ShapeWorld
from tests.simulation.world import World


def test_no_promise_about_loops_detached_flows_or_reminders_is_broken():
    totals = simulate(flows=700, seed=1, kind="shapes")
    rare = ("passes", "detached Flows", "reminders", "loops stopped by doubt", "retried Flows")
    assert all(totals[name] for name in rare), "the run was too tame to show anything"


@pytest.mark.parametrize(
    ("module", "rule", "broken", "promise", "seed"),
    [
        (keeping.Results, "children", lambda *_: {}, "no_pass_runs_twice", 1),
        (passes, "_is_spent", lambda *_: False, "dunning_never_charges", 0),
        (loop, "_in_the_way", lambda *_: None, "no_pass_follows", 1),
        (rollback, "may_undo", lambda t, id: bool(t.flow.step(id).undo), "passes_are_undone", 1),
        (remains, "has_detached", lambda *_: False, "each_detached_flow", 2),
        (wait, "bisect_right", lambda *_: 4, "each_reminder", 3),
    ],
)
def test_a_broken_rule_breaks_its_promise(monkeypatch, unmended, module, rule, broken, promise, seed):
    """Every fourth world has the same goals."""
    monkeypatch.setattr(module, rule, broken)
    with pytest.raises(AssertionError, match=promise):
        simulate(flows=10_000, seed=seed, every=4, only=promise, kind="shapes")


def billed_again_after_retention():
    for seed in range(2, 200, 4):
        world = ShapeWorld(seed)
        request = world._definitions.request()
        world.after(0, world.create, "first", request)
        world.after(30 * DAY, World._expire, world)
        world.after(31 * DAY, world.create, "second", request)
        world.run()
        if world.totals["ids used again"]:
            return world.record()
    pytest.fail("no id was used again")


def test_two_flows_that_had_one_id_in_turn_are_each_judged():
    record = billed_again_after_retention()
    assert not list(breaches_of_shapes(record))

    former = next(id for id in record["states"] if "~" in id)
    for id in (former, former.partition("~")[0]):
        [start] = (each for each in record["entries"] if each[1:3] == (id, "flow_started"))
        forged = record | {"entries": [*record["entries"], start]}
        assert ("each_detached_flow_starts_once", f"{id} was started more than once") in breaches_of_shapes(
            forged
        )
