"""Retrying and resolving a Flow that failed after its final work."""

import pytest
from msgspec.structs import replace

from argyll.model.errors import Conflict
from tests.core.parcels import (
    FINAL,
    KEPT,
    PURE,
    anywhere,
    ship,
    shipped_but_not_mailed,
    shipping,
)
from tests.core.recovery import SILENCE, Recovery, charge, http
from tests.core.story import SYNC, each, output, required, service, sub_flow

# Retries


@anywhere
def test_a_retry_goes_on_from_final_work_however_often_it_fails(inside):
    story = shipped_but_not_mailed(inside=inside)
    first = story.flow
    story.try_again()
    story.refuse("mail")
    assert (story.entries(first), story.entries()) == ([], [KEPT])
    story.try_again()
    story.answer("mail")
    assert (story.invoked, story.undone) == (["charge", "ship", "mail", "mail", "mail"], [])
    assert (story.state.status, story.entries()) == ("completed", [])


@anywhere
def test_a_retry_that_fails_before_it_reaches_the_parcel_refunds_nothing(inside):
    story = shipped_but_not_mailed(inside=inside)
    story.say("stands")
    needs = [required("amount"), required("charge_id"), required("cleared")]
    if inside:
        step = story.catalog.steps["order" if inside == "charge ship" else "send"]
        later = replace(step, attributes=(required("cleared"), *step.attributes))
    else:
        later = service("ship", needs, ["parcel"], **FINAL)
    story.redefine(later, service("clear", gives=["cleared"]))
    story.try_again()
    story.refuse("clear")
    assert (story.undone, story.is_deactivated) == ([], True)


@anywhere
def test_a_retry_refunds_once_the_parcel_in_doubt_is_refused(inside):
    story = shipping(ship(**FINAL), inside=inside)
    story.fail("ship", SILENCE)
    story.try_again()
    story.fail("ship", http(402))
    story.answer("charge")
    assert (story.token_count("ship"), story.undone, story.entries()) == (1, ["charge"], [])


@anywhere
def test_new_inputs_that_lead_to_kept_or_final_work_are_refused(inside):
    story = shipped_but_not_mailed(inside=inside)
    with pytest.raises(Conflict, match=r"'charge'.* was kept"):
        story.try_again(amount=6)
    story.say("stands")
    with pytest.raises(Conflict, match=r"'ship'.* is final"):
        story.try_again(amount=6)
    story.try_again(amount=5, note="sorry")


# What a retry must not lose sight of


def test_kept_work_is_kept_again_when_its_step_fails_in_a_retry():
    cards = service("charge", [each("card")], ["charge_id"], undo=SYNC)
    story = Recovery(cards, ship(**FINAL), service("mail", ["parcel"]))
    story.start("mail", card=["visa", "gift"])
    story.answer("charge", charge_id="c1")
    story.answer("charge", charge_id="c2")
    story.answer("ship", parcel="p1")
    story.refuse("mail")
    story.say("undone", token=story.tokens("charge")[1])
    story.try_again()
    story.refuse("charge")
    assert (story.undone, story.entries(), story.is_deactivated) == ([], [KEPT], True)


def held_and_charged(**options):
    """The flow Step `pay` holds stock and then charges."""
    return (
        service("hold", gives=["held"], undo=SYNC),
        service("charge", ["held"], ["charge_id"], undo=SYNC),
        sub_flow("pay", "charge", gives=[output("paid", rename="charge_id")], **options),
    )


@pytest.mark.parametrize(("paying", "sending"), [({}, FINAL), (FINAL, {})])
def test_kept_work_is_kept_again_when_its_child_fails_in_a_retry(paying, sending):
    story = Recovery(
        *held_and_charged(**paying),
        service("ship", ["paid"], ["parcel"], **sending),
        service("mail", ["parcel"]),
    )
    story.start("mail")
    for step_id, given in ("hold", "held"), ("charge", "charge_id"), ("ship", "parcel"):
        story.answer(step_id, **{given: 1})
    story.refuse("mail")
    story.say("undone", step_id="charge")
    story.try_again()
    story.refuse("charge")
    assert (story.undone, story.entries(), story.is_deactivated) == ([], [("kept", "hold")], True)


def test_nothing_inside_a_final_flow_step_is_done_again_when_a_step_before_it_is():
    story = Recovery(
        charge(),
        service("label", gives=["code"], undo=SYNC),
        service("ship", ["code"], ["parcel"]),
        sub_flow("send", "ship", ["charge_id"], [output("sent", rename="parcel")], **FINAL),
        service("mail", ["sent"]),
    )
    story.start("mail", amount=5)
    for step_id, given in ("charge", "charge_id"), ("label", "code"), ("ship", "parcel"):
        story.answer(step_id, **{given: 1})
    story.refuse("mail")
    story.say("undone", step_id="charge")
    story.try_again()
    story.answer("charge", charge_id=2)
    assert story.invoked == ["charge", "label", "ship", "mail", "charge", "mail"]


# Resolving


@anywhere
@pytest.mark.parametrize("action", ["undo", "undone", "stands"])
def test_kept_work_is_resolved_like_any_other_and_the_parcel_is_not_sent_again(inside, action):
    story = shipped_but_not_mailed(inside=inside)
    assert story.say(action).resolved == 1
    if action == "undo":
        story.answer("charge")
    assert (story.entries(), len(story.undone)) == ([], action == "undo")
    story.try_again()
    if action != "stands":
        story.answer("charge", charge_id="c2")
    story.answer("mail")
    assert (story.state.status, story.invoked.count("ship")) == ("completed", 1)
    assert story.token_count() == (1 if action == "stands" else 2)


def test_kept_work_that_a_retry_is_using_is_not_undone():
    story = shipped_but_not_mailed()
    story.try_again()
    with pytest.raises(Conflict, match="in use"):
        story.say("undo")


@pytest.mark.parametrize("goal", ["notify", "outer"], ids=["child", "grandchild"])
def test_a_retry_that_refunds_deactivates_only_once_an_earlier_child_has_listed_its_doubt(goal, monkeypatch):
    story = Recovery(
        charge(),
        service("mail"),
        sub_flow("notify", "mail", ["charge_id"]),
        sub_flow("outer", "notify", ["charge_id"]),
    )
    failed = story.start(goal, amount=5)
    story.answer("charge", charge_id="c1")
    story.fail("mail", SILENCE)
    story.refuse("charge", 403)
    step = story.catalog.steps[goal]
    story.redefine(
        replace(step, attributes=(required("ok"), *step.attributes)), service("vet", gives=["ok"], **PURE)
    )
    story.try_again()
    story.refuse("vet")
    deliver = story.message_for

    def unless_slow(flow_id, name):
        is_slow = "list_doubt" in name and "mail" in story.view(flow_id).executions
        return None if is_slow else deliver(flow_id, name)

    monkeypatch.setattr(story, "message_for", unless_slow)
    story.answer("charge")
    story.wait(1000)
    assert (story.entries(failed), story.is_deactivated) == ([], False)
    monkeypatch.undo()
    story.wait(1000)
    assert (story.entries(failed), story.is_deactivated, story.due) == ([("in_doubt", "mail")], True, {})
