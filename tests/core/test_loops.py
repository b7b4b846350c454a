"""Loops."""

import pytest

from argyll.model.calls.attempts import Action
from argyll.model.definitions.steps import Attribute, Handling, MetaKey, Role, ValueType
from argyll.model.errors import Invalid
from argyll.model.waiting.signals import Address, Content, SignalRequest
from tests.core.shapes import loop
from tests.core.story import SYNC, Story, log_of, optional, output, required, script, service

HOUR = 3_600_000
NUMBER = Attribute("n", Role.META, meta_key=MetaKey.PASS)
REVISE = service("revise", ["text"], ["revised", "score"])
PAY = service("pay", [NUMBER], [output("part", compensated=True)], undo=SYNC)
CLOSE = service("close", [required("part", providers=("loop",))])


def refine(*more, **repeat):
    options = {"until": "score >= 3", "carry": {"text": "revised"}, **repeat}
    story = Story(REVISE, loop("loop", ["revise"], ["text"], ["revised"], **options), *more)
    story.start("loop", text="a")
    return story


def revise(story, *scores):
    for score in scores:
        story.answer("revise", revised=story.sent("revise")[-1]["text"] + "+", score=score)


def texts(story):
    return [body["text"] for body in story.sent("revise")]


def dunning(*more, needs=("card",), **repeat):
    goals = {"steps": ["charge"], "else": ["warn"]}
    options = {
        "until": "charge_id != null",
        "max": 3,
        "delays": [HOUR],
        "signal": "card",
        "key": "k",
        **repeat,
    }
    charge = service("charge", ["card"], ["charge_id"], undo=SYNC)
    story = Story(charge, service("warn"), loop("loop", goals, needs, ["charge_id"], **options), *more)
    story.start("loop", card="old")
    return story


def decline(story):
    story.refuse("charge", 402)
    story.answer("warn")


def send(story, fail=None, **values):
    story.engine.signals.send(SignalRequest(Address("card", "k"), Content(values, fail)))
    story.work()


def cards(story):
    return [body["card"] for body in story.sent("charge")]


def paying(**repeat):
    story = Story(PAY, CLOSE, loop("loop", ["pay"], gives=["part"], **{"until": "pass == 3", **repeat}))
    story.start("close")
    return story


def refunded(story):
    return [body["part"] for body in story.sent("pay", Action.COMPENSATE)]


def test_it_carries_a_value_until_it_is_good_and_only_the_last_pass_is_judged():
    story = refine(fields={"strict": True, "require": {"language": "argyll", "script": 'revised == "a++"'}})
    story.answer("revise", score=0)  # with no value, the input stays
    revise(story, 1, 3)
    assert texts(story) == ["a", "a", "a+"]
    assert story.state.result == {"revised": "a++"} and story.is_deactivated
    assert [item.inputs["text"] for item in story.items("loop")] == texts(story)


def test_the_flow_step_folds_only_its_last_pass():
    best = {"best": {"role": "output", "output": {"mapping": {"name": "score"}}}}
    story = Story(REVISE, loop("loop", ["revise"], {"text": {}, **best}, until="score >= 3"), log_of("best"))
    story.start("loop", text="a")
    revise(story, 1, 2, 3)
    assert story.log == [3]


@pytest.mark.parametrize(
    ("on_max", "end"), [("fail", (None, "exhausted")), ("continue", ({"revised": "a++"}, None))]
)
def test_at_max(on_max, end):
    story = refine(max=2, on_max=on_max)
    revise(story, 0, 0)
    assert (story.state.result, story.state.code) == end


def test_a_pass_that_fails_or_an_until_that_raises_fails_the_step():
    story = refine()
    story.refuse("revise")
    assert (story.state.code, len(texts(story))) == ("refused", 1)
    story = refine(until="score / 0 > 1")
    revise(story, 1)
    assert story.state.code == "script" and "until: " in story.state.error


def test_the_last_delay_repeats_and_a_cancel_ends_it_at_once():
    story = dunning(max=9, delays=[10, 500])
    for delay in (10, 500, 500):
        decline(story)
        story.wait(delay - 1)
        assert not story.unanswered
        story.wait(1)
    decline(story)
    assert story.items("loop")[-1].waiting_for[0].until == story.now + 500
    story.cancel()
    assert story.is_deactivated and not story.due and not story.store.signals.open_waits


def test_a_signal_ends_a_delay_and_its_values_stay():
    story = dunning()
    decline(story)
    send(story, card="new", other=1)
    decline(story)
    story.wait(HOUR)
    assert story.sent("charge") == [{"card": "old"}, {"card": "new"}, {"card": "new"}]


