"""What a compensation's answers mean, and how long it is tried."""

from itertools import pairwise

import pytest

from argyll.model.calls.attempts import Action
from argyll.model.definitions.steps import KEY_LIFETIME, UndoWhen
from argyll.model.errors import Conflict
from tests.core.recovery import (
    ATTEMPTED,
    NEVER_LEFT,
    SILENCE,
    charge,
    http,
    in_doubt,
    order,
    plain,
    refunding,
)
from tests.core.shaping import OBEY, Shaping, action, url_of
from tests.core.story import SYNC, each, log_of, output, service

MINUTE = 60_000
USUAL = {"max_retries": None}  # the engine's ten, and then the trying
PROBLEM = {"Content-Type": "application/problem+json"}


def scripted(response=OBEY, max_follows=None, when=UndoWhen.SUCCEEDED, **options):
    """A story whose refund awaits an answer, which a script will judge."""
    undo = action(response=response, max_follows=max_follows, when=when)
    story = Shaping(charge(undo, **options), service("ship", ["charge_id"]))
    story.start("ship", amount=5)
    if when is UndoWhen.ATTEMPTED:
        story.fail("charge", SILENCE)
    else:
        story.answer("charge", charge_id="c1")
        story.refuse("ship")
    return story


def answer(story, body=None, status=200, headers=None):
    return story.respond(body, status, headers, story.take("charge"))


def requests(story):
    return [f"{call.http.method} {url_of(call)[16:]}" for call in story.calls("charge", Action.COMPENSATE)]


@pytest.mark.parametrize(
    "body, status, ends_as, may_retry",
    [
        ({"outputs": {}}, 200, "compensated", True),
        ({"outputs": {}}, 400, "compensated", True),
        (None, 200, "compensated", True),
        (None, 403, "compensate_failed", True),
        ({"fail": "card closed"}, 200, "compensate_failed", True),
        ({"fail": "no"}, 504, "compensate_failed", False),
        ({"retry": "busy"}, 200, "compensate_failed", False),
        ("nonsense", 200, "compensate_failed", False),
    ],
)
def test_a_script_judges_the_answer_to_a_refund(body, status, ends_as, may_retry):
    story = scripted()
    answer(story, body, status)

    assert story.statuses("charge") == [ends_as]
    assert story.entries() == ([] if ends_as == "compensated" else [("not_undone", "charge")])
    if may_retry:
        story.try_again()
    else:
        with pytest.raises(Conflict, match="may or may not have been undone"):
            story.try_again()


def test_the_script_sees_what_the_refund_was_sent():
    story = scripted("{fail: inputs.charge_id + string(inputs.amount)}")
    answer(story)

    assert story.items("charge")[0].error == "c15"


@pytest.mark.parametrize(
    "end, entries", [({"outputs": {}}, []), ({"fail": "no"}, [("not_undone", "charge")])]
)
def test_a_pending_refund_is_followed_to_its_end_and_holds_up_the_rollback(end, entries):
    story = scripted(max_retries=1, init_backoff=0)
    answer(story, {"follow": "/refunds/1", "after": 2 * KEY_LIFETIME})
    assert (story.statuses("charge"), story.is_deactivated) == (["compensating"], False)
    assert story.events("comp_follow_scheduled")[0]["follow_count"] == 1
    story.wait(2 * KEY_LIFETIME)
    story.fail("charge", SILENCE)
    answer(story, end)

    assert requests(story) == ["POST /v1/exports", "GET /refunds/1", "GET /refunds/1"]
    assert (story.entries(), story.is_deactivated) == (entries, True)


@pytest.mark.parametrize("fresh_key, request_", [(False, "GET /refunds/2"), (True, "POST /v1/exports")])
def test_an_undo_that_ran_out_of_follows_goes_on_from_the_last(fresh_key, request_):
    story = scripted(max_follows=1)
    answer(story, {"follow": "/refunds/1"})
    answer(story, {"follow": "/refunds/2"})
    assert story.items("charge")[0].code == "gave_up"
    story.say("undo", fresh_key=fresh_key)
    assert requests(story)[-1] == request_
    answer(story, {"follow": "/refunds/3"})
    answer(story, {"outputs": {}})

    assert story.entries() == []


