import pytest

from argyll.model.calls.attempts import Accepted, FailedAttempt, Success
from argyll.model.definitions.steps import Backoff, Handling, UndoRetries
from tests.core.recovery import (
    AGAIN,
    ATTEMPTED,
    ATTEMPTED_ASYNC,
    GARBAGE,
    NEVER_LEFT,
    SILENCE,
    TOLERANT,
    Recovery,
    charge,
    http,
    in_doubt,
    order,
    plain,
    refunding,
)
from tests.core.story import ASYNC, SYNC, TIMEOUT, each, log_of, service, sub_flow

IN_DOUBT, NOT_UNDONE = [("in_doubt", "charge")], [("not_undone", "charge")]
UNDO_OF_DOUBT = (":compensate", {"amount": 5}, True)
UNDO = (":compensate", {"amount": 5, "charge_id": "c1"}, False)
LATE_UNDO = (":compensate:late", {"amount": 5, "charge_id": "c1"}, False)


def after(*failures, **options):
    story = order(max_retries=len(failures) - 1, **AGAIN, **options)
    story.start("ship", amount=5)
    return story, story.fail("charge", *failures)


def shown(story):
    return story.items("charge")[0].in_doubt, story.entries()


@pytest.mark.parametrize(
    "failure", [SILENCE, GARBAGE, http(500), http(504), *map(plain, (302, 303, 502, 503))]
)
def test_an_attempt_that_the_service_may_have_acted_on_leaves_doubt(failure):
    story, _ = after(failure)
    assert (shown(story), story.undone, story.is_deactivated) == ((True, IN_DOUBT), [], True)


@pytest.mark.parametrize(
    "failure",
    [
        NEVER_LEFT,
        FailedAttempt("the secret is not set"),
        http(503),
        plain(503, retry_after=0),
        *map(plain, (307, 400, 408, 409)),
    ],
)
def test_an_attempt_that_never_left_or_was_turned_away_leaves_none(failure):
    story, _ = after(failure, undo=ATTEMPTED)
    assert (shown(story), story.undone, story.is_deactivated) == ((None, []), [], True)


@pytest.mark.parametrize("invoke", [SYNC, ASYNC])
def test_a_lost_worker_or_a_callback_that_never_comes_leaves_doubt(invoke):
    story = order(invoke=invoke)
    story.start("ship", amount=5)
    if invoke is ASYNC:
        story.report(story.take("charge"), Accepted())
    story.wait(4 * TIMEOUT)
    assert shown(story) == (True, IN_DOUBT)


@pytest.mark.parametrize(
    "last", [NEVER_LEFT, plain(422), *map(http, (503, 307, 400, 401, 403, 404, 409, 429))]
)
def test_one_attempt_is_enough_whatever_a_gateway_says_later(last):
    story, _ = after(SILENCE, http(503), last)
    assert shown(story) == (True, IN_DOUBT)


@pytest.mark.parametrize("last", [plain(402), http(402), http(422)])
def test_a_402_or_a_422_that_is_a_problem_ends_the_doubt(last):
    story, _ = after(SILENCE, last, undo=ATTEMPTED)
    assert (shown(story), story.undone) == ((None, []), [])


def test_a_problem_callback_ends_the_doubt_of_an_item_that_waits_to_retry():
    story = order(invoke=ASYNC, undo=ATTEMPTED, max_retries=1)
    story.start("ship", amount=5)
    story.call_back(story.fail("charge", SILENCE), "declined")
    assert (shown(story), story.undone, story.is_deactivated) == ((None, []), [], True)


@pytest.mark.parametrize("words", ["the response is a decline", "HTTP 409 from the card's issuer"])
def test_a_problem_callback_leaves_no_doubt_whatever_its_words(words):
    story = order(invoke=ASYNC, max_retries=1)
    story.start("ship", amount=5)
    story.call_back(story.fail("charge", http(503)), words)
    assert shown(story) == (None, [])


def test_a_problem_callback_ends_the_entry_of_an_item_that_has_failed():
    story, attempt = in_doubt(invoke=ASYNC)
    story.call_back(attempt, "declined")
    assert shown(story) == (None, [])
    assert [event["note"] for event in story.events("attention_resolved")] == ["declined"]


