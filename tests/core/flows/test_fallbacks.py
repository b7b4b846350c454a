"""A fallback is tried only once nothing of the first choice may stand."""

import pytest

from tests.core.parcels import (
    FINAL,
    KEPT,
    PURE,
    anywhere,
    ship,
    shop,
)
from tests.core.recovery import SILENCE, Recovery, charge, http
from tests.core.story import SYNC, service, sub_flow


@pytest.mark.parametrize("goal", ["mail", "outer"])
def test_no_second_parcel_is_sent_after_a_first_that_needed_nothing_kept(goal):
    first = service("ship", gives=["parcel"], **FINAL)
    story = Recovery(first, service("mail", ["parcel"]), sub_flow("outer", "mail"), service("courier"))
    story.start(goal, fallbacks=[["courier"]])
    story.answer("ship", parcel="p1")
    story.refuse("mail")
    assert (story.state.status, story.invoked) == ("failed", ["ship", "mail"])
    assert "the fallback was not tried" in story.state.error
    story.try_again()
    story.refuse("mail")
    story.try_again()
    story.answer("mail")
    assert (story.state.status, story.invoked) == ("completed", ["ship", "mail", "mail", "mail"])


def paying(first, *others, goal="charge"):
    story = Recovery(first, service("debit"), sub_flow("outer", "charge", ["amount"]), *others)
    story.start(goal, fallbacks=[["debit"]], amount=5)
    return story


@pytest.mark.parametrize("goal", ["charge", "outer"])
@pytest.mark.parametrize("first", [charge(), service("charge"), service("charge", **FINAL)])
def test_no_second_card_is_charged_while_the_first_is_in_doubt(first, goal):
    story = paying(first, goal=goal)
    story.fail("charge", SILENCE)
    assert (story.invoked, story.entries(), story.is_deactivated) == (
        ["charge"],
        [("in_doubt", "charge")],
        True,
    )
    assert story.state.error.endswith(
        f"the fallback was not tried, because the work of step {goal} may still stand"
    )
    assert (story.state.code, story.state.failed_step) == ("gave_up", goal)


def test_a_fallback_follows_pure_work_that_got_no_answer():
    story = paying(service("charge", **PURE))
    story.fail("charge", SILENCE)
    assert story.invoked == ["charge", "debit"]


@pytest.mark.parametrize(("status", "entries"), [(200, []), (403, [("not_undone", "charge")])])
def test_a_fallback_waits_for_the_refund_and_is_not_tried_without_it(status, entries):
    story = paying(charge(), ship(), goal="ship")
    story.answer("charge", charge_id="c1")
    story.refuse("ship")
    assert "step charge" in story.step("debit").waiting_for[0].text
    story.answer("charge") if status == 200 else story.fail("charge", http(status))
    assert ("debit" in story.invoked, story.entries()) == (status == 200, entries)


def test_a_fallback_waits_for_a_call_that_is_under_way():
    story = Recovery(service("card"), service("check"), service("debit"))
    story.start("card", "check", fallbacks=[["debit"]])
    story.refuse("check")
    assert "debit" not in story.invoked
    story.refuse("card")
    assert story.invoked[-1] == "debit"


@anywhere
def test_a_fallback_is_not_tried_once_work_is_kept(inside):
    story = shop(ship(**FINAL), service("cash"), inside=inside)
    story.start("mail", fallbacks=[["cash"]], amount=5)
    story.answer("charge", charge_id="c1")
    story.answer("ship", parcel="p1")
    story.refuse("mail")
    assert (story.state.status, story.entries(), "cash" in story.invoked) == ("failed", [KEPT], False)


def test_a_retry_falls_back_once_the_doubt_in_an_earlier_child_is_resolved():
    gated = sub_flow("gated", "charge", ["amount", "open"])
    story = Recovery(charge(), gated, service("gate", gives=["open"], undo=SYNC), service("debit"))
    story.start("gated", fallbacks=[["debit"]], amount=5)
    story.answer("gate", open=True)
    story.fail("charge", SILENCE)
    story.answer("gate")
    story.say("undone")
    story.try_again()
    story.refuse("gate")
    assert story.invoked[-1] == "debit"
