import pytest

from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.steps import Attribute, Role
from argyll.model.errors import Conflict
from argyll.model.flows.messages import Cancel
from argyll.model.waiting.exclusive import OnConflict
from tests.core.story import SYNC, Story, log_of, script, service, sub_flow


def billing(*more):
    return Story(service("bill", ["who"]), *more)


def billed(story):
    return [body["who"] for body in story.sent("bill")]


def ahead_of(story, flow_id):
    [wait] = story.view(flow_id).executions["bill"].waiting_for
    return wait.kind, wait.key, wait.flow_id


def rejecting(*keys):
    return FlowRequest((("bill",),), {"who": ["late"]}, exclusive=keys, on_conflict=OnConflict.REJECT)


def test_flows_with_one_key_run_one_at_a_time_in_the_order_of_their_starts():
    story = billing()
    flows = [story.start("bill", who=n, exclusive=["ann"]) for n in range(3)]
    story.start("bill", who="other", exclusive=["bob"])
    assert billed(story) == [0, "other"]
    assert ahead_of(story, flows[2]) == ("exclusive", "ann", flows[0])

    story.answer("bill")
    assert billed(story) == [0, "other", 1]
    assert ahead_of(story, flows[2]) == ("exclusive", "ann", flows[1])


def test_a_queued_flow_is_owed_nothing_while_it_waits():
    story = billing()
    first, _ = (story.start("bill", who=n, exclusive=["ann"]) for n in range(2))
    assert {flow_id for flow_id, _ in story.due} == {first}


def test_a_flow_takes_all_its_keys_or_none_and_is_passed_by_no_later_one():
    story = billing()
    story.start("bill", who="a", exclusive=["a"])
    both = story.start("bill", who="both", exclusive=["a", "b"])
    last = story.start("bill", who="b", exclusive=["b"])
    assert (billed(story), ahead_of(story, last)) == (["a"], ("exclusive", "b", both))

    story.answer("bill")
    assert billed(story) == ["a", "both"]
    story.answer("bill")
    assert billed(story) == ["a", "both", "b"]


def test_cancelling_a_queued_flow_runs_none_of_it_and_lets_those_behind_it_go():
    story = billing()
    story.start("bill", who="a", exclusive=["a"])
    both = story.start("bill", who="both", exclusive=["a", "b"])
    story.start("bill", who="b", exclusive=["b"])

    story.tell(both, Cancel(None))
    assert story.view(both).deactivated_at
    assert billed(story) == ["a", "b"]


def test_a_flow_that_is_cancelled_as_its_turn_comes_passes_the_turn_on():
    story = billing()
    flows = [story.start("bill", who=n, exclusive=["ann"]) for n in range(3)]
    story.apply(flows[0], Cancel(None))
    story.apply(flows[0], story.take("bill").ended(None))
    story.tell(flows[1], Cancel(None))
    assert billed(story) == [0, 2]


def test_keys_are_held_until_the_rollback_of_a_child_has_ended():
    story = billing(
        service("take", gives=["taken"], undo=SYNC),
        sub_flow("inner", "take", gives=["done"]),
    )
    story.start("inner", "bill", who="first", exclusive=["tea"])
    story.start("bill", who="second", exclusive=["tea"])
    story.answer("take", taken=1)
    story.refuse("bill")
    assert (story.undone, billed(story)) == (["take"], ["first"])
    story.answer("take")
    assert billed(story) == ["first", "second"]


def test_a_queued_flow_reads_what_the_last_holder_folded_as_it_deactivated():
    reads_log = Attribute("seen", Role.FEED, feed_id="log")
    story = Story(service("take", [reads_log], ["taken"], undo=SYNC), log_of("taken"))
    story.start("take", exclusive=["tea"])
    story.start("take", exclusive=["tea"])
    story.answer("take", taken=1)
    assert story.sent("take") == [{"seen": []}, {"seen": [1]}]


def test_not_even_a_script_runs_before_the_keys_are_held():
    story = billing(script("sum", "{n: 1}", gives=["n"]))
    story.start("bill", who=1, exclusive=["ann"])
    story.start("sum", exclusive=["ann"])
    assert (story.state.status, story.step("sum").status) == ("active", "pending")
    story.answer("bill")
    assert (story.state.result, story.store.queues.flows) == ({"n": 1}, {})


def test_a_retry_joins_the_end_of_the_same_queues():
    story = billing()
    failed = story.start("bill", who="retried", exclusive=["ann"])
    story.refuse("bill")
    holder = story.start("bill", who="holder", exclusive=["ann"])
    retry = story.retry(failed)
    story.start("bill", who="later", exclusive=["ann"])
    assert ahead_of(story, retry) == ("exclusive", "ann", holder)
    story.answer("bill")
    story.answer("bill")
    assert billed(story) == ["retried", "holder", "retried", "later"]


def test_a_retry_that_is_cancelled_in_the_queue_passes_its_results_on():
    story = Story(service("quote", gives=["who"]), service("bill", ["who"]), service("hold"))
    failed = story.start("bill", exclusive=["ann"])
    story.answer("quote", who="ann")
    story.refuse("bill")
    story.start("hold", exclusive=["ann"])
    story.tell(story.retry(failed), Cancel(None))
    story.retry(failed)
    story.answer("hold")
    assert story.invoked == ["quote", "bill", "hold", "bill"]


def test_a_rejected_start_names_the_key_and_the_flow_ahead_and_stores_nothing():
    story = billing()
    story.start("bill", who=1, exclusive=["a"])
    waiting = story.start("bill", who=2, exclusive=["a", "b"])
    with pytest.raises(Conflict, match=f"key 'b' is taken by flow '{waiting}'"):
        story.create("late", rejecting("b", "c"))
    assert "late" not in story.flows
    story.create("late", rejecting("c"))


def test_a_repeated_start_is_known_by_its_id_before_it_could_be_rejected():
    story = billing()
    story.create("once", rejecting("a"))
    story.start("bill", who=2, exclusive=["a"])
    story.create("once", rejecting("a"))
    story.answer("bill")
    story.create("once", rejecting("a"))
    assert billed(story) == ["late", 2]
    for other_keys in (["b"], []):
        with pytest.raises(Conflict, match="was started with other"):
            story.create("once", rejecting(*other_keys))