@pytest.mark.parametrize("ending", ["a 402", "a 422", "a problem callback"])
def test_a_success_after_the_doubt_has_ended_is_still_undone(ending):
    if ending == "a problem callback":
        story, attempt = in_doubt(invoke=ASYNC)
        story.call_back(attempt, "declined")
    else:
        story, attempt = after(SILENCE, http(int(ending[2:])), invoke=ASYNC)
    story.call_back(attempt, charge_id="c1")
    story.call_back(attempt, charge_id="c2")
    story.answer("charge")
    assert (story.undos(), len(story.events("work_succeeded_late"))) == ([UNDO], 1)


def test_a_cancel_leaves_doubt_on_an_item_that_waited_to_retry_after_a_silence():
    story = order(max_retries=3)
    story.start("ship", amount=5)
    story.fail("charge", SILENCE)
    story.cancel()
    assert shown(story) == (True, IN_DOUBT)


@pytest.mark.parametrize("goal", ["charge", "ship", "outer", "outermost"])
def test_standard_work_in_doubt_is_not_listed_if_nothing_was_undone_but_keeps_its_token(goal):
    story, _ = in_doubt(goal, undo=None)
    assert (story.state.status, story.entries(), story.is_deactivated) == ("failed", [], True)
    story.try_again()
    story.answer("charge", charge_id="c1")
    assert (story.entries(), story.token_count()) == ([], 1)


@pytest.mark.parametrize("options", [{}, TOLERANT])
def test_doubt_on_a_step_with_no_compensation_is_shown_but_needs_no_attention(options):
    story = Recovery(service("charge", **options))
    story.start("charge")
    story.fail("charge", SILENCE)
    assert shown(story) == (True, [])


def test_doubt_inside_a_pure_flow_step_is_not_listed():
    story = Recovery(charge(), service("ask"), sub_flow("look", "ask", ["charge_id"], handling=Handling.PURE))
    story.start("look", amount=5)
    story.answer("charge", charge_id="c1")
    story.fail("ask", SILENCE)
    story.answer("charge")
    assert (story.state.status, story.entries()) == ("failed", [])


def test_a_409_is_retried_only_after_an_attempt_that_the_service_may_be_working_on():
    story = order(max_retries=5, **AGAIN)
    story.start("ship", amount=5)
    story.fail("charge", SILENCE, http(409), http(409))
    story.answer("charge", charge_id="c1")
    assert (story.invoked[3:], story.token_count(), shown(story)) == (["charge", "ship"], 1, (None, []))

    story.start("ship", amount=5)
    story.fail("charge", http(503), http(409))
    assert (story.is_deactivated, shown(story)) == (True, (None, []))


def test_a_409_to_a_compensation_that_may_be_under_way_is_retried():
    story = refunding(max_retries=5, **AGAIN)
    story.fail("charge", SILENCE, http(409))
    story.answer("charge")
    assert (story.undos(), story.entries()) == ([UNDO] * 3, [])


def test_a_409_to_a_token_that_a_retry_has_kept_is_retried():
    story, _ = after(SILENCE, SILENCE)
    story.try_again()
    story.fail("charge", http(409))
    story.answer("charge", charge_id="c1")
    assert (story.step("charge").status, story.token_count()) == ("completed", 1)


# when: attempted


def test_work_in_doubt_is_undone_with_its_inputs_alone_and_before_what_it_stood_on():
    story = Recovery(service("hold", gives=["amount"], undo=SYNC), charge(ATTEMPTED))
    story.start("charge")
    story.answer("hold", amount=5)
    story.fail("charge", SILENCE)
    assert (story.undone, story.undos()) == (["charge"], [UNDO_OF_DOUBT])
    story.answer("charge")
    story.answer("hold")
    assert (story.statuses("charge"), story.entries(), story.is_deactivated) == (["compensated"], [], True)
    assert story.events("attention_needed") == []


def test_work_in_doubt_is_undone_before_the_flow_falls_back():
    story = Recovery(charge(ATTEMPTED), service("invoice"))
    story.start("charge", fallbacks=[["invoice"]], amount=5)
    story.fail("charge", SILENCE)
    assert (story.undos(), story.invoked) == ([UNDO_OF_DOUBT], ["charge"])
    story.answer("charge")
    story.answer("invoice")
    assert (story.state.status, story.entries()) == ("completed", [])


@pytest.mark.parametrize(("status", "entries"), [(404, []), (410, []), (400, NOT_UNDONE)])
def test_a_service_that_never_heard_of_work_in_doubt_has_undone_it(status, entries):
    story, _ = in_doubt(undo=ATTEMPTED)
    story.fail("charge", http(status))
    assert story.entries() == entries


