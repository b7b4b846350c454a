import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import Handling, ValueType
from tests.core.story import SYNC, Story, log_of, output, script, service, sub_flow

APPROVED = output("approved", type=ValueType.BOOLEAN)
MISMATCHES = pytest.mark.parametrize(
    ("answer", "words"),
    [
        ({"approved": "no"}, "output 'approved' must be of type boolean, not string"),
        ({"approved": 0}, "output 'approved' must be of type boolean, not number"),
        ({}, "output 'approved' is missing"),
    ],
)


def strict(step):
    return replace(step, strict=True)


@MISMATCHES
def test_a_strict_step_fails_on_a_wrong_output_and_its_work_is_undone(answer, words):
    story = Story(strict(service("check", gives=[APPROVED], undo=SYNC)), service("pay", ["approved"]))
    story.start("pay")
    story.answer("check", **answer)
    assert (story.end_of("check"), story.invoked, story.undone) == (("failed", words), ["check"], ["check"])


@MISMATCHES
def test_any_other_step_completes_and_the_mismatch_is_an_event(answer, words):
    story = Story(service("check", gives=[APPROVED]))
    story.start("check")
    story.answer("check", **answer)
    assert (story.state.result, [each["error"] for each in story.events("output_mismatch")]) == (
        answer,
        [words],
    )


@pytest.mark.parametrize("value", [False, None])
def test_the_declared_type_or_null_is_no_mismatch(value):
    story = Story(strict(service("check", gives=[APPROVED])))
    story.start("check")
    story.answer("check", approved=value)
    assert (story.state.result, story.events("output_mismatch")) == ({"approved": value}, [])


def test_script_and_flow_steps_can_be_strict():
    inner = script("inner", '{approved: "no"}', gives=["approved"])
    for step in (
        script("check", '{approved: "no"}', gives=[APPROVED]),
        sub_flow("check", "inner", gives=[APPROVED]),
    ):
        story = Story(inner, strict(step))
        story.start("check")
        assert "must be of type boolean" in story.state.error


def test_a_wrong_output_of_a_strict_step_is_neither_remembered_nor_folded():
    story = Story(strict(service("check", gives=[APPROVED], handling=Handling.MEMOIZED)), log_of("approved"))
    story.start("check")
    story.answer("check", approved="no")
    assert (story.memos, story.log) == ({}, [])


def test_a_fold_names_the_flow_and_the_step_that_caused_it():
    feed = log_of("x")
    story = Story(script("give", "{x: 1}", gives=["x"]), sub_flow("outer", "give"), feed)
    story.start("outer")
    [event] = story.engine.reading.events(feed.address().aggregate)
    assert (event.data["flow_id"], event.data["step_id"]) == (story.items("outer")[0].child_flow_id, "give")
