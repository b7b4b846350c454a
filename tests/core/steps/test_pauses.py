import pytest

from tests.core.recovery import Recovery, http, order
from tests.core.story import TIMEOUT, script, service, sub_flow


@pytest.mark.parametrize("step", [service("a"), script("a", "1"), sub_flow("a", "inner")])
def test_a_paused_step_of_any_type_waits_and_spends_no_retry_or_timeout(step):
    story = Recovery(step, script("inner", "1"))
    story.pause("a")
    story.start("a")
    story.wait(100 * TIMEOUT)
    [item] = story.items("a")
    assert (item.status, item.retry_count, item.waiting_for[0].kind) == ("pending", 0, "paused")
    story.pause("a", False)
    if step.http:
        story.answer("a")
    assert story.state.status == "completed"


def test_a_pause_lets_a_call_under_way_end_and_holds_its_retry():
    story = order(max_retries=1, init_backoff=0)
    story.start("ship", amount=5)
    story.pause("charge")
    story.fail("charge", http(503))
    assert (story.invoked, story.items("charge")[0].waiting_for[0].kind) == (["charge"], "paused")


@pytest.mark.parametrize("goal", ["ship", "outer"])
def test_a_pause_holds_compensations(goal):
    story = order()
    story.start(goal, amount=5)
    story.answer("charge", charge_id="c1")
    story.pause("charge")
    story.refuse("ship")
    story.wait(100 * TIMEOUT)
    assert (story.undone, story.is_deactivated, story.entries()) == ([], False, [])
    story.pause("charge", False)
    story.answer("charge")
    assert story.is_deactivated


def test_a_flow_whose_work_is_held_can_be_cancelled_and_leaves_no_doubt():
    story = order()
    story.pause("charge")
    story.start("outer", amount=5)
    story.cancel()
    story.pause("charge", False)
    assert (story.is_deactivated, story.entries(), story.invoked, story.due) == (True, [], [], {})
