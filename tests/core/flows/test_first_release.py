"""The first release stored no doubt and no entries, so these have to be read from its errors."""

import pytest

from argyll.model.calls.attempts import FailedAttempt
from argyll.model.errors import Conflict
from tests.core.recovery import AGAIN, GARBAGE, SILENCE, http, not_undone, order, refunding
from tests.core.story import ASYNC, service

NO_CALLBACK = FailedAttempt("no callback within 1000 ms", unanswered=True)
FINAL_409 = FailedAttempt("HTTP 409: still in progress", 400)  # that release retried it no more than a 400


def failed_with(*failures, goals=("ship",), **options):
    story = order(service("slow"), max_retries=len(failures) - 1, **AGAIN, **options)
    story.start(*goals, amount=5)
    attempt = story.fail("charge", *failures)
    story.forget_what_the_first_release_never_stored()
    return story, attempt


@pytest.mark.parametrize("failures", [[SILENCE], [NO_CALLBACK], [http(502)], [GARBAGE], [SILENCE, FINAL_409]])
def test_a_retry_keeps_the_token_of_work_that_may_have_been_done_and_lists_it_if_that_fails(failures):
    story, _ = failed_with(*failures)
    story.try_again()
    story.fail("charge", http(401))
    assert (story.token_count(), story.entries()) == (1, [("in_doubt", "charge")])


@pytest.mark.parametrize("failures", [[http(400)], [FINAL_409], [SILENCE, http(402)]])
def test_work_that_was_refused_gets_a_new_token(failures):
    story, _ = failed_with(*failures)
    story.try_again()
    assert story.token_count() == 2


def test_a_success_that_follows_a_409_is_undone():
    story, attempt = failed_with(NO_CALLBACK, FINAL_409, invoke=ASYNC)
    story.call_back(attempt, charge_id="c1")
    assert story.undone == ["charge"]


@pytest.mark.parametrize(("first", "is_in_doubt"), [(SILENCE, True), (http(503), True), (http(429), False)])
def test_an_item_that_was_waiting_to_retry_has_the_doubt_of_its_last_error(first, is_in_doubt):
    """Nothing that was stored tells whether a 503 was a problem."""
    story = order(max_retries=1, retry_on=(429,))
    story.start("ship", amount=5)
    story.fail("charge", first)
    story.forget_what_the_first_release_never_stored()
    story.wait(1200)
    story.fail("charge", http(401))
    assert story.entries() == [("in_doubt", "charge")] * is_in_doubt


def test_a_flow_that_was_under_way_lists_its_work_in_doubt_by_the_time_it_deactivates():
    story, _ = failed_with(SILENCE, goals=("ship", "slow"))
    story.answer("slow")
    assert (story.is_deactivated, story.entries()) == (True, [("in_doubt", "charge")])


def test_a_flow_that_was_under_way_lists_its_failed_compensation_by_the_time_it_deactivates():
    story = order(service("slow"))
    story.start("ship", "slow", amount=5)
    story.answer("charge", charge_id="c1")
    story.refuse("ship")
    story.fail("charge", http(422))
    story.forget_what_the_first_release_never_stored()
    story.answer("slow")
    assert (story.is_deactivated, story.entries()) == (True, [("not_undone", "charge")])


@pytest.mark.parametrize("action", ["undo", "undone", "stands"])
def test_a_failed_compensation_is_in_the_state_and_can_be_resolved(action):
    story = not_undone()
    story.forget_what_the_first_release_never_stored()
    assert [entry.kind for entry in story.state.attention] == ["not_undone"]
    assert story.say(action).resolved == 1
    if action == "undo":
        assert story.entries() == [("not_undone", "charge")]
        story.answer("charge")
    assert story.entries() == []


@pytest.mark.parametrize("failures", [[SILENCE], [GARBAGE], [http(500)], [SILENCE, http(401)]])
def test_a_retry_does_not_build_on_a_refund_that_may_have_happened(failures):
    story = refunding(max_retries=len(failures) - 1, **AGAIN)
    story.fail("charge", *failures)
    story.forget_what_the_first_release_never_stored()
    with pytest.raises(Conflict, match="may or may not have been undone"):
        story.try_again()


def test_a_retry_takes_over_the_entry_of_a_refund_that_was_refused():
    story = not_undone()
    first = story.flow
    story.forget_what_the_first_release_never_stored()
    story.try_again()
    assert (story.entries(first), story.entries()) == ([], [("not_undone", "charge")])
    assert story.invoked == ["charge", "ship", "ship"]
