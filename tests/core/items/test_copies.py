"""Outputs that become sensitive while their Flow runs."""

import pytest

from argyll.model.calls.attempts import Action, FailedAttempt, Success
from argyll.model.definitions.echoes import Secrets
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.scripts import Script
from argyll.model.definitions.steps import Attribute, Handling, Role, Step, StepType
from argyll.model.definitions.waits import WaitFor
from argyll.model.flows.messages import Callback
from argyll.store.forms.encryption import Keys
from tests.core.flows.test_sensitive import CARD, MASK, card, readable
from tests.core.recovery import SILENCE, Recovery
from tests.core.shaping import Shaping, action
from tests.core.story import ASYNC, SYNC, code, each, log_of, output, required, script, service, sub_flow

SECRET = "hush-hush-hush"
SECRETS = Secrets(frozenset([SECRET]))
LINK, NOTE = f"https://files.test/1?key={SECRET}", f"card {CARD}"


def noting(gives="note", **options):
    return script("write", '{note: "card " + card}', [card()], [gives], **options)


def answer_with_secret(story, step_id, **outputs):
    story.report(story.take(step_id), Success(outputs, SECRETS))


def without_key(*definitions):
    story = Recovery(*definitions)
    story.store.encryption = Keys()
    return story


def test_a_copy_reaches_its_service_and_no_reader():
    story = Recovery(noting(), service("file", ["note"], ["echo", "size"]), service("ship", ["echo"]))
    story.start("ship", "file", card=CARD)
    story.answer("file", echo={"got": [NOTE]}, size=21)
    story.fail("ship", FailedAttempt(f"no {NOTE}"))
    assert story.sent("ship") == [{"echo": {"got": [NOTE]}}]
    assert (story.step("file").outputs, story.state.error[-14:]) == ({"echo": MASK, "size": 21}, f"no {MASK}")
    assert CARD not in readable(story)
    assert story.engine.reveal(story.flow).executions["write"].outputs == {"note": NOTE}


def test_a_copy_is_hidden_in_that_flow_alone_and_only_if_the_string_is_long():
    story = Recovery(noting())
    story.start("write", card=CARD)
    assert story.state.result == {"note": MASK}
    story.start("write", card="1234567")
    assert story.state.result == {"note": "card 1234567"}


def test_a_copy_beside_the_sensitive_output_itself_is_hidden():
    story = Recovery(service("vault", gives=[output("card", sensitive=True), "receipt"]))
    story.start("vault")
    story.answer("vault", card=CARD, receipt=NOTE)
    assert CARD not in readable(story)


def test_the_elements_of_a_copy_are_hidden_in_the_outputs_that_list_them():
    story = Recovery(
        script("pair", "{both: [card, card]}", [card()], ["both"]), service("check", [each("both")], ["risk"])
    )
    story.start("check", card=CARD)
    story.answer("check", risk=1)
    story.answer("check", risk=2)
    assert story.state.result == {"risk": [{"both": MASK, "risk": 1}, {"both": MASK, "risk": 2}]}
    assert CARD not in readable(story)


def test_a_copy_gives_no_tag():
    story = Recovery(noting(output("note", indexed=True)), service("file", [required("note", indexed=True)]))
    story.start("file", card=CARD)
    assert not story.state.tags and CARD not in readable(story)


def test_a_copy_is_not_memoized_as_an_input_or_as_an_output():
    story = Recovery(
        noting(),
        service("rate", ["note"], ["risk"], handling=Handling.MEMOIZED),
        service("look", ["risk"], ["seen"], handling=Handling.MEMOIZED),
    )
    story.start("look", card=CARD)
    story.answer("rate", risk=1)
    story.answer("look", seen=NOTE)
    assert (story.state.status, story.memos) == ("completed", {})


BY_NOTE = Feed("sums", "Sums", "0", ("amount",), code("feed + amount"), key="note")
READS = [required("note"), Attribute("sum", Role.FEED, feed_id="sums", feed_key="note")]
WAITS = Step(
    "use", "use", StepType.WAIT, attributes=(required("note"),), wait=WaitFor(signal="ok", key="{note}")
)


@pytest.mark.parametrize("step", [service("use", READS), WAITS], ids=["feed", "signal"])
def test_a_copy_is_no_key(step):
    story = Recovery(noting(), step, service("sell", ["note"], ["amount"]), BY_NOTE)
    story.start("use", card=CARD)
    assert (story.state.code, story.state.error[-20:]) == ("bad_input", "so it can't be a key")
    assert CARD not in readable(story)


@pytest.mark.parametrize(("feed", "words"), [(log_of("note"), "be folded"), (BY_NOTE, "be a key")])
def test_a_fold_that_needs_a_copy_fails_and_leaves_the_feed_alone(feed, words):
    story = Recovery(noting(), service("sell", ["note"], ["amount"]), feed)
    story.start("sell", card=CARD)
    story.answer("sell", amount=5)
    [entry] = story.state.attention
    assert (story.state.status, entry.kind) == ("completed", "not_folded") and entry.error.endswith(words)
    assert not any(
        event.type == "feed_folded" for event in story.engine.reading.events(feed.address().aggregate)
    )
    assert CARD not in readable(story) + repr([vars(story.store.feeds), vars(story.store.events)])


