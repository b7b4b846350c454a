import pytest

from argyll.engine import batches
from argyll.engine.recovery import Recovery
from argyll.store.memory.batches import MemoryBatches
from tests.simulation.runs import simulate


def test_batches_keep_their_promises_under_faults():
    totals = simulate(flows=100, seed=1, kind="batches")
    rare = (
        "workers dead",
        "workers frozen past their lease",
        "commits lost",
        "answers lost",
        "batches stopped",
    )
    assert all(totals[name] for name in rare), "the run was too tame to show anything"


def _resolve_again(self, flow_id, resolution, once, resolve=Recovery.resolve):
    return resolve(self, flow_id, resolution)


def _end_early(batch, now, due_at, going_on=batches._going_on):
    return going_on(batch, now, None if batch.next_place else due_at)


@pytest.mark.parametrize(
    ("owner", "rule", "broken", "promise"),
    [
        (Recovery, "resolve", _resolve_again, "a_batch_acts_once"),
        (MemoryBatches, "is_audited", lambda *_: False, "a_batch_counts_each_flow"),
        (batches, "_going_on", _end_early, "every_batch_ends"),
    ],
)
def test_a_broken_rule_breaks_its_promise(monkeypatch, owner, rule, broken, promise):
    monkeypatch.setattr(owner, rule, broken)
    with pytest.raises(AssertionError, match=promise):
        simulate(flows=1000, seed=1, only=promise, kind="batches")
