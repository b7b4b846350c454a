import pytest

from tests.core.recovery import ATTEMPTED, SILENCE, TOLERANT, Recovery, charge, http
from tests.core.story import BROKEN, SYNC, each, log_of, script, service, sub_flow

GIVES = ["ticket", "failures"]


def booking(*others, seats=(1, 2, 3), **options):
    story = Recovery(
        service("book", [each("seat", compensated="undo" in options)], GIVES, **TOLERANT, **options),
        service("mail", GIVES),
        *others,
    )
    story.start("mail", seat=list(seats))
    return story


def test_the_other_items_run_and_the_failures_are_listed_in_item_order():
    story = booking(parallelism=3)
    story.refuse("book", nth=2)
    story.refuse("book", 400)
    story.answer("book", ticket="b", failures="not the service's to say")
    failures = [{"seat": 1, "error": "book said 400"}, {"seat": 3, "error": "book said 422"}]
    assert story.sent("mail") == [{"ticket": [{"seat": 2, "ticket": "b"}], "failures": failures}]


@pytest.mark.parametrize("seats", [(), (1,)])
def test_with_no_failure_the_list_is_empty(seats):
    story = booking(seats=seats)
    for _ in seats:
        story.answer("book", ticket="a")
    assert story.sent("mail")[0]["failures"] == []


def test_a_step_with_one_item_completes_with_nothing_but_its_failure():
    story = Recovery(script("risky", BROKEN, gives=GIVES, **TOLERANT), service("quiet", **TOLERANT))
    story.start("risky", "quiet")
    story.refuse("quiet")
    [failure] = story.state.result.pop("failures")
    assert (list(failure), list(story.state.result)) == (["error"], ["failures"])


def test_an_item_is_retried_before_it_is_given_up():
    story = booking(seats=[1], max_retries=1, init_backoff=0)
    story.refuse("book", 503)
    story.answer("book", ticket="a")
    assert story.sent("mail")[0]["failures"] == []


def test_a_cancel_stops_the_items_that_are_left():
    story = booking(undo=SYNC)
    story.answer("book", ticket="a")
    story.cancel()
    story.refuse("book")
    story.answer("book")
    assert (story.statuses("book"), story.is_deactivated) == (["compensated", "failed", "failed"], True)


def test_an_item_in_doubt_is_undone_at_once_and_the_others_stand():
    story = booking(log_of("ticket"), seats=[1, 2], undo=ATTEMPTED)
    story.answer("book", ticket="a")
    story.fail("book", SILENCE)
    assert story.undos("book") == [(":compensate", {"seat": 2}, True)]
    story.answer("book")
    story.answer("mail")
    assert story.sent("mail")[0]["failures"] == [{"seat": 2, "error": SILENCE.error}]
    assert (story.statuses("book"), story.log) == (
        ["succeeded", "compensated"],
        [[{"seat": 1, "ticket": "a"}]],
    )


def test_an_item_in_doubt_needs_attention_at_once_and_after_the_flow_has_completed():
    story = booking(seats=[1, 2], undo=SYNC)
    attempt = story.fail("book", SILENCE)
    assert story.entries() == [("in_doubt", "book")]
    story.answer("book", ticket="b")
    story.answer("mail")
    assert (story.state.status, story.entries()) == ("completed", [("in_doubt", "book")])
    story.succeed_late(attempt, ticket="a")
    story.answer("book")
    assert (story.statuses("book"), story.entries()) == (["compensated", "succeeded"], [])


def test_a_late_success_before_the_step_completes_is_undone_and_gives_no_output():
    story = booking(seats=[1, 2], undo=SYNC, parallelism=2)
    story.succeed_late(story.fail("book", SILENCE), ticket="a")
    story.answer("book", ticket="b")
    assert story.sent("mail")[0]["ticket"] == [{"seat": 2, "ticket": "b"}]
    assert story.undos("book") == [(":compensate", {"seat": 1}, False)]


def test_a_failed_child_has_undone_its_own_work_and_no_other():
    many = sub_flow("many", "ship", [each("amount")], ["failures"], **TOLERANT)
    story = Recovery(charge(), service("ship", ["charge_id"]), many)
    story.start("many", amount=[1, 2])
    story.answer("charge", charge_id="c1")
    story.refuse("ship")
    story.answer("charge")
    story.answer("charge", charge_id="c2")
    story.answer("ship")
    assert story.state.result == {"failures": [{"amount": 1, "error": "step ship failed: ship said 422"}]}
    assert (story.sent("charge", "compensate"), story.is_deactivated) == (
        [{"amount": 1, "charge_id": "c1"}],
        True,
    )


def test_retries_call_and_fold_only_the_items_that_have_not_succeeded():
    story = booking(log_of("ticket"))
    for ticket, failing in (("a", 2), ("b", 1), ("c", 0)):
        story.answer("book", ticket=ticket)
        for _ in range(failing):
            story.refuse("book")
        story.refuse("mail")
        story.try_again()
    assert [body["seat"] for body in story.sent("book")] == [1, 2, 3, 2, 3, 3]
    assert story.log == [[{"seat": seat, "ticket": ticket}] for seat, ticket in enumerate("abc", 1)]
    assert story.step("book").carried_over
    assert story.sent("mail")[-1] == {"ticket": [each for [each] in story.log], "failures": []}


def test_a_retry_calls_again_what_was_undone_and_keeps_the_token_of_what_is_in_doubt():
    story = booking(seats=[1, 2], undo=SYNC, parallelism=2)
    story.answer("book", ticket="a")
    story.fail("book", SILENCE)
    story.refuse("mail")
    story.answer("book")
    story.try_again()
    first, second = story.tokens("book")[:2], story.tokens("book")[2:]
    assert [one == other for one, other in zip(first, second, strict=True)] == [False, True]


def test_an_item_that_could_not_be_undone_is_not_called_again_once_it_is_said_to_stand():
    story = booking(log_of("ticket"), seats=[1, 2], undo=SYNC)
    story.answer("book", ticket="a")
    story.refuse("book")
    story.refuse("mail")
    story.fail("book", http(422))
    story.say("stands")
    story.try_again()
    story.answer("book", ticket="b")
    story.answer("mail")
    assert [body["seat"] for body in story.sent("book")] == [1, 2, 2]
    assert story.log == [[{"seat": 1, "ticket": "a"}], [{"seat": 2, "ticket": "b"}]]


def test_a_success_counts_for_a_retry_only_if_its_inputs_are_the_same():
    story = Recovery(service("book", [each("seat"), "day"], GIVES, **TOLERANT), service("mail", GIVES))
    story.start("mail", seat=[1, 2], day="monday")
    story.answer("book", ticket="a")
    story.refuse("book")
    story.refuse("mail")
    story.try_again(day="friday")
    assert story.sent("book")[2] == {"seat": 1, "day": "friday"}
