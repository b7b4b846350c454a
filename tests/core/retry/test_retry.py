"""Retrying a failed Flow."""

import pytest

from argyll.model.calls.attempts import FailedAttempt
from argyll.model.errors import Conflict
from tests.core.recovery import ATTEMPTED
from tests.core.story import ASYNC, SYNC, TIMEOUT, Story, each, log_of, service, sub_flow


def test_what_stands_is_carried_over_and_what_was_undone_or_follows_it_runs_again():
    story = Story(
        service("price", ["sku"], ["amount"]),
        service("hold", ["amount"], ["hold"], undo=SYNC),
        service("label", ["hold"], ["label"]),
        service("ship", ["label"]),
        log_of("amount"),
    )
    failed = story.start("ship", sku="A")
    story.answer("price", amount=5)
    story.answer("hold", hold=1)
    story.answer("label", label=1)
    story.refuse("ship")
    story.answer("hold")
    story.start_again()
    story.answer("hold", hold=2)
    assert story.invoked[4:] == ["hold", "label"]
    assert (story.sent("hold")[1], len(set(story.tokens("hold")))) == ({"amount": 5}, 2)
    assert (story.step("price").carried_over, story.log) == (True, [5])
    assert story.state.metadata == {"retry_of": failed}


def test_only_a_failed_and_deactivated_root_can_be_retried():
    story = Story(service("a"), sub_flow("outer", "a"))
    story.start("outer")
    with pytest.raises(Conflict, match="is active"):
        story.start_again()
    story.cancel()
    with pytest.raises(Conflict, match="not deactivated"):
        story.start_again()
    story.refuse("a")
    with pytest.raises(Conflict, match="is a child"):
        story.retry(story.items("outer")[0].child_flow_id, "retry")


@pytest.mark.parametrize(("status", "amount", "tokens"), [(503, 5, 1), (503, 6, 2), (422, 5, 2)])
def test_an_item_keeps_its_token_if_it_ran_out_of_retries_and_its_inputs_are_the_same(status, amount, tokens):
    story = Story(service("hold", gives=["amount"], undo=SYNC), service("pay", ["amount"]))
    story.start("pay")
    story.answer("hold", amount=5)
    story.refuse("pay", status)
    story.answer("hold")
    story.start_again()
    story.answer("hold", amount=amount)
    assert len(set(story.tokens("pay"))) == tokens


def unanswered_payment(undo=SYNC, status=None):
    """Returns a story whose Flow gave up on a payment, and that payment's attempt."""
    story = Story(service("hold", gives=["x"], undo=SYNC), service("pay", ["x"], invoke=ASYNC, undo=undo))
    story.start("pay")
    story.answer("hold", x=1)
    attempt = story.take("pay")
    if status:
        story.report(attempt, FailedAttempt("busy", status, is_problem=True))
    story.wait(TIMEOUT)
    story.answer("hold")
    return story, attempt


def test_a_late_success_is_not_undone_once_a_retry_has_taken_its_token_over():
    story, first = unanswered_payment()
    story.start_again()
    story.answer("hold", x=1)
    story.call_back(first)
    story.call_back(story.take("pay"))
    assert (story.state.status, story.undone) == ("completed", ["hold"])


@pytest.mark.parametrize("late", ["before", "after"])
def test_a_late_success_is_undone_by_a_retry_that_fails_with_its_token(late):
    story, first = unanswered_payment()
    retry = story.start_again()
    story.answer("hold", x=1)
    if late == "before":
        story.call_back(first)
    story.wait(TIMEOUT)
    story.call_back(first)
    assert [(call.flow_id, call.token) for call in story.calls("pay", "compensate")] == [
        (retry, first.call.token)
    ]


@pytest.mark.parametrize("retries", [1, 2])
def test_a_late_success_whose_token_no_retry_has_used_is_undone_and_the_token_is_spent(retries):
    story, first = unanswered_payment(status=503)
    for _ in range(retries - 1):
        story.start_again()
        story.refuse("hold")
    story.start_again()
    story.call_back(first)
    story.answer("hold", x=1)
    assert [call.flow_id for call in story.calls("pay", "compensate")] == [first.call.flow_id]
    assert len(set(story.tokens("pay"))) == 2


def refunding_in_a_retry():
    """The refund of a payment in doubt was refused. Its success came late, so the retry asks again."""
    pay = service("pay", ["x"], invoke=ASYNC, undo=ATTEMPTED)
    story = Story(service("hold", gives=["x"], undo=SYNC), pay)
    story.start("pay")
    story.answer("hold", x=1)
    first = story.take("pay")
    story.wait(TIMEOUT)
    story.refuse("pay", 403)
    story.answer("hold")
    story.start_again()
    story.call_back(first)
    return story


@pytest.mark.parametrize(("is_refunded", "payments"), [(True, 2), (False, 1)])
def test_a_step_of_a_retry_waits_until_the_undo_of_its_earlier_work_has_ended(is_refunded, payments):
    story = refunding_in_a_retry()
    story.answer("hold", x=1)
    assert (story.step("pay").status, len(story.calls("pay"))) == ("pending", 1)
    if is_refunded:
        story.answer("pay")
        story.call_back(story.take("pay"))
    else:
        story.refuse("pay")
    assert (story.state.status, len(set(story.tokens("pay")))) == ("completed", payments)


def test_a_payment_that_the_retry_undid_and_made_anew_is_not_shown_as_carried_over():
    story = refunding_in_a_retry()
    story.answer("pay")
    story.answer("hold", x=1)
    story.call_back(story.take("pay"))
    shown = [(item.status, bool(item.carried_over)) for item in story.items("pay")]
    assert (story.state.status, shown) == ("completed", [("succeeded", False), ("compensated", False)])


@pytest.mark.parametrize("late", ["before", "after"])
def test_a_late_success_that_cannot_be_undone_keeps_its_token(late):
    story, first = unanswered_payment(undo=None)
    if late == "before":
        story.call_back(first)
    story.start_again()
    story.call_back(first)
    story.answer("hold", x=1)
    assert story.tokens("pay") == [first.call.token] * 2


def test_a_token_outlasts_a_retry_that_failed_before_it_could_use_it():
    story, first = unanswered_payment()
    story.start_again()
    story.refuse("hold")
    story.start_again()
    story.answer("hold", x=1)
    story.call_back(first)
    assert (story.tokens("pay"), story.calls("pay", "compensate")) == ([first.call.token] * 2, [])


def test_a_result_outlasts_a_retry_that_failed_before_it_could_use_it():
    story = Story(service("card"), service("bill", gives=["x"]), service("post", ["x"]), log_of("x"))
    story.start("card", fallbacks=[["post"]])
    story.refuse("card")
    story.answer("bill", x=1)
    story.refuse("post")
    story.start_again()
    story.cancel()
    story.refuse("card")
    story.start_again()
    story.refuse("card")
    assert (story.invoked.count("bill"), story.sent("post"), story.log) == (1, [{"x": 1}] * 2, [1])


def test_a_late_success_is_undone_even_if_its_item_never_had_a_turn_in_the_retry():
    story = Story(service("pay", [each("n")], invoke=ASYNC, undo=SYNC))
    story.start("pay", n=[1, 2])
    story.call_back(story.take("pay"))
    story.wait(TIMEOUT)
    second = story.take("pay")
    story.answer("pay")
    story.start_again()
    story.call_back(second)
    story.call_back(story.take("pay"), "declined")
    story.answer("pay")
    assert (story.statuses("pay"), story.is_deactivated) == (["failed", "compensated"], True)
