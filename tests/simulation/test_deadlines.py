import pytest
from msgspec.structs import replace

from argyll.core.flows import deadlines
from argyll.core.retry import handing_over
from argyll.model.definitions.plans import FlowRequest
from tests.simulation.runs import simulate

_WITH_DEADLINES = {"seed": 6, "every": 7}


def test_no_promise_is_broken_in_worlds_with_time_limits():
    totals = simulate(flows=400, **_WITH_DEADLINES)
    rare = ("Flows timed out", "flow_overdue events", "retried Flows")
    assert all(totals[name] for name in rare), "the run was too tame to show anything"


def _without_timeout(*given, **named):
    return replace(FlowRequest(*given, **named), timeout=None)


@pytest.mark.parametrize(
    ("module", "rule", "broken", "promise"),
    [
        (deadlines, "_timeout_at", lambda head: None, "a_flow_times_out"),
        (deadlines, "_warning_at", lambda head: None, "a_flow_is_overdue_once"),
        (handing_over, "FlowRequest", _without_timeout, "a_retry_has_the_same_limits"),
    ],
)
def test_a_broken_rule_breaks_its_promise(monkeypatch, unmended, module, rule, broken, promise):
    monkeypatch.setattr(module, rule, broken)
    with pytest.raises(AssertionError, match=promise):
        simulate(flows=5000, only=promise, **_WITH_DEADLINES)
