import pytest

from argyll.engine.holds.connections import Allowance
from argyll.engine.holds.gates import Slots
from argyll.model.flows.holds import Slot
from argyll.store.memory.due import MemoryDue
from argyll.store.memory.traffic import MemoryTraffic
from tests.simulation.runs import simulate


def test_a_connection_keeps_its_limits_under_faults():
    totals = simulate(flows=1000, seed=1, kind="connections")
    rare = ("workers dead", "workers frozen", "429s", "tokens refused", "claims given back")
    assert all(totals[name] for name in (*rare, "calls to compensate")), (
        "the run was too tame to show anything"
    )


@pytest.mark.parametrize(
    ("owner", "rule", "broken", "promise"),
    [
        (Allowance, "begin", lambda *_: 0, "rate_is_never_passed"),
        (
            Slots,
            "choose",
            lambda *given: Slot("connection:api", hash(given[-1].token), 0),
            "cap_is_never_passed",
        ),
        (Allowance, "sent", lambda self, place, now: self.forget([place]), "rate_is_never_passed"),
        (MemoryTraffic, "hold_back", lambda *_: None, "a_retry_after_holds_back"),
        (MemoryDue, "promote", lambda *_: None, "low_priority_is_never_starved"),
    ],
)
def test_a_broken_rule_breaks_its_promise(monkeypatch, owner, rule, broken, promise):
    monkeypatch.setattr(owner, rule, broken)
    with pytest.raises(AssertionError, match=promise):
        simulate(flows=1000, seed=1, kind="connections")
