from tests.simulation.runs import simulate
from tests.simulation.world import World


def test_no_promise_is_broken_under_faults():
    totals = simulate(flows=2000, seed=1)
    rare = ("work_succeeded_late events", "comp_failed events", "Steps carried over", "letters read twice")
    rare += ("Steps carried over in children",)
    assert all(totals[name] for name in rare), "the run was too tame to show anything"


def test_a_seed_replays_the_same_history():
    first, second = World(7), World(7)
    first.run()
    second.run()
    assert first.history.entries == second.history.entries != []
