import pytest

from argyll.core.items.folds import fold
from argyll.model.definitions.feeds import Feed, FeedState
from argyll.model.definitions.steps import Attribute, Handling, Role
from argyll.model.flows.effects import Contribution
from argyll.model.limits import Limits
from argyll.scripts import Scripts
from tests.core.story import ASYNC, BROKEN, SYNC, TIMEOUT, Story, code, each, log_of, output, service


def folding(step, **inputs):
    story = Story(step, service("end"), log_of("x"))
    story.start(step.id, "end", **inputs)
    return story


def test_a_step_with_no_compensator_folds_its_mapped_outputs_when_it_completes():
    story = folding(service("a", gives=[output("x", "x.cents / 100")]))
    story.answer("a", cents=500)
    assert story.log == [5]
    story.refuse("end")
    assert story.log == [5]


def test_compensated_steps_fold_at_deactivation_in_order_of_completion():
    story = Story(*(service(id, gives=["x"], undo=SYNC) for id in "ab"), service("end"), log_of("x"))
    story.start("a", "b", "end")
    story.answer("b", x="b")
    story.answer("a", x="a")
    assert story.log == []
    story.answer("end")
    assert story.log == ["b", "a"]


@pytest.mark.parametrize(("second", "log"), [(Story.answer, []), (Story.refuse, [[{"n": 2, "x": 20}]])])
def test_only_the_items_that_were_not_undone_fold(second, log):
    story = folding(service("a", [each("n")], ["x"], undo=SYNC), n=[1, 2])
    story.answer("a", x=10)
    story.answer("a", x=20)
    story.refuse("end")
    story.answer("a")
    second(story, "a")
    assert (story.is_deactivated, story.log) == (True, log)


def test_a_failed_step_a_late_success_and_an_absent_output_do_not_fold():
    failed = folding(service("a", [each("n")], ["x"]), n=[1, 2])
    failed.answer("a", x=1)
    failed.refuse("a")
    late = folding(service("a", gives=["x"], invoke=ASYNC))
    late.wait(TIMEOUT)
    late.call_back(late.take("a"), x=1)
    absent = folding(service("a", gives=["x"]))
    absent.answer("a")
    assert failed.log == late.log == absent.log == []


def test_a_memoized_hit_folds():
    story = folding(service("a", gives=["x"], handling=Handling.MEMOIZED))
    story.answer("a", x=1)
    story.start("a")
    assert story.log == [1, 1]


def test_a_flow_reads_a_feed_as_it_was_at_its_start():
    reader = service("reader", ["x", Attribute("seen", Role.FEED, feed_id="log")])
    story = Story(service("a", gives=["x"]), reader, log_of("x"))
    for x in (1, 2):
        story.start("reader")
        story.answer("a", x=x)
    assert [body["seen"] for body in story.sent("reader")] == [[], [1]]


@pytest.mark.parametrize(
    ("text", "value", "event"),
    [("1.0", 1, None), ("true", True, "feed_folded"), (BROKEN, 1, "feed_fold_failed")],
)
def test_a_fold_records_only_a_change_or_a_failure(text, value, event):
    feed = Feed("f", "F", "1", ("x",), code(text))
    before, contribution = FeedState("f", feed.version, 1, 0, 0), Contribution(feed, "a", {"x": 0})
    after, recorded = fold(before, "flow", contribution, Scripts(Limits()).evaluate, Limits(), now=1)
    assert (repr(after.value), recorded and recorded.type) == (repr(value), event)
