import json

import pytest
from msgspec.structs import replace

from argyll.calls import answers
from argyll.calls.redaction import Redactor
from argyll.calls.transport import Answer
from argyll.model.calls.attempts import Action, FailedAttempt, Success
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.scripts import Script
from argyll.model.errors import Conflict, Undecryptable
from argyll.model.values.digests import digest
from argyll.store.forms.encryption import Keys, new_key
from tests.core.recovery import SILENCE, TOLERANT, Recovery
from tests.core.shaping import Shaping, action, following
from tests.core.story import SYNC, each, log_of, output, required, script, service, sub_flow

CARD, OTHER, MASK = "5105105105105100", "4012888888881881", "[sensitive]"


def card(name="card", **fields):
    return required(name, sensitive=True, **fields)


def readable(story):
    """All that is stored, or shown with no `reveal`."""
    views = [(story.view(id), story.recorded(id)) for id in story.flows]
    return repr([story.store.flows, story.store.due.rows, views])


def test_a_service_and_its_compensation_get_the_value_under_any_name_and_readers_do_not():
    story = Recovery(
        service("charge", [card(rename="pan", compensated=True)], ["id"], undo=SYNC),
        service("ship", ["id", required("card", rename="number")]),
    )
    story.start("ship", card=CARD)
    story.answer("charge", id=1)
    story.fail("ship", FailedAttempt(f"{CARD} is blocked"))
    assert story.sent("charge") == story.sent("charge", Action.COMPENSATE) == [{"pan": CARD}]
    assert story.step("ship").inputs == {"id": 1, "number": MASK}
    assert story.state.error == f"step ship failed: {MASK} is blocked"
    assert CARD not in readable(story)


def test_revealing_shows_the_values_and_is_recorded():
    story = Recovery(service("vault", gives=[output("card", sensitive=True)]))
    story.start("vault")
    story.answer("vault", card=CARD)
    assert (story.state.result, story.events("revealed")) == ({"card": MASK}, [])
    assert story.engine.reveal(story.flow).result == {"card": CARD}
    assert (story.state.result, story.events("revealed")) == ({"card": MASK}, [{}])


@pytest.mark.parametrize("marked", ["inside", "outside"])
def test_it_crosses_a_flow_steps_mappings_both_ways(marked):
    inside, outside = {"sensitive": marked == "inside"}, {"sensitive": marked == "outside"}
    story = Recovery(
        service("swap", [required("pan", **inside)], [output("token", **inside)]),
        sub_flow(
            "pay",
            "swap",
            [required("card", rename="pan", **outside)],
            [output("ref", rename="token", **outside)],
        ),
    )
    story.start("pay", card=CARD)
    story.apply(story.calls()[0].flow_id, story.take("swap").ended(Success({"token": OTHER}), story.now))
    assert OTHER not in readable(story)  # while the child's report is on its way
    story.work()
    assert CARD not in readable(story) and OTHER not in readable(story)
    assert story.engine.reveal(story.flow).result == {"ref": OTHER}


def test_elements_are_masked_in_lists_in_failures_and_in_feeds():
    story = Recovery(
        service("check", [each("cards", rename="card", sensitive=True)], ["risk", "failures"], **TOLERANT),
        service("sum", ["risk"]),
        log_of("risk"),
    )
    story.start("sum", cards=[CARD, OTHER])
    story.answer("check", risk=3)
    story.fail("check", FailedAttempt(f"no {OTHER}"))
    risks = [{"card": MASK, "risk": 3}]
    assert story.step("check").outputs == {"risk": risks, "failures": [{"card": MASK, "error": f"no {MASK}"}]}
    assert (story.log, story.sent("sum")) == ([risks], [{"risk": [{"card": CARD, "risk": 3}]}])
    assert CARD not in readable(story) and OTHER not in readable(story)


def test_what_a_script_derives_is_not_sensitive():
    story = Recovery(script("size", "{twice: pin * 2}", [card("pin")], ["twice"]))
    story.start("size", pin=1234)
    assert story.state.result == {"twice": 2468}


def test_a_name_that_any_step_marks_is_sensitive_in_every_flow():
    story = Recovery(
        service("vault", gives=[output("card", sensitive=True)]),
        service("charge", ["card"]),
        service("pin", [card("code")]),
        service("greet", ["code"]),
    )
    story.start("charge", card=CARD)
    assert story.step("charge").inputs == {"card": MASK}
    story.start("greet", code="hello")
    assert story.step("greet").inputs == {"code": MASK}
    story.start("vault", code="unused")
    assert "unused" not in readable(story)


def test_a_flow_that_has_none_of_the_marked_names_needs_no_key():
    story = Recovery(service("charge", [card()]), service("greet", ["name"]))
    story.store.encryption = Keys()
    story.start("greet", name="Oban")
    assert story.sent("greet") == [{"name": "Oban"}]


def test_a_repeated_start_matches_with_no_hash_of_the_value_in_the_open():
    story = Recovery(service("charge", [card()]))
    request = FlowRequest((("charge",),), {"card": [CARD]})
    story.create("f", request)
    story.create("f", request)
    with pytest.raises(Conflict):
        story.create("f", replace(request, init={"card": [OTHER]}))
    assert request.fingerprint not in readable(story)


