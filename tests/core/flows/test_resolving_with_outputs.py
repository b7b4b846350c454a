"""Work whose outputs a person has found at the provider, and work in doubt that is not listed."""

import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import ValueType
from argyll.model.errors import Conflict, Invalid
from tests.core.recovery import ATTEMPTED, SILENCE, Recovery, charge, http, in_doubt, not_undone
from tests.core.story import SYNC, each, output, service

FOUND = {"charge_id": "c1"}
GOALS = ["ship", "outermost"]


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("undo", [SYNC, None])
def test_work_that_stands_with_its_outputs_is_not_called_again(goal, undo):
    story, _ = in_doubt(goal, undo=undo)
    assert [story.say("stands", step_id="charge", outputs=FOUND).resolved for _ in range(2)] == [1, 0]
    story.try_again()

    assert (story.invoked, story.sent("ship")) == (["charge", "ship"], [FOUND])


@pytest.mark.parametrize("goal", GOALS)
def test_an_undo_is_not_sent_without_the_outputs_that_it_needs(goal):
    story, _ = in_doubt(goal)
    for outputs in (None, {}):
        with pytest.raises(Conflict, match="'charge_id'"):
            story.say("undo", outputs=outputs)
    assert [story.say("undo", outputs=FOUND).resolved for _ in range(2)] == [1, 0]
    story.answer("charge")

    assert (story.undos(), story.entries()) == ([(":compensate", {"amount": 5} | FOUND, False)], [])


def test_a_secret_of_the_step_is_hidden_in_the_outputs_that_a_person_gives(monkeypatch):
    monkeypatch.setenv("ARGYLL_SECRET_BANK", "hush-hush-hush")
    step = charge()
    story = Recovery(replace(step, http=replace(step.http, headers=(("Key", "${ARGYLL_SECRET_BANK}"),))))
    story.start("charge", amount=5)
    story.fail("charge", SILENCE)
    story.say("stands", outputs={"charge_id": "/c1?key=hush-hush-hush"})

    [event] = story.events("work_succeeded_late")
    assert "hush" not in repr([event, story.state])


def test_an_undo_with_outputs_has_another_key_than_one_without():
    story, _ = in_doubt(undo=ATTEMPTED)
    story.fail("charge", http(400))
    story.say("undo", outputs=FOUND)

    assert story.undos() == [
        (":compensate", {"amount": 5}, True),
        (":compensate:late", {"amount": 5} | FOUND, False),
    ]


def test_a_mistaken_output_can_be_put_right_for_the_undo():
    story = not_undone()
    story.say("undo", outputs={"charge_id": "c2"}, fresh_key=True)

    assert story.undos()[-1][:2] == (":compensate:1", {"amount": 5, "charge_id": "c2"})


def test_outputs_that_other_steps_were_given_cannot_be_changed():
    story = not_undone()
    with pytest.raises(Conflict, match="other outputs"):
        story.say("stands", outputs={"charge_id": "c2"})
    assert story.say("stands", outputs=FOUND).resolved == 1


def paying(*gives, strict=False, **inputs):
    pay = service("pay", [each(name) for name in inputs], gives, undo=SYNC, parallelism=2)
    story = Recovery(replace(pay, strict=strict))
    story.start("pay", **inputs)
    story.fail("pay", *[SILENCE] * len(story.unanswered))
    return story


@pytest.mark.parametrize("given", [{"data": {"id": "c1"}}, {"id": "c1"}])
def test_outputs_may_be_the_providers_answer_or_go_by_their_own_names(given):
    story = paying(output("id", "id.data.id"))
    story.say("stands", outputs=given)
    story.try_again()

    assert story.state.result == {"id": "c1"}


@pytest.mark.parametrize(
    "given, why",
    [
        ({"status": "failed"}, "none of"),
        ({"id": 7, "fee": 1}, "must be of type string"),
        ({"id": "c"}, "missing"),
    ],
)
def test_outputs_that_do_not_fit_change_nothing(given, why):
    story = paying(output("id", type=ValueType.STRING), "fee", strict=True)
    with pytest.raises(Invalid, match=why):
        story.say("stands", outputs=given)

    assert story.entries() == [("in_doubt", "pay")]


def test_outputs_are_for_one_entry():
    story = paying("id", card=[1, 2])
    with pytest.raises(Invalid, match="token"):
        story.say("stands", outputs={"id": 1})
    story.say("stands", token=story.tokens("pay")[1], outputs={"id": 1})

    assert [item.outputs for item in story.items("pay")] == [None, {"id": 1}]


@pytest.mark.parametrize("goal", GOALS)
def test_work_in_doubt_that_is_not_listed_is_resolved_only_by_its_step(goal):
    story, _ = in_doubt(goal, undo=None)
    asked = [
        ("undone", None),
        ("undo", "charge"),
        ("undone", "ship"),
        ("undone", "charge"),
        ("undone", "charge"),
    ]

    assert [story.say(action, step_id=step_id).resolved for action, step_id in asked] == [0, 0, 0, 1, 0]