def test_abandoning_stops_following_a_refund():
    story = scripted()
    answer(story, {"follow": "/refunds/1", "after": MINUTE})
    story.abandon()

    assert (story.entries(), story.is_deactivated) == ([("not_undone", "charge")], True)


def test_a_success_counts_after_its_attempt_was_given_up():
    story = scripted()
    slow = story.take("charge")
    story.wait(MINUTE)
    story.respond({"outputs": {}}, attempt=slow)

    assert (story.statuses("charge"), story.entries()) == (["compensated"], [])


@pytest.mark.parametrize("status", [404, 410])
@pytest.mark.parametrize("said, ends_as", [(http, "compensated"), (plain, "compensate_failed")])
def test_only_the_service_itself_can_say_that_there_was_nothing_to_undo(status, said, ends_as):
    story, _ = in_doubt(undo=ATTEMPTED)
    story.fail("charge", said(status))

    assert story.statuses("charge") == [ends_as]


@pytest.mark.parametrize(
    "body, headers, ends_as",
    [
        ({"outputs": {}}, None, "compensated"),
        (None, PROBLEM, "compensated"),
        ({"fail": "no"}, PROBLEM, "compensate_failed"),
        ({"retry": "not yet"}, PROBLEM, "compensate_failed"),
    ],
)
def test_a_script_has_the_last_word_on_a_404(body, headers, ends_as):
    story = scripted(when=UndoWhen.ATTEMPTED)
    answer(story, body, 404, headers)

    assert story.statuses("charge") == [ends_as]


def test_a_404_to_a_follow_undoes_nothing():
    story = scripted(when=UndoWhen.ATTEMPTED)
    answer(story, {"follow": "/refunds/1"})
    answer(story, None, 404, PROBLEM)

    assert story.entries() == [("not_undone", "charge")]


@pytest.mark.parametrize("status", [408, 429])
def test_a_refund_that_is_told_to_come_back_does(status):
    story = refunding(max_retries=1, init_backoff=0)
    story.fail("charge", plain(status))
    story.answer("charge")

    assert (len(story.undos()), story.entries()) == (2, [])


# After the usual retries


def fail_until(story, is_enough, failure=SILENCE):
    """Returns when each attempt was made."""
    times = []
    while not is_enough():
        if story.unanswered:
            times.append(story.now)
            story.fail("charge", failure)
        else:
            story.wait(min(row.owed.at for row in story.due.values()) - story.now)
    return times


def being_tried(goal="ship", *others, **options):
    story = refunding(goal, *others, **USUAL, **options)
    fail_until(story, story.entries)
    return story


@pytest.mark.parametrize("goal", ["ship", "outermost"])
def test_a_refund_is_listed_and_tried_until_it_succeeds(goal):
    began = refunding().now
    story = being_tried(goal)
    [entry] = story.state.attention
    assert (len(story.undos()), story.is_deactivated) == (11, True)
    assert (entry.kind, entry.trying_until) == ("not_undone", began + KEY_LIFETIME)
    with pytest.raises(Conflict, match="being undone"):
        story.try_again()

    fail_until(story, lambda: len(story.undos()) == 20)
    story.answer("charge")
    assert (story.entries(), len(story.events("attention_needed")), dict(story.due)) == ([], 1, {})
    assert {key for key, _, _ in story.undos()} == {":compensate"}


@pytest.mark.parametrize("failure", [SILENCE, NEVER_LEFT])
@pytest.mark.parametrize(
    "options, lasts, longest",
    [
        ({}, KEY_LIFETIME, 15 * MINUTE),
        ({"key_lifetime": -1}, KEY_LIFETIME, 15 * MINUTE),
        ({"key_lifetime": 60 * MINUTE, "max_backoff": 2 * MINUTE}, 60 * MINUTE, 2 * MINUTE),
    ],
)
def test_the_delays_grow_and_the_trying_ends(failure, options, lasts, longest):
    story = refunding(**USUAL, **options)
    times = fail_until(story, lambda: not story.due, failure)

    delays = [after - before for before, after in pairwise(times)]
    assert longest <= max(delays) <= 1.1 * longest
    assert lasts - 1.1 * longest <= times[-1] - times[0] <= lasts
    assert (story.statuses("charge"), story.state.attention[0].trying_until) == (["compensate_failed"], None)


