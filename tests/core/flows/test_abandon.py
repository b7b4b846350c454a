import pytest

from argyll.model.calls.attempts import Success
from argyll.model.errors import Conflict
from argyll.model.flows.messages import Cancel
from tests.core.recovery import ATTEMPTED, ATTEMPTED_ASYNC, order, refunding
from tests.core.story import ASYNC, service

DEPTHS = pytest.mark.parametrize("goal", ["ship", "outer", "outermost"])


@DEPTHS
def test_an_item_that_awaits_a_callback_fails_at_once_in_doubt(goal):
    story = order(invoke=ASYNC, max_retries=3)
    story.start(goal, amount=5)
    story.abandon()
    story.abandon()
    assert (story.state.error, story.is_deactivated) == ("cancelled", True)
    assert story.entries() == [("in_doubt", "charge")]
    story.call_back(story.take("charge"), charge_id="c1")
    story.answer("charge")
    assert (story.undone, story.entries()) == (["charge"], [])


@DEPTHS
def test_the_rollback_that_abandoning_sets_off_is_awaited(goal):
    story = order(invoke=ASYNC, undo=ATTEMPTED_ASYNC)
    story.start(goal, amount=5)
    story.take("charge")
    story.abandon()
    assert (story.undone, story.is_deactivated) == (["charge"], False)
    story.post(story.take("charge"), Success({}))
    assert (story.entries(), story.is_deactivated) == ([], True)


@DEPTHS
def test_a_sync_call_under_way_is_still_awaited(goal):
    story = order(undo=ATTEMPTED)
    story.start(goal, amount=5)
    story.abandon()
    assert (story.undone, story.is_deactivated) == ([], False)
    story.answer("charge", charge_id="c1")
    assert story.undos() == [(":compensate", {"amount": 5, "charge_id": "c1"}, False)]


def test_a_call_that_a_child_makes_before_it_hears_is_abandoned_too():
    story = order(invoke=ASYNC)
    story.unhealthy.add("charge")
    story.start("outer", amount=5)
    [(child, work)] = story.due
    story.apply(story.flow, Cancel(None, abandon=True))
    story.unhealthy.clear()
    story.now += 1
    assert story.apply(child, story.message_for(child, work), "claim")
    story.work()
    assert (story.entries(), story.is_deactivated) == ([("in_doubt", "charge")], True)


def test_a_flow_that_has_failed_but_not_deactivated_can_be_abandoned_and_keeps_its_error():
    story = order(service("check"), invoke=ASYNC)
    story.start("outer", "check", amount=5)
    story.refuse("check")
    with pytest.raises(Conflict, match="already failed"):
        story.cancel()
    story.abandon()
    story.abandon()
    assert (story.state.error, story.is_deactivated) == ("step check failed: check said 422", True)


@DEPTHS
def test_a_compensation_that_awaits_its_callback_is_given_up_in_doubt(goal):
    story = refunding(goal, undo=ASYNC)
    story.abandon()
    assert (story.entries(), story.is_deactivated) == ([("not_undone", "charge")], True)
    with pytest.raises(Conflict, match="may or may not have been undone"):
        story.try_again()


@pytest.mark.parametrize("status", ["completed", "failed"])
def test_a_flow_that_has_deactivated_by_itself_cannot_be_abandoned(status):
    story = order()
    story.start("charge", amount=5)
    (story.answer if status == "completed" else story.refuse)("charge")
    with pytest.raises(Conflict, match=f"already {status}"):
        story.abandon()
