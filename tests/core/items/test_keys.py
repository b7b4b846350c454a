"""Keys that a provider forgets, or never saw."""

import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import KEY_LIFETIME, Handling, Http, Method
from argyll.model.errors import Conflict
from tests.core.recovery import (
    NEVER_LEFT,
    SILENCE,
    Recovery,
    charge,
    http,
    in_doubt,
    not_undone,
    order,
    refunding,
)
from tests.core.shaping import following
from tests.core.story import ASYNC, SYNC, code, service

HOUR = 3_600_000
PATIENT = {"max_retries": -1, "init_backoff": 100, "max_backoff": 100}
GOALS = ["ship", "outer", "outermost"]


def test_retries_in_doubt_end_before_the_key_is_forgotten():
    story = order(max_retries=-1, init_backoff=10 * HOUR, max_backoff=10 * HOUR)
    story.start("ship", amount=5)
    for _ in range(3):
        story.fail("charge", SILENCE)
        story.wait(11 * HOUR)

    assert (len(story.calls("charge")), story.state.code) == (3, "gave_up")
    assert story.state.error.endswith("(not retried because the service may have forgotten its key)")
    assert story.entries() == [("in_doubt", "charge")]


@pytest.mark.parametrize(
    "options, failure, is_sent",
    [
        ({}, SILENCE, False),
        ({}, NEVER_LEFT, True),
        ({"key_lifetime": -1}, SILENCE, True),
        ({"key_lifetime": 2 * KEY_LIFETIME}, SILENCE, True),
        ({"invoke": ASYNC}, SILENCE, True),
        ({"invoke": replace(SYNC, method=Method.GET)}, SILENCE, True),
        ({"handling": Handling.PURE}, SILENCE, True),
    ],
)
def test_a_sync_call_in_doubt_that_was_held_past_its_lifetime_is_not_sent(options, failure, is_sent):
    story = Recovery(service("pay", **PATIENT, **options))
    story.start("pay")
    story.fail("pay", failure)
    story.pause("pay")
    story.wait(KEY_LIFETIME + 1)
    story.pause("pay", paused=False)

    assert (len(story.calls("pay")), story.state.status) == ((2, "active") if is_sent else (1, "failed"))


def test_a_follow_has_no_lifetime():
    story = following(after=2 * KEY_LIFETIME)
    story.wait(2 * KEY_LIFETIME)
    story.fail("export", SILENCE)
    story.try_again()

    assert story.requests == ["POST /v1/exports", "GET /jobs/1", "GET /jobs/1"]


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("compensated", [True, False])
def test_a_retry_is_refused_until_forgotten_work_is_resolved(goal, compensated):
    story, _ = in_doubt(goal, **({} if compensated else {"undo": None}))
    story.wait(KEY_LIFETIME + 1)
    with pytest.raises(Conflict, match=r"'charge'.*forgotten its key"):
        story.try_again()

    assert story.say("undone", step_id="charge").resolved == 1
    story.try_again()
    assert story.token_count() == 2


def test_work_that_stands_is_not_called_under_a_forgotten_key_to_learn_its_outputs():
    story, _ = in_doubt()
    story.say("stands")
    story.wait(KEY_LIFETIME + 1)
    with pytest.raises(Conflict, match="outputs"):
        story.try_again()

    story.say("stands", step_id="charge", outputs={"charge_id": "c1"})
    story.try_again()
    assert (story.invoked, story.sent("ship")) == (["charge", "ship"], [{"charge_id": "c1"}])


def test_a_key_keeps_its_age_through_a_retry_that_carries_its_work_over():
    story = Recovery(replace(charge(undo=None), require=code('charge_id == "c1"')))
    story.start("charge", amount=5)
    story.fail("charge", SILENCE)
    story.wait(KEY_LIFETIME - 1000)
    story.try_again()
    story.fail("charge", SILENCE)
    story.say("stands", step_id="charge", outputs={"charge_id": "other"})
    story.try_again()
    assert story.state.code == "unmet"
    story.wait(2000)
    with pytest.raises(Conflict, match="forgotten"):
        story.try_again()


def test_a_late_success_is_not_asked_for_again_under_a_forgotten_key():
    story, attempt = in_doubt(undo=None)
    story.succeed_late(attempt, charge_id="c1")
    story.wait(KEY_LIFETIME + 1)
    with pytest.raises(Conflict, match="forgotten"):
        story.try_again()

    story.say("stands", step_id="charge")
    story.try_again()
    assert story.invoked == ["charge", "ship"]


@pytest.mark.parametrize("goal", GOALS)
def test_the_lifetime_counts_from_the_first_flow_of_the_line(goal):
    story, _ = in_doubt(goal)
    story.wait(20 * HOUR)
    story.try_again()
    story.fail("charge", SILENCE)
    story.wait(5 * HOUR)

    with pytest.raises(Conflict, match="forgotten"):
        story.try_again()