def test_a_copy_stays_hidden_in_a_child_with_what_it_holds():
    story = Recovery(
        noting(),
        service("cut", ["text"], ["number", "size"]),
        sub_flow("file", "cut", [required("note", rename="text")], ["size"]),
    )
    story.start("file", card=CARD)
    story.answer("cut", number=CARD, size=16)
    assert (story.sent("cut"), story.state.result) == ([{"text": NOTE}], {"size": 16})
    assert CARD not in readable(story)


@pytest.mark.parametrize("taken", [output("url", rename="link"), output("url", "url.link")])
def test_a_secret_that_a_child_found_stays_hidden_in_its_parent(taken):
    story = Recovery(
        service("export", gives=["link"]),
        sub_flow("get", "export", gives=[taken]),
        service("cut", ["url"], ["key"]),
    )
    story.start("cut")
    story.apply(story.calls()[0].flow_id, story.take("export").ended(Success({"link": LINK}, SECRETS)))
    assert SECRET not in readable(story)  # while the child's report is on its way
    story.work()
    story.answer("cut", key=SECRET)
    assert story.sent("cut") == [{"url": LINK}] and SECRET not in readable(story)


def test_a_mapping_does_not_bring_out_what_only_the_child_has_marked():
    story = Recovery(
        service("vault", gives=[output("card", sensitive=True)]),
        sub_flow("pay", "vault", gives=[output("paid", "paid.card")]),
    )
    story.start("pay")
    story.answer("vault", card=CARD)
    assert story.state.result == {"paid": MASK} and CARD not in readable(story)


@pytest.mark.parametrize("goal", ["fetch", "outer"])
def test_it_stays_hidden_in_a_retry(goal):
    story = Recovery(
        service("export", gives=["link"]), service("fetch", ["link"]), sub_flow("outer", "fetch")
    )
    story.start(goal)
    answer_with_secret(story, "export", link=LINK)
    story.refuse("fetch")
    story.try_again()
    assert (story.invoked.count("export"), story.sent("fetch")) == (1, [{"link": LINK}] * 2)
    assert SECRET not in readable(story)


def test_a_late_success_that_is_offered_to_a_retry_stays_hidden():
    story = Recovery(service("export", gives=[output("link", compensated=True)], invoke=ASYNC, undo=SYNC))
    failed = story.start("export")
    story.fail("export", SILENCE)
    story.try_again()
    story.tell(
        failed,
        Callback("export", story.tokens("export")[0], Action.INVOKE, Success({"link": LINK}, SECRETS), None),
    )
    story.refuse("export")
    assert story.sent("export", Action.COMPENSATE) == [{"link": LINK}] and SECRET not in readable(story)


def test_a_copy_is_hidden_in_a_retry_if_the_mark_is_new():
    story = Recovery(script("write", '{note: "card " + card}', ["card"], ["note"]), service("file", ["note"]))
    story.start("file", card=CARD)
    story.refuse("file")
    story.redefine(noting())
    story.try_again()
    assert story.step("write").carried_over and CARD not in repr([story.state, story.recorded(story.flow)])


def test_an_answer_that_holds_a_secret_outside_its_outputs_changes_nothing():
    story = without_key(service("export", gives=["size"]))
    story.start("export")
    answer_with_secret(story, "export", size=1, link=LINK)
    assert story.state.result == {"size": 1} and SECRET not in readable(story)


@pytest.mark.parametrize(
    "source", ["error(body.link)", "return {fail = body.link}", "return {follow = body.link}"]
)
def test_a_response_scripts_error_has_no_secret(source):
    story = Shaping(service("export", invoke=action(response=Script("lua", source))))
    story.start("export")
    story.respond({"link": LINK}, secrets=[SECRET])
    assert story.state.status == "failed" and SECRET not in readable(story)


@pytest.mark.parametrize("provider", ["export", "get"])
def test_with_no_key_a_secret_is_masked_and_no_step_is_given_the_damaged_value(provider):
    story = without_key(
        service("export", gives=["link", "size"]),
        sub_flow("get", "export", gives=[output("url", rename="link")]),
        service("count", ["size"]),
        service("fetch", ["link" if provider == "export" else "url"]),
    )
    story.start("fetch")
    answer_with_secret(story, "export", link=LINK, size=1)
    assert (story.state.code, story.invoked) == ("bad_input", ["export"])
    assert "ARGYLL_ENCRYPTION_KEYS" in story.state.error and SECRET not in readable(story)
    story.start("count")
    answer_with_secret(story, "export", link=LINK, size=1)
    assert story.sent("count") == [{"size": 1}]


def test_a_damaged_value_is_no_tag_memo_or_fold():
    export = service("export", gives=[output("link", indexed=True)], handling=Handling.MEMOIZED)
    story = without_key(export, log_of("link"))
    story.start("export")
    answer_with_secret(story, "export", link=LINK)
    assert story.state.result == {"link": "https://files.test/1?key=[secret]"}
    assert (list(story.state.tags), story.memos, story.log) == ([], {}, [])


def test_a_compensation_is_not_sent_a_damaged_id_and_a_person_is_told():
    story = without_key(
        service("book", gives=[output("link", compensated=True), "n"], undo=SYNC), service("ship", ["n"])
    )
    story.start("ship")
    answer_with_secret(story, "book", link=LINK, n=1)
    story.refuse("ship")
    assert (story.undone, [entry.kind for entry in story.state.attention]) == ([], ["not_undone"])
