"""A retry reaches into sub-flows."""

import pytest

from argyll.model.calls.attempts import Success
from argyll.model.flows.due import RESUME
from argyll.model.flows.messages import Callback, Due
from tests.core.story import ASYNC, SYNC, TIMEOUT, Story, each, log_of, service, sub_flow

PRICE = service("price", ["sku"], ["amount"])
PAY = service("pay", ["amount"], invoke=ASYNC, undo=SYNC)
BUY = sub_flow("buy", "pay", ["sku"])


def give_up_on_payment(story):
    story.answer("price", amount=5)
    story.wait(TIMEOUT)
    return story.take("pay")


@pytest.mark.parametrize("goal", ["buy", "shop"])
def test_a_child_at_any_depth_keeps_its_results_and_tokens_through_a_chain_of_retries(goal):
    story = Story(PRICE, PAY, BUY, sub_flow("shop", "buy", ["sku"]), log_of("amount"))
    story.start(goal, sku="A")
    first = give_up_on_payment(story)
    story.start_again()
    story.wait(TIMEOUT)
    story.start_again()
    story.call_back(first)
    story.call_back(story.take("pay", 1))
    assert (story.state.status, story.undone, story.log) == ("completed", [], [5])
    assert (story.invoked.count("price"), story.tokens("pay")) == (1, [first.call.token] * 3)


@pytest.mark.parametrize("sku", ["A", "B"])
def test_a_child_keeps_tokens_but_no_results_once_something_upstream_runs_again(sku):
    story = Story(
        service("pick", gives=["sku"], undo=SYNC), PRICE, PAY, BUY, sub_flow("shop", "buy", ["sku"])
    )
    story.start("shop")
    story.answer("pick", sku="A")
    first = give_up_on_payment(story)
    story.answer("pick")
    story.start_again()
    story.refuse("pick")  # this retry never comes to start a child
    story.start_again()
    story.answer("pick", sku=sku)
    story.answer("price", amount=5)
    assert story.tokens("pay") == [first.call.token] * 2


def test_each_child_takes_over_from_that_of_the_same_element_and_redoes_what_was_undone():
    story = Story(PRICE, PAY, sub_flow("buy", "pay", [each("sku")]), log_of("amount"))
    story.start("buy", sku=["A", "B"])
    story.answer("price", amount=3)
    story.call_back(story.take("pay"))
    give_up_on_payment(story)
    story.answer("pay")
    story.start_again()
    story.call_back(story.take("pay"), "declined")  # so B has no turn
    story.start_again()
    story.call_back(story.take("pay"))
    assert [body["amount"] for body in story.sent("pay")] == [3, 5, 3, 3, 5]
    tokens = story.tokens("pay")
    assert (tokens[4], len(set(tokens)), story.log) == (tokens[1], 4, [3, 5])


def retry_until_the_child_is_about_to_begin():
    story = Story(PRICE, PAY, BUY)
    story.start("buy", sku="A")
    first = give_up_on_payment(story)
    story.retry(story.flow, "retry")
    story.apply("retry", Due(RESUME))
    story.flow = "retry"
    return story, first.call, story.items("buy")[0].child_flow_id


@pytest.mark.parametrize("asked", [False, True])
def test_a_late_success_is_undone_once_whether_or_not_a_lost_beginning_had_asked_for_its_token(asked):
    story, first, child = retry_until_the_child_is_about_to_begin()
    if asked:
        story.lose(child, Due(RESUME))
    story.tell(first.flow_id, Callback("pay", first.token, first.action, Success({}), first.signature))
    story.wait(TIMEOUT)
    story.answer("pay", -1)
    story.wait(TIMEOUT)
    undone = [(call.flow_id, call.token) for call in story.calls("pay", "compensate")]
    assert undone == [(child if asked else first.flow_id, first.token)]
    assert len(set(story.tokens("pay"))) == (1 if asked else 2)


def test_a_child_whose_earlier_child_has_been_deleted_starts_from_nothing():
    story, first, _ = retry_until_the_child_is_about_to_begin()
    story.delete(first.flow_id)
    story.work()
    story.answer("price", amount=5)
    assert len(set(story.tokens("pay"))) == 2
