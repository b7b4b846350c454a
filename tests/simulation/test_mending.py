import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from argyll.core.flows import by_hand
from argyll.core.items import attention, keys, rollback
from argyll.core.kinds.kind import StepKind
from argyll.core.replan import planning, standing
from argyll.core.retry import keeping, refusing
from argyll.engine import recovery
from argyll.engine.replanning import Replanning
from argyll.model.events import EventType
from argyll.model.flows.state import UNSETTLED
from tests.simulation import runs
from tests.simulation.editors import Editors


def _never_only_tries(self, flow_id, inputs, force, dry_run, replan=Replanning.replan):
    return replan(self, flow_id, inputs, force)


def _only_tries(self, flow_id, inputs, force, dry_run, replan=Replanning.replan):
    return replan(self, flow_id, inputs, force, True)


def _tries_with_other_inputs(self, flow_id, inputs, force, dry_run, replan=Replanning.replan):
    return replan(self, flow_id, {"a0": 0} if dry_run else inputs, force, dry_run)


def _takes_todays_handling(begun, old, today, *_):
    return replace(old, handling=today.handling) if today else old


def _fits_any_call(flow, item, said):
    return flow.definition(item).http and item.status in UNSETTLED


def _only_says_so(t):
    t.emit(EventType.UNDO_WAIVED)


@pytest.mark.parametrize(
    ("owner", "rule", "broken", "promise"),
    [
        (standing, "_shape", lambda step: None, "a_replan_repeats_no_work"),
        (planning, "definition", _takes_todays_handling, "a_replan_loses_no_undo"),
        (standing, "_is_bound", lambda *_: False, "a_refund_goes_to_whoever"),
        (keys, "provider_of", lambda step: None, "a_refund_goes_to_whoever"),
        (Replanning, "replan", _never_only_tries, "a_refusal_or_a_dry_run"),
        (Replanning, "replan", _tries_with_other_inputs, "a_replan_does_what_its_dry_run_said"),
        (Replanning, "replan", _only_tries, "a_replan_gives_todays_definition"),
        (by_hand, "_fits", _fits_any_call, "only_work_that_waits"),
        (recovery, "check_may_answer", lambda *_: None, "only_work_that_waits"),
        (StepKind, "end_by_hand", lambda *_: None, "work_that_is_settled"),
        (rollback, "waive", _only_says_so, "no_undo_begins"),
        (attention, "begin", lambda *_: None, "work_in_doubt_is_listed_when"),
    ],
)
def test_a_broken_rule_breaks_its_promise(monkeypatch, owner, rule, broken, promise):
    """Flows are mended in every eleventh world from these. A rare breach is sought where it was last."""
    monkeypatch.setattr(owner, rule, broken)
    with pytest.raises(AssertionError, match=promise):
        runs.simulate(
            flows=10_000,
            seed={"check_may_answer": 622, "definition": 83}.get(rule, 5),
            every=11,
            only=promise,
        )


def test_work_that_a_replan_does_again_under_another_name_is_seen(monkeypatch):
    monkeypatch.setattr(planning._Revising, "_problems", lambda *_: ())
    monkeypatch.setattr(planning._WalkAgain, "_providers", planning.Walk._providers)
    with pytest.raises(AssertionError, match="again, as"):
        runs.simulate(flows=10_000, seed=8, every=55, only="a_replan_repeats_no_work")


def _mostly_changes_for_each(editors, world, is_fixed, on_edit, init=Editors.__init__):
    def change(step):
        if step.collected and not step.wait:
            one = world.random.choice(list(step.collected.values()))
            changed = (
                replace(one, for_each=not one.for_each) if each is one else each for each in step.attributes
            )
            editors._apply("changes of for_each", replace(step, attributes=tuple(changed)))

    init(editors, world, is_fixed, on_edit)
    if not is_fixed:
        editors._kinds = [editors._drop_input, editors._revert, change, change, change]


@pytest.mark.parametrize(("promise", "seed"), [("a_retry_does_not_repeat", 30), ("nothing_stands_twice", 85)])
def test_work_that_a_retry_does_again_under_another_for_each_is_seen(monkeypatch, promise, seed):
    monkeypatch.setattr(Editors, "__init__", _mostly_changes_for_each)
    runs.simulate(flows=1, seed=seed, only=promise)
    monkeypatch.setattr(refusing, "_check_has_same_items", lambda *_: None)
    with pytest.raises(AssertionError, match="with another for_each"):
        runs.simulate(flows=10_000, seed=seed, every=11, only=promise)


def test_a_result_that_is_carried_over_in_the_shape_of_another_for_each_is_seen(monkeypatch):
    monkeypatch.setattr(Editors, "__init__", _mostly_changes_for_each)
    runs.simulate(flows=1, seed=41, only="a_retry_carries_over")
    monkeypatch.setattr(keeping, "is_regrouped", lambda *_: False)
    with pytest.raises(AssertionError, match="in the shape of another for_each"):
        runs.simulate(flows=10_000, seed=41, every=11, only="a_retry_carries_over")


def test_one_command_runs_every_kind_of_world_in_several_processes():
    command = [sys.executable, "-m", "tests.simulation", "--all", "--processes", "2", "--flows", "1"]
    said = subprocess.run(
        [*command, "--seed", "190"], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert (said.returncode, said.stderr) == (0, "")
    assert "10  seeds of shapes" in said.stdout and "10  seeds of runners" in said.stdout


def test_a_survey_goes_on_past_a_broken_promise_and_tells_how_to_replay_it(monkeypatch):
    monkeypatch.setattr(runs.World, "leftovers", lambda world: ["a row"])
    monkeypatch.setattr(runs, "_SEEDS_IN_A_SHARE", 2)
    totals, breaches = runs._share(("catalogs",), 1)
    assert (len(breaches), totals["seeds"]) == (2, 0)
    assert "left in the store" in breaches[1] and breaches[1].endswith("--seed 2 --trace")
