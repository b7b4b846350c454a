"""The order of one Step's work, in each of the queues that it can stand in."""

import pytest

from argyll.engine.worker.backlog import Backlog
from argyll.model.flows.due import DueKey, Hint
from argyll.model.waiting.priority import Priority, Rank
from tests.core.story import sub_flow
from tests.worker.rig import Rig
from tests.worker.test_admission import steps

QUEUES = {
    "for a slot": lambda: Rig(*steps("pay", max_concurrency=1)),
    "for a worker": lambda: Rig(*steps("pay"), cap=1),
}


@pytest.fixture(params=QUEUES)
def rig(request):
    """With one call under way, so that all later work waits."""
    rig = QUEUES[request.param]()
    rig.start("pay")
    rig.play()
    return rig


def order(rig):
    rig.finish()
    return [call.flow_id for call in rig.sent[1:]]


def test_higher_work_passes_what_has_waited_longer(rig):
    low, normal, high = (rig.start("pay", 2, each) for each in (Priority.LOW, None, Priority.HIGH))
    assert order(rig) == high + normal + low


def test_lower_work_gets_a_tenth_of_the_turns_and_its_oldest_goes_first(rig):
    high = rig.start("pay", 45, Priority.HIGH)
    lower = [rig.start("pay", 1, each)[0] for each in (Priority.LOW, Priority.NORMAL) * 3]
    called = order(rig)
    assert called[9:40:10] == lower[:4]
    assert [each for each in called if each in high] == high
    assert rig.statuses() == {"completed"}


@pytest.mark.parametrize(("large", "small"), [("large", "small"), (None, "small"), ("large", None)])
def test_a_large_tenant_delays_a_small_one_by_a_few_calls(rig, large, small):
    many = rig.start("pay", 40, tenant=large)
    rig.play()
    few = rig.start("pay", 3, tenant=small)
    rig.play()
    called = order(rig)
    assert set(few) < set(called[:9]) and set(called[:9]) & set(many)
    assert [each for each in called if each in many] == many


def test_priority_comes_before_the_turns_of_tenants(rig):
    normal, high = rig.start("pay", 2, tenant="b"), rig.start("pay", 3, Priority.HIGH, "a")
    assert order(rig) == high + normal


def test_tenants_take_turns_at_the_share_of_lower_work(rig):
    rig.start("pay", 45, Priority.HIGH)
    rig.start("pay", 20, Priority.LOW, "large")
    rig.play()
    [small] = rig.start("pay", 1, Priority.LOW, "small")
    assert order(rig).index(small) < 40


def test_tenants_take_turns_in_a_workers_backlog():
    backlog = Backlog()
    for at, tenant in enumerate([1, 1, 1, 1, 0, 0, 2]):
        backlog.add(Hint(b"flow", DueKey.work(str(at)), at, True, "pay", tenant=tenant))
    assert [hint.at for hint in backlog.take(99, 99)] == [0, 4, 6, 1, 5, 2, 3]


def test_a_workers_backlog_has_the_same_order_after_compensations():
    backlog = Backlog()
    ranks = [Rank.HIGH] * 20 + [Rank.LOW, Rank.NORMAL, Rank.LOW, Rank.NORMAL, Rank.COMPENSATION]
    for at, rank in enumerate(ranks):
        backlog.add(Hint(b"flow", DueKey.work(str(at)), at, True, "pay", rank))
    taken = [hint.at for hint in backlog.take(99, 99)]
    assert taken == [24, *range(8), 20, *range(8, 17), 21, 17, 18, 19, 23, 22]


def test_steps_share_a_worker_whatever_their_priorities():
    rig = Rig(*steps("urgent", "bulk"))
    rig.start("urgent", 200, Priority.HIGH)
    rig.start("bulk", 200, Priority.LOW)
    rig.play(1)
    assert len(rig.calling("urgent")) == len(rig.calling("bulk")) > 0


def test_a_child_has_its_parents_priority():
    rig = Rig(*steps("pay", max_concurrency=1), sub_flow("order", "pay"))
    rig.start("pay", 3)
    rig.play()
    [parent] = rig.start("order", 1, Priority.HIGH)
    rig.play()
    assert order(rig)[0].startswith(f"{parent}:")