def test_a_retry_that_was_accepted_in_time_and_then_held_does_not_send_the_key():
    story, _ = in_doubt()
    story.pause("charge")
    story.try_again()
    story.wait(KEY_LIFETIME + 1)
    story.pause("charge", paused=False)

    assert (len(story.calls("charge")), story.state.code) == (1, "gave_up")
    assert story.entries() == [("in_doubt", "charge")]


def test_a_retry_goes_by_the_lifetime_in_todays_definition():
    story, _ = in_doubt()
    story.wait(KEY_LIFETIME + 1)
    story.redefine(charge(key_lifetime=-1))
    story.try_again()

    assert (len(story.calls("charge")), story.token_count()) == (2, 1)


@pytest.mark.parametrize("undo_in_doubt", [False, True])
def test_work_that_the_first_release_left_in_doubt_has_a_lifetime(undo_in_doubt):
    story = not_undone(failure=http(504)) if undo_in_doubt else order()
    if not undo_in_doubt:
        story.start("ship", amount=5)
        story.fail("charge", http(504))
    story.forget_what_the_first_release_never_stored()
    story.wait(KEY_LIFETIME + 1)

    with pytest.raises(Conflict, match="forgotten"):
        story.say("undo") if undo_in_doubt else story.try_again()


def test_a_compensation_in_doubt_that_was_held_past_its_lifetime_is_listed():
    story = refunding(**PATIENT)
    story.fail("charge", SILENCE)
    story.pause("charge")
    story.wait(KEY_LIFETIME + 1)
    story.pause("charge", paused=False)

    assert (len(story.undos()), story.entries()) == (1, [("not_undone", "charge")])


def test_an_undo_in_doubt_needs_a_fresh_key_once_its_own_is_forgotten():
    story = not_undone(failure=SILENCE)
    story.wait(KEY_LIFETIME + 1)
    with pytest.raises(Conflict, match="fresh_key"):
        story.say("undo")

    assert [story.say("undo", fresh_key=True).resolved for _ in range(2)] == [1, 0]
    story.fail("charge", http(500))
    story.say("undo")
    story.fail("charge", http(500))
    story.say("undo", fresh_key=True)
    story.answer("charge")

    assert [key for key, _, _ in story.undos()] == [":compensate", *[":compensate:1"] * 2, ":compensate:2"]
    assert story.entries() == []


def test_a_refused_undo_is_sent_again_at_any_age_with_all_its_retries():
    story = not_undone(max_retries=1, init_backoff=0)
    story.wait(2 * KEY_LIFETIME)
    story.say("undo")
    story.fail("charge", SILENCE)
    story.answer("charge")

    assert story.entries() == []


def test_a_fresh_key_is_new_in_the_whole_line():
    story = not_undone()
    story.say("undo", fresh_key=True)
    story.refuse("charge")
    story.say("stands")
    story.try_again()
    story.refuse("ship")
    story.refuse("charge")
    story.say("undo", fresh_key=True)

    assert story.undos()[-1][0] == ":compensate:3"


def moved(endpoint, connection=None):
    return replace(charge(), http=Http(replace(SYNC, endpoint=endpoint), SYNC, connection=connection))


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("endpoint", ["http://127.0.0.2/", "http://127.0.0.1:81/", "https://127.0.0.1/"])
def test_work_in_doubt_is_not_retried_at_a_provider_that_never_saw_its_key(goal, endpoint):
    story, _ = in_doubt(goal)
    story.redefine(moved(endpoint))
    with pytest.raises(Conflict, match=r"'charge'.*another provider"):
        story.try_again()

    story.say("undone")
    story.try_again()
    assert story.calls("charge")[-1].http.endpoint == endpoint


def test_a_mended_path_keeps_the_token():
    story, _ = in_doubt()
    story.redefine(moved("http://127.0.0.1:80/v2/charges"))
    story.try_again()

    assert (len(story.calls("charge")), story.token_count()) == (2, 1)


def test_work_that_never_left_may_go_to_another_provider():
    story = order()
    story.start("ship", amount=5)
    story.fail("charge", NEVER_LEFT)
    story.redefine(moved("http://127.0.0.2/"))
    story.try_again()

    assert len(story.calls("charge")) == 2


def test_a_retry_does_not_go_back_to_an_undo_key_that_a_person_gave_up():
    story = not_undone()
    story.say("undo", fresh_key=True)
    story.fail("charge", http(422))
    story.say("stands")
    story.try_again()
    story.refuse("ship")

    assert [key for key, _, _ in story.undos()][-1] == ":compensate:2"