def test_a_retry_keeps_its_tokens_with_no_hash_of_the_value_in_the_open():
    story = Recovery(service("charge", [card()]), sub_flow("pay", "charge", ["card"]))
    story.start("pay", card=CARD)
    story.fail("charge", SILENCE)
    story.try_again()
    assert story.token_count() == 1 and story.sent("charge") == [{"card": CARD}] * 2
    assert CARD not in readable(story) and digest({"card": CARD}) not in readable(story)


def test_a_value_stays_sensitive_in_a_retry_although_its_mark_has_gone():
    story = Recovery(service("charge", [card()]))
    story.start("charge", card=CARD)
    story.refuse("charge")
    story.redefine(service("charge", [required("card", indexed=True)]))
    with pytest.raises(Conflict, match="in its retry step 'charge' can't have it indexed"):
        story.try_again()
    story.redefine(service("charge", ["card"]))
    story.try_again()
    assert story.sent("charge") == [{"card": CARD}] * 2 and CARD not in readable(story)


def test_a_large_value_is_neither_stored_nor_named_in_the_open():
    story = Recovery(service("scan", [card("passport"), "photo"]))
    story.start("scan", passport=CARD * 2000, photo="p" * 20_000)
    assert story.step("scan").inputs == {"passport": MASK, "photo": "p" * 20_000}
    assert sum(name.startswith("large/") for name in story.flows[story.flow].records) == 1
    assert story.sent("scan")[0]["passport"] == CARD * 2000 and CARD not in readable(story)


def test_a_follows_state_is_encrypted_in_any_flow():
    story = following()
    assert "page" not in readable(story)
    story.wait(100)
    assert story.calls("export")[-1].follow.state == {"page": 1}


@pytest.mark.parametrize("others", [[], [new_key()]], ids=["no key", "another key"])
def test_without_its_key_a_flow_makes_no_call_and_can_still_be_read(others):
    story = Recovery(service("quote", gives=["price"]), service("charge", [card(), "price"]))
    story.create("f", FlowRequest((("charge",),), {"card": [CARD]}))
    keys, story.store.encryption = story.store.encryption, Keys(others)
    with pytest.raises(Undecryptable, match="missing from ARGYLL_ENCRYPTION_KEYS"):
        story.work()
    assert (story.invoked, story.view("f").attributes["card"][0].value) == ([], MASK)
    story.store.encryption = keys
    story.work()
    assert story.invoked == ["quote"]


def test_a_mapping_of_a_childs_answer_does_not_quote_what_only_the_child_holds():
    complaining = replace(output("paid"), transform=Script("lua", "error(paid.card .. ' ' .. paid.bank)"))
    story = Recovery(
        service("vault", gives=[output("card", sensitive=True), "bank"]),
        sub_flow("pay", "vault", gives=[complaining]),
    )
    story.start("pay")
    story.answer("vault", card=CARD, bank="Oban")
    assert f"{MASK} Oban" in story.state.error and CARD not in readable(story)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("error(body.data.pan)", MASK),
        ("error(headers.pan)", MASK),
        ("return {fail = body.data.card .. ' ' .. body.why}", f"{MASK} expired"),
        ("return {retry = body.data.card .. ' ' .. body.why}", f"{MASK} expired"),
    ],
)
def test_a_response_script_does_not_quote_an_output_that_the_flow_has_yet_to_get(source, shown):
    invoke = action(response=Script("lua", source))
    story = Shaping(service("export", gives=[output("card", sensitive=True)], invoke=invoke))
    story.start("export")
    story.respond({"data": {"card": CARD, "pan": OTHER}, "why": "expired"}, headers={"pan": OTHER})
    assert shown in story.state.error and CARD not in readable(story) and OTHER not in readable(story)


@pytest.mark.parametrize(
    ("status", "body", "error"),
    [
        (422, {"title": f"{CARD} is void", "pan": CARD}, f'HTTP 422: {MASK} is void {{"pan":"{MASK}"}}'),
        (422, {"no": {"pan": CARD}, "by": "Oban"}, f'HTTP 422: {{"no": {{"pan": "{MASK}"}}, "by": "Oban"}}'),
        (200, CARD, f'the response is not a JSON object: "{MASK}"'),
        (200, [{"number": CARD}], f'the response is not a JSON object: [{{"number": "{MASK}"}}]'),
    ],
)
def test_an_answer_that_is_quoted_loses_what_would_have_been_a_sensitive_output(status, body, error):
    story = Recovery(service("vault", gives=[output("card", rename="pan", sensitive=True)]))
    story.start("vault")
    call, answer = story.take("vault").call, Answer(status, {}, json.dumps(body).encode())
    assert answers.judge(call, "", answer, 100, Redactor(sensitive=call.sensitive), False).error == error


@pytest.mark.parametrize("language", ["lua", "ale"])
def test_no_part_of_a_value_is_left_where_a_scripts_error_is_cut(language):
    source = {"lua": "error(pad .. card)", "ale": "(raise (str pad card))"}[language]
    story = Recovery(replace(script("parse", "1", [card(), "pad"]), script=Script(language, source)))
    for length in range(0, 2100, 7):
        story.start("parse", card=CARD, pad="x" * length)
        assert CARD[:4] not in story.state.error and "x" * min(length, 20) in story.state.error, length
