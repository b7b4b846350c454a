"""What a `response` script makes of an answer."""

import pytest

from argyll.model.definitions.scripts import Script
from argyll.model.definitions.steps import ValueType
from argyll.model.limits import Limits
from tests.core.recovery import AGAIN, SILENCE
from tests.core.shaping import Shaping, action, export
from tests.core.story import SYNC, TIMEOUT, output, service


def started(**options):
    story = export(**options)
    story.start("export")
    return story


def test_the_script_sees_the_answer_and_the_inputs_and_mappings_then_apply():
    gives = [output("seen", "seen.all")]
    story = Shaping(service("export", ["month"], gives, action(response="{outputs: {all: this}}")))
    story.start("export", month=5)
    story.respond([1], 404, {"X-Why": "gone"})
    seen = {"status": 404, "headers": {"x-why": "gone"}, "body": [1], "inputs": {"month": 5}, "state": None}
    assert story.state.result == {"seen": seen | {"links": {}, "binary": False}}


def test_an_empty_lua_table_is_an_array_where_one_is_declared():
    invoke = action(response=Script("lua", "return {outputs = {rows = {}}}"))
    story = Shaping(service("export", [], [output("rows", type=ValueType.ARRAY)], invoke))
    story.start("export")
    story.respond()
    assert story.state.result == {"rows": []}


@pytest.mark.parametrize(
    ("status", "body", "end", "in_doubt"),
    [
        (200, {"file": "f"}, "succeeded", None),
        (200, [1], "failed", True),
        (404, None, "failed", None),
        (503, None, "not_completed", None),
    ],
)
def test_null_is_as_if_there_were_no_script(status, body, end, in_doubt):
    story = started(response="null", max_retries=1)
    story.respond(body, status)
    assert (story.item.status, story.item.in_doubt) == (end, in_doubt)


def test_fail_is_for_good_and_ends_the_doubt_of_earlier_attempts():
    story = started(undo=SYNC, max_retries=5, **AGAIN)
    story.fail("export", SILENCE)
    story.respond({"fail": "the response is a refusal"}, 200)
    assert (story.item.error, story.item.in_doubt, story.entries()) == ("the response is a refusal", None, [])
    story.start_again()
    assert story.token_count("export") == 2


@pytest.mark.parametrize(
    ("earlier", "status", "in_doubt"),
    [
        ([SILENCE], 401, True),
        ([SILENCE], 422, True),
        ([SILENCE], 402, None),
        ([], 504, True),
        ([], 400, None),
    ],
)
def test_fail_on_another_status_leaves_the_doubt_to_the_status(earlier, status, in_doubt):
    story = started(undo=SYNC, max_retries=5, **AGAIN)
    for failure in earlier:
        story.fail("export", failure)
    story.respond({"fail": "declined"}, status)
    assert (story.item.error, story.item.in_doubt) == ("declined", in_doubt)


def test_no_script_sees_a_409_after_doubt():
    story = started(undo=SYNC, max_retries=5, **AGAIN)
    story.fail("export", SILENCE)
    story.respond({"fail": "declined"}, 409)
    story.respond({"outputs": {"file": 1}})
    assert story.state.result == {"file": 1}


def test_fail_leaves_the_doubt_if_the_service_may_only_be_refusing_changed_inputs():
    story = export(service("pick", gives=["month"], undo=SYNC), needs=["month"], undo=SYNC)
    story.start("export")
    story.answer("pick", month=1)
    story.fail("export", SILENCE)
    story.answer("pick")
    story.start_again()
    story.answer("pick", month=2)
    story.respond({"fail": "this key was used with other values"}, 400)
    assert story.entries() == [("in_doubt", "export")]


@pytest.mark.parametrize(
    ("result", "status", "headers", "delay"),
    [
        ({"retry": "busy"}, 200, {}, 0),
        ({"retry": "busy", "after": 700}, 400, {"Retry-After": "9"}, 700),
        ({"retry": "busy"}, 429, {"Retry-After": "9"}, 9000),
    ],
)
def test_retry_spends_a_retry_whatever_the_status(result, status, headers, delay):
    story = started(max_retries=1, **AGAIN)
    began = story.now
    story.respond(result, status, headers)
    story.wait(delay)
    assert story.attempts[1].claimed_at - began == delay
    story.respond(result, status, headers)
    assert (story.state.error, story.token_count("export")) == ("step export failed: busy", 1)


@pytest.mark.parametrize("result", [{"retry": "the call failed"}, {"retry": 1}])
@pytest.mark.parametrize(("status", "in_doubt"), [(200, True), (500, True), (503, True), (400, None)])
def test_retries_that_run_out_and_a_script_s_error_leave_the_doubt_of_the_status(result, status, in_doubt):
    story = started()
    story.respond(result, status)
    assert (story.item.status, story.item.in_doubt) == ("failed", in_doubt)


def test_a_script_that_raises_on_a_2xx_is_not_retried_and_needs_attention():
    story = started(response="1 / 0", undo=SYNC, max_retries=5)
    story.respond({})
    assert story.item.error.startswith("response: line 1") and "HTTP 200" in story.item.error
    assert (len(story.calls()), story.entries()) == (1, [("in_doubt", "export")])


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (True, "must return null, or an object with one of outputs, fail, retry and follow, not boolean"),
        ({}, "and gave no key"),
        ({"output": {}}, "and gave 'output'"),
        ({"outputs": {}, "fail": "x"}, "and gave 'fail', 'outputs'"),
        ({"outputs": [1]}, "outputs must be of type object, not array"),
        ({"outputs": {}, "after": 1}, "outputs takes no other key"),
        ({"retry": "x", "state": 1}, "retry takes only after"),
        ({"fail": None}, "fail must be of type string, not null"),
        ({"follow": None}, "follow must be of type string, not null"),
        ({"follow": "/a", "after": "1"}, "after must be of type number"),
        ({"follow": "/a", "after": True}, "after must be of type number"),
        ({"follow": "/a", "after": -1}, "after must be from 0"),
        ({"follow": "/a", "after": 10**30}, "after must be from 0"),
        ({"follow": "/a", "state": "x" * 1000}, "state is larger than the limit of 1000 bytes"),
        ({"follow": "//other.example/a"}, "must have the endpoint's scheme, host and port"),
    ],
)
def test_nonsense_fails_the_item_and_says_what_was_expected(result, words):
    story = started(max_retries=3, settings={"limits": Limits(body_bytes=1000)})
    story.respond(result)
    assert words in story.item.error
    assert (len(story.calls()), story.item.in_doubt, story.is_deactivated) == (1, True, True)


def test_of_an_attempt_that_was_superseded_only_outputs_count():
    story = started(max_retries=1, **AGAIN)
    first = story.take("export")
    story.wait(3 * TIMEOUT)
    for result in ({"fail": "no"}, {"follow": "/jobs/1"}, "nonsense"):
        story.respond(result, attempt=first)
    assert (story.item.status, story.requests) == ("active", ["POST /v1/exports"] * 2)
    story.respond({"outputs": {"file": "f"}}, attempt=first)
    assert story.state.result == {"file": "f"}
