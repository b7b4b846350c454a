import pytest

from argyll.core.items import doubt
from argyll.core.kinds.runner import RunnerKind
from argyll.core.kinds.service import ServiceKind
from argyll.core.steps import attempts, reports
from argyll.engine.holds.gates import Slots
from argyll.engine.runners import heartbeats
from argyll.engine.world import EngineWorld
from argyll.model.flows.holds import Slot
from tests.simulation.runs import simulate


def test_runners_keep_every_promise_under_faults():
    totals = simulate(flows=400, seed=1, kind="runners")
    rare = ("runners dead", "runners frozen", "reports repeated", "releases", "progress reported")
    rare += ("answers lost", "clients that hang up", "commits unanswered", "beats that ask for longer")
    assert all(totals[name] for name in rare), "the run was too tame to show anything"


@pytest.mark.parametrize(
    ("owner", "rule", "broken", "promise"),
    [
        (RunnerKind, "is_silent", lambda *_: False, "every_flow_deactivates"),
        (doubt, "note", lambda *_, **__: None, "work_stands_as_the_flow_says"),
        (heartbeats, "_beats", lambda *_: (), "a_lease_that_is_heard"),
        (ServiceKind, "hear", lambda *_: None, "a_service_that_beats"),
        (EngineWorld, "could_hear", lambda *_: True, "an_outage_costs"),
        (reports, "_NOT_OFFERED_MS", 0, "a_release_spends_nothing"),
        (attempts, "note_progress", lambda *_: None, "the_next_attempt_has_the_last_progress"),
        (RunnerKind, "hear_flow_failed", lambda *_: None, "stop_is_said"),
        (Slots, "choose", lambda *given: Slot("reserve", hash(given[-1]), 0), "the_cap_is_never_passed"),
    ],
)
def test_a_broken_rule_breaks_its_promise(monkeypatch, owner, rule, broken, promise):
    monkeypatch.setattr(owner, rule, broken)
    with pytest.raises(AssertionError, match=promise):
        simulate(flows=800, seed=1, kind="runners", only=promise)
