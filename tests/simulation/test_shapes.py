import pytest

from argyll.core.items import remains, rollback
from argyll.core.kinds import loop, wait
from argyll.core.retry import keeping, passes
from tests.simulation.runs import simulate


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
