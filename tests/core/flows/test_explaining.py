"""What a Flow's state tells a person, so that neither the console nor the command has to work it out."""

import pytest

from argyll.model.definitions.steps import Backoff
from argyll.model.errors import Conflict
from argyll.model.flows.messages import Cancel
from tests.core.recovery import SILENCE, Recovery, http, in_doubt, not_undone, order, refunding
from tests.core.story import ASYNC, SYNC, each, output, required, service, sub_flow

DAY = 86_400_000


def choices(story):
    [entry] = story.state.attention
    return {each.action: each.needs for each in entry.choices}


@pytest.mark.parametrize("backoff", list(Backoff))
def test_the_last_retry_comes_when_the_first_said_that_it_would(backoff):
    story = order(max_retries=7, init_backoff=1000, max_backoff=5000, backoff_type=backoff)
    story.start("ship", amount=5)
    story.fail("charge", http(503))
    [first] = story.items("charge")
    assert (first.retry_count, first.max_retries) == (1, 7)
    about = pytest.approx(first.gives_up_at, abs=(first.gives_up_at - first.started_at) / 10)  # the jitter
    while (item := story.items("charge")[0]).next_retry_at:
        assert item.gives_up_at == about
        story.wait(item.next_retry_at - story.store.now())
        story.fail("charge", http(503))
    assert (item.code, item.completed_at) == ("gave_up", about)
    assert (item.max_retries, item.gives_up_at) == (None, None)


@pytest.mark.parametrize(("failure", "after"), [(http(503), None), (SILENCE, DAY)])
def test_retries_without_a_limit_end_only_with_the_key_of_work_in_doubt(failure, after):
    story = order(max_retries=-1)
    story.start("ship", amount=5)
    story.fail("charge", failure)
    [item] = story.items("charge")
    assert (item.max_retries, item.gives_up_at) == (None, after and item.started_at + after)


def test_a_refund_is_given_up_after_a_day_and_not_when_its_retries_are_spent():
    story = refunding(max_retries=None)
    story.fail("charge", http(503))
    [item] = story.items("charge")
    assert (item.max_retries, item.gives_up_at) == (None, story.store.now() + DAY)


def test_an_entry_has_its_own_call_and_the_actions_that_would_be_taken():
    story, attempt = in_doubt("outer")
    [entry] = story.state.attention
    assert (entry.inputs, entry.sent.action, entry.sent.key) == ({"amount": 5}, "invoke", attempt.call.token)
    assert choices(story) == {"undo": ["outputs"], "undone": [], "stands": []}
    with pytest.raises(Conflict, match="without the outputs"):
        story.say("undo")
    story.say("undo", outputs={"charge_id": "c1"})
    assert choices(story) == {"undone": []}  # the refund is under way
    refund = story.fail("charge", http(422))
    assert story.state.attention[0].sent.key == refund.call.idempotency_key


def test_an_undo_in_doubt_needs_a_fresh_key_once_its_own_may_be_forgotten():
    story = not_undone(failure=SILENCE)
    assert choices(story)["undo"] == []
    story.wait(DAY + 1)
    assert choices(story)["undo"] == ["fresh_key"]


def test_an_entry_masks_what_is_sensitive():
    card, receipt = required("card", sensitive=True), output("receipt", sensitive=True)
    story = Recovery(service("pay", [card], [receipt], undo=SYNC), service("ship", ["receipt"]))
    story.start("ship", card="4242424242424242")
    story.answer("pay", receipt="r-123456789")
    story.refuse("ship")
    story.fail("pay", http(422))
    [entry] = story.state.attention
    assert (entry.inputs, entry.outputs) == ({"card": "[sensitive]"}, {"receipt": "[sensitive]"})


def test_the_failed_child_is_the_one_of_the_root_cause():
    story = Recovery(service("pay", ["n"]), sub_flow("all", "pay", [each("n")], parallelism=3))
    story.start("all", n=[1, 2, 3])
    story.refuse("pay", nth=1)
    story.refuse("pay", status=400)
    assert (
        story.state.failed_child == story.items("all")[1].child_flow_id != story.items("all")[0].child_flow_id
    )


def test_the_reason_for_abandoning_a_flow_that_has_failed_is_recorded():
    story = order(invoke=ASYNC)
    story.start("ship", amount=5)
    story.take("charge")
    story.cancel("not wanted")
    for _ in range(2):
        story.tell(story.flow, Cancel("the bank is down", abandon=True))
    assert [event["note"] for event in story.events("flow_abandoned")] == ["the bank is down"]
    assert story.state.error == "cancelled: not wanted"