def test_a_signal_counts_only_if_it_was_sent_after_the_last_pass_began():
    story = dunning(delays=None)
    send(story, card="during")
    send(story, card="stale")
    story.wait(5)
    decline(story)
    story.wait(5)
    decline(story)
    assert cards(story) == ["old", "during", "during"]


@pytest.mark.parametrize(("during", "expected"), [(None, ["old"]), ("fresh", ["old", "fresh"])])
def test_in_the_millisecond_in_which_a_pass_begins_the_order_decides(during, expected):
    story = dunning()
    story.cancel()
    story.refuse("charge", 402)
    send(story, card="stale")
    story.start("loop", card="old")
    if during:
        send(story, card=during)
    decline(story)
    assert cards(story)[1:] == expected


def test_a_loop_is_waiting_in_its_delay_and_working_in_a_pass():
    story = dunning()
    assert story.step("loop").phase == "working"
    decline(story)
    assert story.step("loop").phase == "waiting"
    story.wait(HOUR)
    assert story.step("loop").phase == "working"


def test_a_signal_may_fail_the_loop_and_must_fit():
    story = dunning(needs={"card": {"role": "required", "type": "string"}})
    decline(story)
    with pytest.raises(Invalid, match="'card' must be of type string"):
        send(story, card=1)
    send(story, fail="closed")
    assert (story.state.code, cards(story)) == ("refused", ["old"])


def test_a_signal_replaces_no_input_that_names_its_providers():
    needs = {"card": {}, "amount": {"from": ["quote"]}}
    story = dunning(script("quote", "{amount: 5}", gives=["amount"]), needs=needs)
    decline(story)
    send(story, amount=0)
    assert story.items("loop")[1].inputs == {"amount": 5, "card": "old"}


def test_no_pass_follows_one_whose_work_is_in_doubt():
    mail = service("mail", gives=["sent"])
    check = service("check", [optional("sent", deadline=HOUR)], ["ok"])
    story = Story(mail, check, loop("loop", ["check"], until="ok"))
    story.start("loop")
    story.refuse("mail", 502, in_doubt=True, unanswered=True)
    story.answer("check", ok=False)
    assert story.is_deactivated and story.invoked == ["mail", "check"]
    assert "work of pass 1 may still stand" in story.state.error
    assert [(each.step_id, each.kind) for each in story.state.attention] == [("mail", "in_doubt")]


def test_no_pass_begins_while_the_last_is_still_undoing():
    hold = service("hold", gives=[output("held", type=ValueType.NUMBER)], undo=SYNC)
    check = service("check", [optional("held", deadline=HOUR)], ["ok"])
    story = Story(hold, check, loop("loop", ["check"], until="ok"))
    story.start("loop")
    story.answer("hold", held="ill-typed")
    story.answer("check", ok=False)
    assert story.invoked == ["hold", "check"]
    story.answer("hold")
    assert story.invoked == ["hold", "check", "hold"]


def test_passes_are_undone_newest_first_and_only_once_the_newest_has_ended():
    story = paying()
    story.answer("pay", part=1)
    story.answer("pay", part=2)
    story.cancel()
    assert not refunded(story)
    story.answer("pay", part=3)
    for done in ([3], [3, 2], [3, 2, 1]):
        assert refunded(story) == done
        story.answer("pay")
    assert story.is_deactivated and story.sent("pay") == [{"n": 1}, {"n": 2}, {"n": 3}]


def test_a_pass_before_one_with_final_work_is_kept():
    ship = service("ship", ["part"], handling=Handling.FINAL, predicate="part == 2")
    story = Story(PAY, ship, loop("loop", ["pay", "ship"], until="false", max=3))
    story.start("loop")
    story.answer("pay", part=1)
    story.answer("pay", part=2)
    story.answer("ship")
    story.answer("pay", part=3)
    story.answer("pay")
    assert refunded(story) == [3] and story.is_deactivated
    assert [each.kind for each in story.state.attention] == ["kept", "kept"]


def test_a_retry_goes_on_at_the_pass_that_failed():
    story = refine()
    revise(story, 0, 0)
    for _ in range(2):
        story.refuse("revise")
        story.start_again()
    revise(story, 3)
    assert texts(story) == ["a", "a+", "a++", "a++", "a++"]
    assert story.state.result == {"revised": "a+++"} and len(story.items("loop")) == 3


