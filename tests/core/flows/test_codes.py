"""A failure's code, and that nothing goes by the words of its error."""

import pytest
from msgspec.structs import replace

from argyll.model.calls.attempts import FailedAttempt
from argyll.model.definitions.steps import ValueType
from argyll.store.forms import upgrading
from tests.core.recovery import GARBAGE, SILENCE, Recovery, http, not_undone, order
from tests.core.story import ASYNC, BROKEN, each, output, required, script, service


def codes(story, step_id):
    """Those of the Step's items, of the Step and of the Flow. Their events must say the same."""
    shown = [*(item.code for item in story.items(step_id)), story.step(step_id).code, story.state.code]
    own = [each for kind in ("work_failed", "step_failed") for each in story.events(kind)]
    told = [each for each in own if each["step_id"] == step_id] + story.events("flow_failed")
    assert [each["code"] for each in told] == list(filter(None, shown))
    return shown


def code_without_its_record(error):
    return upgrading.event("flow_failed", {"error": error})["code"]


@pytest.mark.parametrize(
    ("attempt", "code"),
    [
        (http(402), "refused"),
        (http(503), "gave_up"),
        (SILENCE, "gave_up"),
        (GARBAGE, "bad_output"),
        (FailedAttempt("the endpoint's placeholder {x} is in the path, so it cannot be '..'"), "bad_input"),
    ],
)
def test_a_failed_call_gives_its_code_to_the_item_the_step_and_the_flow(attempt, code):
    story = order()
    story.start("ship", amount=5)
    story.fail("charge", attempt)
    assert codes(story, "charge") == [code] * 3
    assert story.step("ship").code == "stopped"
    assert code_without_its_record(story.state.error) == code


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (script("it", BROKEN), ["script"] * 3),
        (service("it", predicate=BROKEN), ["script"] * 2),
        (service("it", [required("n", script=BROKEN)]), ["script"] * 2),
        (script("it", "{}", gives=[output("x", BROKEN)]), [None, "script", "script"]),
        (
            replace(script("it", "{x: 1}", gives=[output("x", type=ValueType.STRING)]), strict=True),
            [None, "bad_output", "bad_output"],
        ),
        (service("it", [each("many")]), ["bad_input"] * 2),
    ],
)
def test_a_step_that_fails_inside_the_engine_has_a_code(step, expected):
    story = Recovery(step)
    story.start("it", n=1, many=list(range(story.policy.limits.work_items + 1)))
    assert codes(story, "it") == expected
    assert code_without_its_record(story.state.error) == expected[-1]


def test_a_flow_step_and_its_flow_have_the_code_of_the_root_cause():
    story = order()
    story.start("outermost", amount=5)
    story.fail("charge", http(503))
    assert codes(story, "outermost") == ["gave_up"] * 3
    assert story.state.error == "step outermost failed: step outer failed: step charge failed: HTTP 503: no"


def test_an_item_that_waits_to_retry_has_no_code_until_a_cancel_stops_it():
    story = order(max_retries=1)
    story.start("ship", amount=5)
    story.fail("charge", http(503))
    assert codes(story, "charge") == [None] * 3
    story.cancel("changed my mind")
    assert codes(story, "charge") == ["stopped", "stopped", "cancelled"]
    errors = [story.step("charge").error, story.state.error]
    assert list(map(code_without_its_record, errors)) == ["stopped", "cancelled"]


def test_a_failed_compensation_has_a_code_of_its_own():
    story = not_undone(failure=http(503))
    assert (story.items("charge")[0].code, story.state.code) == ("gave_up", "refused")
    assert story.events("comp_failed")[0]["code"] == "gave_up"


@pytest.mark.parametrize("words", ["step ship failed: the response is no", "cancelled", "HTTP 500"])
def test_a_services_words_decide_neither_code_nor_blame_nor_doubt(words):
    story = order(invoke=ASYNC)
    story.start("ship", amount=5)
    story.call_back(story.take("charge"), words)
    assert (codes(story, "charge"), story.entries()) == (["refused"] * 3, [])
    assert story.engine.reading.flow(story.flow).head.failed_steps == ("charge",)
