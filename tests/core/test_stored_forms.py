"""Stored bytes are a promise to every Flow under way. Never update those of a released format."""

import json
from pathlib import Path

import pytest

from argyll.model.definitions.steps import Handling
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.messages import Abandon, Abort, Decline, Offer, Release, Report
from argyll.model.flows.state import Stage
from argyll.store.forms import letters
from argyll.store.forms.encryption import NO_KEYS
from argyll.store.forms.structs import encode
from tests.core.story import ASYNC, SYNC, TIMEOUT, Story, each, optional, service, sub_flow

UNDER_WAY = {
    number: json.loads(Path(__file__).with_name(f"flow_under_way_format_{number}.json").read_text())
    for number in (1, 3)
}
REFUSED, CANCELLED = Failure(Code.REFUSED, "e"), Failure(Code.CANCELLED, "cancelled")


def test_the_bytes_of_a_memo_key():
    story = Story(service("rate", ["pair"], ["rate"], handling=Handling.MEMOIZED))
    story.start("rate", pair={"to": "€", "from": 1.5})
    story.answer("rate", rate=2)
    assert list(story.memos) == ["05a5d67549dc3e0245987ef4a9b61684ee4e4906c0ddcf37e4ffb18116cc85ce"]


def test_the_bytes_of_a_receipt_token_a_signature_and_the_seed_of_a_child():
    story = Story(service("pay", invoke=ASYNC), sub_flow("outer", "pay"), sign_callbacks=True)
    story.start("outer")
    [call] = story.calls("pay")
    assert call.flow_id == "flow-1:outer:6f2922cd003fc3294552f3a28ec2296b"
    assert (call.token, call.signature) == (
        "35ce3513b9e4c4238ab27b3c1a228ce1",
        "991aef9834f99000b6a3c64ab561980e",
    )


@pytest.mark.parametrize(
    ("letter", "text"),
    [
        (
            Report("t", Stage.ENDED, {"x": 1}),
            '{"type":"report","token":"t","stage":"ended","response":{"x":1}}',
        ),
        (
            Report(
                "t", Stage.DEACTIVATED, failure=Failure(Code.GAVE_UP, "e", ("s",), 503), undo_failure=REFUSED
            ),
            '{"type":"report","token":"t","stage":"deactivated",'
            '"failure":{"code":"gave_up","text":"e","steps":["s"],"status":503},'
            '"undo_failure":{"code":"refused","text":"e"}}',
        ),
        (Abort(CANCELLED), '{"type":"abort","failure":{"code":"cancelled","text":"cancelled"}}'),
        (Release(undo=True), '{"type":"release","undo":true}'),
        (Offer("s", "t", {"x": None}), '{"type":"offer","step_id":"s","token":"t","outputs":{"x":null}}'),
        (Decline("t"), '{"type":"decline","token":"t"}'),
    ],
)
def test_the_stored_form_of_a_letter(letter, text):
    assert (encode(letter), letters.read(text, b"", NO_KEYS)) == (text, letter)


@pytest.mark.parametrize(
    ("letter", "text"),
    [
        (
            Report("t", Stage.DEACTIVATED, {}, REFUSED, Failure(Code.REFUSED, "u")),
            '{"type":"report","token":"t","stage":"deactivated","error":"e","undo_error":"u"}',
        ),
        (Abort(CANCELLED), '{"type":"abort","error":"cancelled"}'),
        (Abandon(CANCELLED, 5), '{"type":"abandon","error":"cancelled","at":5}'),
    ],
)
def test_a_letter_of_an_earlier_format_is_read(letter, text):
    assert letters.read(text, b"", NO_KEYS) == letter


def test_the_stored_form_of_what_a_retry_inherits():
    story = Story(service("price", gives=["x"]), service("pay", ["x"]))
    story.start("pay")
    story.answer("price", x=1)
    story.refuse("pay", 503)
    story.retry(story.flow, "heir")
    stored = story.flows["heir"]
    assert stored.records["legacy/price"] == '{"kept":{"inputs":{},"outputs":{"x":1},"items":[]}}'
    inputs = "45fa679977289675167a1e277c1febba4c59b00c64853a8462116f46f1a5f4f7"
    assert json.loads(stored.records["legacy/pay"]) == {"tokens": {inputs: story.tokens("pay")}}


def under_way():
    """A Flow with a Step that is done, one half way, one with a child, and one that waits for an input."""
    story = Story(
        service("price", ["sku"], ["amount"]),
        service("book", [each("seat")], ["ticket"], undo=SYNC, max_retries=1, max_concurrency=1),
        service("lookup", gives=["points"]),
        sub_flow("loyalty", "lookup", gives=["points"]),
        service("mail", ["amount", optional("ticket", deadline=9000)]),
    )
    story.start("mail", "loyalty", sku="\0\ud800", seat=[1, 2, 3])
    story.answer("price", amount=2**70)
    story.answer("book", ticket="a")
    story.refuse("book", 503)
    return story


def test_the_stored_form_of_a_flow_under_way():
    story = under_way()
    stored = story.flows[story.flow]
    due = {name: list(row.owed) for (flow_id, name), row in story.due.items() if flow_id == story.flow}
    assert {"head": stored.head, "records": stored.records, "due": due} == UNDER_WAY[3]


@pytest.mark.parametrize("number", UNDER_WAY)
def test_a_flow_that_was_stored_under_way_runs_to_its_end(number):
    story = under_way()
    stored = story.flows[story.flow]
    stored.head, stored.records = UNDER_WAY[number]["head"], dict(UNDER_WAY[number]["records"])
    story.answer("book", ticket="c")
    story.wait(2 * TIMEOUT)
    story.answer("book", ticket="b")
    story.answer("lookup", points=1)
    story.answer("mail")
    assert [each["ticket"] for each in story.sent("mail")[0]["ticket"]] == ["a", "b", "c"]
    assert (story.state.result, story.is_deactivated) == ({"points": 1}, True)
