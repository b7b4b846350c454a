import pytest

from argyll.model.flows.views import FlowQuery
from tests.core.recovery import Recovery, not_undone
from tests.core.story import each, output, required, service, sub_flow


def tags_for(value):
    story = Recovery(service("create", gives=[output("order", indexed=True)]))
    story.start("create")
    story.answer("create", order=value)
    return story.state.tags


@pytest.mark.parametrize(
    ("value", "tags"),
    [
        ("A-1", ("order:A-1",)),
        (7, ("order:7",)),
        (["a", 1.5, "a", None, ["b"]], ("order:1.5", "order:a")),
        (True, ()),
        ({"id": 1}, ()),
        (["x" * 494, "y" * 495], ("order:" + "x" * 494,)),
    ],
)
def test_an_indexed_attribute_tags_its_flow_with_strings_and_numbers(value, tags):
    assert tags_for(value) == tags


def test_a_flow_keeps_its_first_hundred_tags():
    assert set(tags_for(list(range(150)))) == {f"order:{number}" for number in range(100)}


def test_inputs_items_and_children_tag_the_root_and_a_retry_has_the_same_tags():
    story = Recovery(
        service("create", [each("sku")], [output("order", indexed=True)]),
        sub_flow("outer", "create", [required("sku", indexed=True)], ["order"]),
        service("mail", ["order"]),
    )
    story.start("outer", "mail", sku=["A"])
    while [attempt for attempt in story.unanswered if attempt.call.step_id == "create"]:
        story.answer("create", order=1)
    story.refuse("mail")
    assert story.state.tags == ("order:1", "sku:A")
    story.try_again()
    assert story.state.tags == ("order:1", "sku:A")


def test_a_summary_tells_the_root_cause_the_entries_and_the_retry():
    story = not_undone("outer")
    [summary] = story.engine.reading.flows(FlowQuery()).flows
    assert (summary.goals, summary.failed_step, summary.attention) == (("outer",), "outer", 1)
    assert (summary.error, summary.retried_by) == (story.state.error, None)
    story.try_again()
    later, earlier = story.engine.reading.flows(FlowQuery()).flows
    assert (earlier.retried_by, earlier.attention, later.attention) == (later.id, 0, 1)