def test_a_retry_with_a_new_input_begins_again():
    story = refine()
    revise(story, 0)
    story.refuse("revise")
    story.retry(story.flow, text="b")
    story.work()
    assert texts(story) == ["a", "a+", "b"]


def test_after_exhausted_max_counts_afresh():
    story = refine(max=2)
    revise(story, 0, 0)
    story.start_again()
    story.refuse("revise")
    story.start_again()
    revise(story, 0, 0)
    assert (story.state.code, texts(story)) == ("exhausted", ["a", "a+", "a++", "a++", "a+++"])


@pytest.mark.parametrize("upstream", [[], ["held"]], ids=["alone", "after a step that runs again"])
def test_a_retry_repeats_the_charge_in_doubt_with_its_token_and_card_and_no_other(upstream):
    story = dunning(service("hold", gives=["held"], undo=SYNC), needs=["card", *upstream])
    for _ in upstream:
        story.answer("hold", held=1)
    decline(story)
    send(story, card="new")
    story.refuse("charge", 502, in_doubt=True, unanswered=True)
    for _ in upstream:
        story.answer("hold")
    story.start_again()
    for _ in upstream:
        story.answer("hold", held=2)
    story.answer("charge", charge_id=1)
    assert cards(story) == ["old", "new", "new"] and story.tokens("charge")[1] == story.tokens("charge")[2]
    assert story.state.result == {"charge_id": 1} and not story.state.attention


def test_a_retry_does_the_passes_again_that_were_undone_without_their_delays():
    story = paying(until="pass == 2", delays=[HOUR])
    story.answer("pay", part=1)
    story.wait(HOUR)
    story.refuse("pay")
    story.answer("pay")
    story.start_again()
    story.answer("pay", part=1)
    story.answer("pay", part=2)
    assert story.sent("close") == [{"part": 2}]


def test_a_loop_that_nothing_wants_any_more_stops_waiting():
    done = service("done", [optional("charge_id", deadline=10, providers=("loop",))])
    story = dunning(done)
    story.cancel()
    story.refuse("charge")
    story.start("done", card="old")
    decline(story)
    story.wait(10)
    story.answer("done")
    assert story.state.status == "completed" and story.is_deactivated


def test_what_is_carried_from_a_sensitive_name_is_hidden():
    secret = service("revise", ["text"], [output("revised", sensitive=True), "score"])
    story = Story(secret, loop("loop", ["revise"], ["text"], until="score", carry={"text": "revised"}))
    story.start("loop", text="a")
    story.answer("revise", revised="secret text", score=False)
    assert texts(story) == ["a", "secret text"]
    assert "secret text" not in repr(
        [(story.view(id), story.recorded(id), row) for id, row in story.flows.items()]
    )


def test_a_pass_reads_and_writes_as_much_however_many_came_before():
    story, costs = refine(max=60), []
    for _ in range(50):
        before = story.changes
        story.answer("revise", revised="x", score=0)
        costs.append(story.changes - before)
    assert costs[5] == costs[-1]


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"needs": {"text": {"for_each": True}}}, "together with for_each"),
        ({"max": 10_001}, "flow.repeat.max: must be at most 10000"),
        ({"max": None}, "flow.repeat.max: is required"),
        ({"carry": {"txt": "revised"}}, "carry.txt: is not the invocation name"),
        ({"key": "k"}, "key: needs a signal"),
        ({"signal": "s", "key": "{order}"}, "flow.repeat.key: the placeholder {order}"),
        ({"fields": {"handling": "memoized"}}, "can't be memoized"),
        ({"fields": {"work_config": {"on_failure": "continue"}}}, "give its goals an else"),
    ],
)
def test_a_mistake_in_repeat_is_named(options, error):
    with pytest.raises(Invalid, match=error):
        loop("loop", ["revise"], **{"needs": ["text"], "until": "true", **options})


def test_a_start_is_refused_if_no_pass_gives_what_is_carried():
    with pytest.raises(Invalid, match="carries 'draft', which no step of a pass gives"):
        refine(carry={"text": "draft"})


def test_outside_a_loop_only_the_loop_gives_its_outputs_and_inside_only_its_steps_do():
    draft, judge = service("draft", ["topic"], ["text"]), service("judge", ["text"], ["score"])
    story = Story(
        draft, judge, loop("loop", ["judge"], ["topic"], ["text"], until="score"), service("post", ["text"])
    )
    story.start("post", topic="tea")
    for text, score in (("bad", False), ("good", True)):
        story.answer("draft", text=text)
        story.answer("judge", score=score)
    assert story.sent("post") == [{"text": "good"}] and len(story.calls("draft")) == 2
