import pytest

from argyll.model.calls.attempts import Success
from argyll.model.flows.messages import Ended
from argyll.model.limits import Limits
from tests.core.story import ASYNC, Story, each, script, service


def test_several_for_each_inputs_multiply_and_a_value_that_is_no_array_is_one_element():
    story = Story(service("use", [each("a"), each("b"), each("c")], parallelism=9))
    story.start("use", a=[1, 2], b=["x", "y"], c=0)
    assert story.sent("use") == [{"a": a, "b": b, "c": 0} for a in (1, 2) for b in "xy"]
    assert len(set(story.tokens("use"))) == 4


def test_with_some_the_elements_are_the_candidates():
    story = Story(service("use", [each("n", collect="some")], parallelism=9))
    story.start("use", init={"n": [[1, 2], 3]})
    assert story.sent("use") == [{"n": [1, 2]}, {"n": 3}]


def test_outputs_are_lists_in_item_order_without_the_items_that_lack_them():
    story = Story(service("use", [each("number", rename="n")], ["y"], parallelism=3))
    story.start("use", number=[1, 2, 3])
    story.answer("use", 2, y="c")
    story.answer("use", 1)
    story.answer("use", y="a")
    assert story.state.result == {"y": [{"n": 1, "y": "a"}, {"n": 3, "y": "c"}]}


@pytest.mark.parametrize(("n", "y"), [([], []), ([4], [{"n": 4, "y": 8}])])
def test_no_element_or_one_still_gives_a_list(n, y):
    story = Story(script("double", "{y: n * 2}", [each("n")], ["y"]))
    story.start("double", n=n)
    assert story.state.result == {"y": y}


def test_a_script_that_gives_no_object_gives_result():
    story = Story(script("sum", "1 + 2", gives=["result"]))
    story.start("sum")
    assert story.state.result == {"result": 3}


def test_an_item_that_awaits_a_callback_counts_against_parallelism():
    story = Story(service("use", [each("n")], invoke=ASYNC, parallelism=2))
    story.start("use", n=[1, 2, 3])
    assert story.statuses("use") == ["active", "active", "pending"]
    story.call_back(story.take("use", 1))
    assert story.statuses("use") == ["active", "succeeded", "active"]


def test_an_item_that_waits_to_retry_gives_up_its_turn_and_then_goes_first():
    story = Story(service("use", [each("n")], max_retries=1, init_backoff=100))
    story.start("use", n=[1, 2, 3])
    story.refuse("use", 503)
    story.wait(200)
    assert story.statuses("use") == ["not_completed", "active", "pending"]
    story.answer("use")
    assert [body["n"] for body in story.sent("use")] == [1, 2, 1]


def test_a_permanent_failure_fails_the_step_at_once_and_nothing_more_of_it_is_called():
    story = Story(service("use", [each("n")], parallelism=3, max_retries=5, init_backoff=0))
    story.start("use", n=[1, 2, 3, 4])
    story.refuse("use")
    assert story.end_of("use") == ("failed", "use said 422")
    assert story.statuses("use") == ["failed", "active", "active", "failed"]
    story.answer("use")
    story.refuse("use", 503)
    assert (story.statuses("use")[1:3], len(story.sent("use"))) == (["succeeded", "failed"], 3)


def test_a_product_past_the_limit_fails_before_anything_is_expanded():
    story = Story(service("use", [each("a"), each("b"), each("c")]))
    story.start("use", **{name: list(range(1000)) for name in "abc"})
    assert story.step("use").error == "for_each gives 1000000000 work items, and the limit is 10000"


def test_outputs_that_are_too_large_together_fail_the_step():
    story = Story(service("use", [each("n")], ["y"]), limits=Limits(output_bytes=100))
    story.start("use", n=[1, 2, 3])
    story.answer("use", y="." * 40)
    story.answer("use", y="." * 40)
    assert story.step("use").error == "the outputs together are larger than the limit of 100 bytes"


def test_one_item_of_ten_thousand_settles_without_reading_or_writing_the_others():
    story = Story(service("use", [each("n")], ["y"]))
    stored = story.flows[story.start("use", n=list(range(10_000)))]
    first = story.take("use")
    ended = Ended(first.call.token, first.call.action, first.claim, Success({"y": 1}))
    second = story.apply(story.flow, ended, claim="next")
    touched = {"step/use", f"item/{first.call.token}", f"item/{second.call.token}"}
    assert (set(story.writes), set(story.store.reads)) == (touched, {*touched, "inputs/use"})
    assert len(stored.head) + sum(len(stored.records[name]) for name in touched) < 1500


def test_a_transition_that_runs_out_of_time_leaves_the_rest_to_the_next():
    story = Story(script("double", "{y: n * 2}", [each("n", match="true")], ["y"], predicate="n != 2"))
    story.out_of_time = lambda: True
    story.start("double", n=[1, 2, 3])
    assert (story.state.result, story.due) == ({"y": [{"n": 1, "y": 2}, {"n": 3, "y": 6}]}, {})