def test_a_refund_whose_retries_are_counted_is_not_tried_after_them():
    story = refunding(max_retries=2)
    assert len(fail_until(story, lambda: not story.due)) == 3


def test_a_refusal_ends_the_trying():
    story = being_tried()
    fail_until(story, lambda: story.unanswered)
    story.refuse("charge")

    assert (story.entries(), dict(story.due)) == ([("not_undone", "charge")], {})


def test_the_trying_ends_while_it_is_held():
    story = refunding(**USUAL)
    fail_until(story, story.entries, NEVER_LEFT)
    story.pause("charge")
    story.wait(KEY_LIFETIME)
    story.pause("charge", paused=False)

    assert (len(story.undos()), story.statuses("charge")) == (11, ["compensate_failed"])


@pytest.mark.parametrize("action", ["stands", "undone"])
def test_resolving_stops_the_trying(action):
    story = being_tried()
    assert story.say(action).resolved == 1

    assert (story.entries(), dict(story.due)) == ([], {})
    story.try_again()


@pytest.mark.parametrize("fresh_key", [False, True])
def test_a_person_takes_over_from_the_trying_once(fresh_key):
    story = being_tried()
    assert [story.say("undo", fresh_key=fresh_key).resolved for _ in range(2)] == [1, 0]
    story.answer("charge")

    assert (story.undos()[-1][0], story.entries()) == (":compensate:1" if fresh_key else ":compensate", [])
    story.try_again()


def test_no_second_key_is_sent_while_the_first_is_under_way():
    story = being_tried()
    fail_until(story, lambda: story.unanswered)
    with pytest.raises(Conflict, match="right now"):
        story.say("undo", fresh_key=True)
    assert [story.say("undo").resolved for _ in range(2)] == [1, 0]
    story.answer("charge")

    assert (len(story.undos()), story.entries()) == (12, [])
    story.try_again()


def test_the_rollback_goes_on_above_and_beside_a_refund_that_is_being_tried():
    story = Shaping(
        service("hold", gives=["held"], undo=SYNC),
        service("charge", ["held", each("card")], [output("charge_id")], undo=SYNC, **USUAL),
        service("ship", ["charge_id"]),
    )
    story.start("ship", card=[1, 2])
    story.answer("hold", held=1)
    story.answer("charge", charge_id="c1")
    story.answer("charge", charge_id="c2")
    story.refuse("ship")
    fail_until(story, lambda: len(story.entries()) == 2)
    story.answer("hold")

    assert story.is_deactivated


@pytest.mark.parametrize("end, folded", [("succeeds", []), ("is refused", ["c1"]), ("stands", ["c1"])])
def test_a_feed_counts_the_work_only_if_the_trying_leaves_it_standing(end, folded):
    story = being_tried("ship", log_of("charge_id"))
    assert story.log == []
    if end == "stands":
        story.say("stands")
    else:
        fail_until(story, lambda: story.unanswered)
        story.answer("charge") if end == "succeeds" else story.refuse("charge")
    assert story.log == folded

    if folded:
        story.try_again()
        story.answer("ship")
        assert story.log == folded


def test_the_next_holder_of_a_key_sees_work_that_is_still_being_tried():
    story = order(log_of("charge_id"), **USUAL)
    story.start("ship", amount=5, exclusive=["stock"])
    story.answer("charge", charge_id="c1")
    story.refuse("ship")
    fail_until(story, story.entries)
    assert story.log == ["c1"]
    story.say("stands")
    assert story.log == ["c1"]


def test_a_refund_that_succeeds_after_a_feed_has_counted_its_charge_is_listed():
    story = order(log_of("charge_id"), **USUAL)
    story.start("ship", amount=5, exclusive=["stock"])
    story.answer("charge", charge_id="c1")
    story.refuse("ship")
    fail_until(story, story.entries)
    fail_until(story, lambda: story.unanswered)
    story.answer("charge")
    assert (story.log, story.entries()) == (["c1"], [("not_folded", "charge")])
    assert "undone since" in story.state.attention[0].error
    assert [story.say(action).resolved for action in ("fold", "stands")] == [0, 1]
    assert (story.log, story.entries()) == (["c1"], [])
