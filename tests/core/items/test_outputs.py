import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import Handling, OnFailure, ValueType
from argyll.model.errors import Invalid
from tests.core.recovery import Recovery, order
from tests.core.story import ASYNC, SYNC, TIMEOUT, Story, each, log_of, output, script, service, sub_flow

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


@pytest.mark.parametrize("on_failure", OnFailure)
def test_an_output_of_another_type_fails_any_step_and_its_work_is_undone(on_failure):
    check = service("check", gives=[APPROVED], undo=SYNC, on_failure=on_failure)
    story = Story(check, service("pay", ["approved"]))
    story.start("pay")
    story.answer("check", approved="no")
    assert (story.state.code, story.invoked, story.undone) == ("bad_output", ["check"], ["check"])


@pytest.mark.parametrize(
    ("declared", "status"), [("array", "completed"), ("number", "completed"), ("string", "failed")]
)
def test_a_for_each_step_declares_the_type_of_its_list_or_of_what_each_item_gives(declared, status):
    story = Story(strict(service("take", [each("sku")], [output("taken", type=ValueType(declared))])))
    story.start("take", sku=["tea"])
    story.answer("take", taken=1)
    assert story.state.status == status


def test_a_missing_output_is_only_an_event_unless_the_step_is_strict():
    story = Story(service("check", gives=[APPROVED]))
    story.start("check")
    story.answer("check")
    assert story.state.result == {}
    assert [each["error"] for each in story.events("output_mismatch")] == ["output 'approved' is missing"]


def test_a_retry_does_not_carry_over_an_output_that_is_of_another_type_by_now():
    story = Recovery(service("check", gives=["approved"]), service("pay", ["approved"]))
    story.start("pay")
    story.answer("check", approved="no")
    story.refuse("pay")
    story.redefine(service("check", gives=[APPROVED]))
    story.try_again()
    assert (story.state.code, story.invoked) == ("bad_output", ["check", "pay"])


@pytest.mark.parametrize("gives", [output("charge", rename="id"), output("charge", "charge.id")])
def test_a_callback_that_gives_no_output_is_refused_while_it_could_settle_the_item(gives):
    story = Story(service("pay", gives=[gives], invoke=ASYNC))
    story.start("pay")
    attempt = story.take("pay")
    with pytest.raises(Invalid, match="gives none of the outputs of step 'pay'"):
        story.call_back(attempt, status="failed")
    story.call_back(attempt, id=1)
    story.call_back(attempt, status="failed")
    assert story.state.result == {"charge": 1}


def test_such_a_callback_is_no_late_success_either():
    story = Story(service("pay", gives=["charge"], invoke=ASYNC, undo=SYNC))
    story.start("pay")
    story.wait(TIMEOUT)
    with pytest.raises(Invalid):
        story.call_back(story.take("pay"), status="failed")
    assert (story.undone, story.items("pay")[0].in_doubt) == ([], True)


@pytest.mark.parametrize(("gives", "body"), [([], {"status": "ok"}), (["id"], {}), (["id"], {"id": None})])
def test_a_callback_may_be_empty_or_give_null_and_a_step_with_no_outputs_takes_any(gives, body):
    story = Story(service("pay", gives=gives, invoke=ASYNC))
    story.start("pay")
    story.call_back(story.take("pay"), **body)
    assert story.state.status == "completed"


@pytest.mark.parametrize("value", [False, None])
def test_the_declared_type_or_null_is_no_mismatch(value):
    story = Story(strict(service("check", gives=[APPROVED])))
    story.start("check")
    story.answer("check", approved=value)
    assert (story.state.result, story.events("output_mismatch")) == ({"approved": value}, [])


def test_the_types_hold_for_script_and_flow_steps():
    inner = script("inner", '{approved: "no"}', gives=["approved"])
    for step in (
        script("check", '{approved: "no"}', gives=[APPROVED]),
        sub_flow("check", "inner", gives=[APPROVED]),
    ):
        story = Story(inner, step)
        story.start("check")
        assert "must be of type boolean" in story.state.error


def test_a_wrong_output_is_neither_remembered_nor_folded():
    story = Story(service("check", gives=[APPROVED], handling=Handling.MEMOIZED), log_of("approved"))
    story.start("check")
    story.answer("check", approved="no")
    assert (story.memos, story.log) == ({}, [])


def test_a_fold_names_the_flow_and_the_step_that_caused_it():
    feed = log_of("x")
    story = Story(script("give", "{x: 1}", gives=["x"]), sub_flow("outer", "give"), feed)
    story.start("outer")
    [event] = story.engine.reading.events(feed.address().aggregate)
    assert (event.data["flow_id"], event.data["step_id"]) == (story.items("outer")[0].child_flow_id, "give")


@pytest.mark.parametrize("goal", ["charge", "ship"])
def test_a_200_that_has_none_of_the_outputs_is_no_payment(goal):
    story = order(max_retries=3)
    story.start(goal, amount=5)
    story.answer("charge", status="declined")
    assert (story.state.code, story.entries()) == ("bad_output", [("in_doubt", "charge")])
    assert (story.invoked, story.undone) == (["charge"], [])


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        (service("find", gives=["id"]), {}),
        (service("find"), {"found": False}),
        (service("find", gives=["id", "found"]), {"found": False}),
        (service("find", gives=["id"], handling=Handling.PURE), {"found": False}),
        (service("find", gives=[output("id", "id?.data")]), {"found": False}),
    ],
)
def test_an_answer_may_still_leave_outputs_out(step, answer):
    story = Story(step)
    story.start("find")
    story.answer("find", **answer)
    assert story.state.status == "completed"
