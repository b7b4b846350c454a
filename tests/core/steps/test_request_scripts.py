"""What a `request` script does to a call, and what becomes of one that returns nonsense."""

import pytest
from msgspec.structs import replace

from argyll.calls import contents
from argyll.model.calls.attempts import Action, Body, Shaped
from argyll.model.definitions.scripts import Script
from argyll.model.definitions.steps import Http
from argyll.model.flows.messages import Renew
from argyll.model.limits import Limits
from tests.core.recovery import AGAIN, ATTEMPTED, SILENCE, Recovery, order
from tests.core.shaping import action, export
from tests.core.story import Story, required, service


def shaped(result, **options):
    story = export(request="given", response=None, needs=["given"], **options)
    story.start("export", given=result)
    return story


@pytest.mark.parametrize(
    "script",
    [
        Script("argyll", "{json: {n: cents}}"),
        Script("lua", "return {json = {n = cents}}"),
        Script("ale", "{:json {:n cents}}"),
    ],
)
def test_the_script_sees_inputs_by_invocation_name(script):
    story = export(request=script, needs=[required("amount", rename="cents")])
    story.start("export", amount=5)
    assert story.calls()[0].shaped == Shaped(body=Body("application/json", '{"n":5}'))


@pytest.mark.parametrize(
    ("result", "body"),
    [
        ({}, None),
        ({"query": {"a": 1}}, None),
        ({"json": None}, b"null"),
        ({"json": []}, b"[]"),
        ({"form": {}}, b""),
    ],
)
def test_there_is_a_body_only_if_the_script_gives_one(result, body):
    sent = contents.body(shaped(result).calls()[0])
    assert (sent and contents.encoded(sent, {})) == body


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (None, "must return an object with any of json, form, text, query and headers, not null"),
        ([1], "not array"),
        ({"body": 1}, "any of json, form, text, query and headers, and gave the key 'body'"),
        ({"json": 1, "form": {}}, "give json or form, not both"),
        ({"form": "a=1"}, "form must be an object, not string"),
        ({"query": [1]}, "query must be an object, or a list of pairs"),
        ({"form": [["a"]]}, "form must be an object, or a list of pairs"),
        ({"text": 1}, "text must be a string, not number"),
        ({"text": "", "json": 1}, "give json or text, not both"),
        ({"headers": 1}, "headers must be an object, not number"),
        ({"headers": {"X": "a\r\nY: b"}}, "the header X has a line break"),
        ({"headers": {"X": "\0"}}, "unprintable"),
        ({"headers": {"X": "\ud800"}}, "unprintable"),
        ({"headers": {"X\n": "a"}}, "the header name"),
        ({"headers": {"X": ["a"]}}, "must be a string, not array"),
        ({"headers": {"X": "a", "x": "b"}}, "given twice"),
        *(
            ({"headers": {name: "1"}}, f"the header {name} cannot be set")
            for name in ("hOST", "Content-Length", "Transfer-Encoding", "argyll-outcome", "Idempotency-Key")
        ),
    ],
)
def test_nonsense_fails_the_item_with_no_call_and_says_what_was_expected(result, words):
    story = shaped(result, max_retries=3, max_concurrency=1)
    assert words in story.state.error and story.item.error.startswith("request: ")
    assert (story.calls(), story.item.in_doubt, story.is_deactivated, len(story.slots)) == ([], None, True, 0)


def test_a_header_of_the_definition_cannot_be_replaced():
    http = Http(action('{headers: {"api-key": "mine"}}'), headers=(("Api-Key", "theirs"),))
    story = Story(replace(service("export"), http=http))
    story.start("export")
    assert ("api-key cannot be set" in story.state.error, story.calls()) == (True, [])


def test_a_form_whose_names_multiply_is_bounded():
    story = shaped({"form": {"n" * 500: list(range(100))}}, settings={"limits": Limits(body_bytes=10_000)})
    assert "the form is larger than the limit of 10000 bytes" in story.state.error


def test_a_retry_and_a_renewed_claim_send_the_same_request():
    story = shaped({"form": {"a": 1}}, max_retries=1, **AGAIN)
    story.fail("export", SILENCE)
    first, second = story.attempts
    renewed = story.apply(story.flow, Renew(second.call.token, second.claim, story.now))
    assert replace(first.call, attempt=2) == second.call == renewed.call


def refund(script, **options):
    story = order(undo=action(script, **options))
    story.start("ship", amount=5)
    return story


def test_a_compensation_s_script_sees_the_marked_attributes():
    story = refund("{form: this}")
    story.answer("charge", charge_id="c1")
    story.refuse("ship")
    assert story.calls("charge", Action.COMPENSATE)[0].shaped.body.text == "amount=5&charge_id=c1"


def test_the_script_for_work_in_doubt_sees_no_outputs():
    story = refund("{form: this}", base=ATTEMPTED)
    story.fail("charge", SILENCE)
    assert story.calls("charge", Action.COMPENSATE)[0].shaped.body.text == "amount=5"


def test_a_compensation_whose_script_fails_needs_attention_and_can_be_mended():
    story: Recovery = refund("{form: 1 / 0}")
    story.answer("charge", charge_id="c1")
    story.refuse("ship")
    assert (story.undone, story.entries(), story.is_deactivated) == ([], [("not_undone", "charge")], True)

    story.redefine(order(undo=action("{query: {id: charge_id}}")).catalog.steps["charge"])
    story.say("undo")
    assert story.calls("charge", Action.COMPENSATE)[0].shaped.query == "id=c1"