def test_a_404_by_callback_counts_too():
    story, _ = in_doubt(undo=ATTEMPTED_ASYNC)
    story.post(story.take("charge"), http(404))
    assert (story.statuses("charge"), story.entries()) == (["compensated"], [])


def test_a_404_does_not_undo_work_that_is_known_to_have_been_done():
    story = refunding(undo=ATTEMPTED)
    story.fail("charge", http(404))
    assert story.entries() == NOT_UNDONE


@pytest.mark.parametrize("first_undo", [Success({}), http(404), http(400)])
@pytest.mark.parametrize("success_comes", ["during the undo", "after it"])
def test_a_late_success_is_undone_again_with_its_outputs_and_another_key(success_comes, first_undo):
    story, attempt = in_doubt(undo=ATTEMPTED)
    undo = story.take("charge")
    if success_comes == "during the undo":
        story.succeed_late(attempt, charge_id="c1")
        assert story.undos() == [UNDO_OF_DOUBT]
    story.report(undo, first_undo)
    story.succeed_late(attempt, charge_id="c1")
    story.answer("charge")
    assert story.undos() == [UNDO_OF_DOUBT, LATE_UNDO]
    assert (story.statuses("charge"), story.entries(), story.is_deactivated) == (["compensated"], [], True)


def test_a_late_success_before_the_undo_has_left_is_undone_once_in_the_usual_way():
    story = order(undo=ATTEMPTED)
    story.start("ship", amount=5)
    story.unhealthy.add("charge")
    story.succeed_late(story.fail("charge", SILENCE), charge_id="c1")
    story.unhealthy.clear()
    story.work()
    story.answer("charge")
    assert (story.undos(), story.is_deactivated) == ([UNDO], True)


def test_the_first_undos_callback_does_not_settle_the_second():
    story, attempt = in_doubt(undo=ATTEMPTED_ASYNC)
    story.post(first := story.take("charge"), Success({}))
    story.succeed_late(attempt, charge_id="c1")
    story.post(first, Success({}))
    assert story.statuses("charge") == ["compensating"]
    story.post(story.take("charge"), Success({}))
    assert story.statuses("charge") == ["compensated"]


def test_a_late_success_that_cannot_be_undone_needs_attention_even_if_the_answer_is_404():
    story, attempt = in_doubt(undo=ATTEMPTED)
    story.answer("charge")
    story.succeed_late(attempt, charge_id="c1")
    story.fail("charge", http(404))
    story.say("undo")
    assert (story.entries(), story.undos()[1:]) == (NOT_UNDONE, [LATE_UNDO] * 2)


def test_of_many_items_those_that_succeeded_or_are_in_doubt_are_undone():
    story = Recovery(service("book", [each("seat", compensated=True)], undo=ATTEMPTED, parallelism=3))
    story.start("book", seat=[1, 2, 3, 4])
    story.answer("book")
    story.fail("book", SILENCE, http(503), SILENCE)
    while story.unanswered:
        story.answer("book")
    assert {body["seat"]: unknown for _, body, unknown in story.undos("book")} == {1: False, 2: True, 4: True}
    assert story.is_deactivated


def test_work_in_doubt_never_folds_even_if_it_turns_out_to_stand():
    story, attempt = in_doubt("ship", log_of("charge_id"))
    story.say("stands")
    story.succeed_late(attempt, charge_id="c1")
    assert story.log == []


# work_config.compensate


def test_a_compensation_can_have_retries_of_its_own():
    own = UndoRetries(3, init_backoff=1000, max_backoff=2500, backoff_type=Backoff.LINEAR, retry_on=(429,))
    story = refunding(compensate=own, init_backoff=7, max_backoff=7)
    for delay in (1000, 2000, 2500):
        story.fail("charge", http(429))
        assert delay <= story.items("charge")[0].next_retry_at - story.now <= delay * 1.1
        story.wait(story.items("charge")[0].next_retry_at - story.now)
    story.fail("charge", http(429))
    assert story.entries() == NOT_UNDONE


def test_the_invocation_does_not_take_the_retries_of_the_compensation():
    story, _ = in_doubt(compensate=UndoRetries(5, init_backoff=0))
    assert (story.invoked, story.is_deactivated) == (["charge"], True)
