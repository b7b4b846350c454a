"""Work that can't be undone, and what stands or is listed because of it."""

import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import Method
from tests.core.parcels import (
    FINAL,
    KEPT,
    PURE,
    SHIP_IN_DOUBT,
    TYPED,
    anywhere,
    ship,
    shipped_but_not_mailed,
    shipping,
    shop,
)
from tests.core.recovery import ATTEMPTED, SILENCE, TOLERANT, Recovery, charge, http
from tests.core.story import ASYNC, SYNC, each, log_of, optional, output, required, service, sub_flow

# The order of undoing


@anywhere
@pytest.mark.parametrize("options", [{}, FINAL])
def test_a_refund_waits_for_the_call_that_ships(inside, options):
    story = shipping(ship(**options), inside=inside)
    story.cancel()
    assert story.undone == []
    story.refuse("ship")
    story.answer("charge")
    assert (story.entries(), story.is_deactivated) == ([], True)


@pytest.mark.parametrize("options", [PURE, {"invoke": replace(SYNC, method=Method.GET)}])
def test_pure_work_holds_no_refund_up_and_is_never_in_doubt(options):
    story = shipping(ship(**options))
    story.cancel()
    story.answer("charge")
    story.fail("ship", SILENCE)
    assert (story.entries(), story.items("ship")[0].in_doubt) == ([], None)


def test_a_refund_waits_for_a_call_beyond_a_pure_step():
    story = shipping(ship(**PURE))
    story.answer("ship", parcel="p1")
    story.cancel()
    assert story.undone == []
    story.refuse("mail")
    assert story.undone == ["charge"]


# Final work


@anywhere
def test_what_a_parcel_was_built_on_is_kept(inside):
    story = shipped_but_not_mailed(inside=inside)
    assert (story.undone, story.entries(), story.is_deactivated) == ([], [KEPT], True)
    assert "can't be taken back" in story.state.attention[0].error


@anywhere
def test_final_work_in_doubt_is_listed_with_what_it_was_built_on(inside):
    story = shipping(ship(**FINAL), inside=inside)
    story.fail("ship", SILENCE)
    assert (story.undone, sorted(story.entries()), story.is_deactivated) == ([], [SHIP_IN_DOUBT, KEPT], True)


@anywhere
@pytest.mark.parametrize("action", ["undo", "undone"])
def test_work_in_doubt_is_listed_only_once_a_person_has_kept_work_undone(inside, action):
    story = shipping(ship(**FINAL), inside=inside)
    story.answer("ship", parcel="p1")
    story.fail("mail", SILENCE)
    assert story.entries() == [KEPT]
    story.say(action)
    if action == "undo":
        story.answer("charge")
    assert story.entries() == [("in_doubt", "mail")]


@pytest.mark.parametrize("is_in_child", [False, True])
@pytest.mark.parametrize("action", ["undo", "undone"])
def test_a_completed_flow_lists_doubt_once_a_person_has_kept_work_undone(is_in_child, action):
    story = Recovery(
        charge(),
        service("ship", ["charge_id"], predicate="false"),
        sub_flow("order", "ship", ["amount"], [output("paid", rename="charge_id")]),
        service("mail", ["paid" if is_in_child else "charge_id"], ["mailed"], **TOLERANT),
        service("close", [optional("mailed", deadline=10_000)], predicate="false"),
    )
    story.start("close", amount=5)
    story.answer("charge", charge_id="c1")
    story.fail("mail", SILENCE)
    assert (story.state.status, story.entries()) == ("completed", [KEPT])
    story.say(action)
    if action == "undo":
        story.answer("charge")
    assert story.entries() == [("in_doubt", "mail")]


def test_work_beside_or_after_final_work_is_undone():
    story = Recovery(
        charge(),
        ship(**FINAL),
        service("coupon", gives=["code"], undo=SYNC),
        service("insure", ["parcel"], ["policy"], undo=SYNC),
        service("mail", ["policy", "code"]),
    )
    story.start("mail", amount=5)
    for step_id, given in (
        ("charge", "charge_id"),
        ("ship", "parcel"),
        ("coupon", "code"),
        ("insure", "policy"),
    ):
        story.answer(step_id, **{given: 1})
    story.refuse("mail")
    story.answer("insure")
    assert (sorted(story.undone), story.entries()) == (["coupon", "insure"], [KEPT])


def test_one_parcel_of_several_keeps_the_charge_and_a_retry_sends_only_the_rest():
    story = Recovery(charge(), service("ship", ["charge_id", each("box")], ["parcel"], **FINAL))
    story.start("ship", amount=5, box=[1, 2])
    story.answer("charge", charge_id="c1")
    story.answer("ship", parcel="p1")
    story.refuse("ship")
    assert story.entries() == [KEPT]
    story.try_again()
    story.answer("ship", parcel="p2")
    assert [body["box"] for body in story.sent("ship")] == [1, 2, 2]
    assert (story.state.status, story.entries(), story.token_count()) == ("completed", [], 1)


def test_a_provider_that_failed_is_undone_since_nothing_was_built_on_it():
    wallet = service("wallet", gives=["charge_id"], undo=ATTEMPTED)
    story = Recovery(charge(), wallet, ship(**FINAL), service("mail", ["parcel"]))
    story.start("mail", amount=5)
    story.answer("charge", charge_id="c1")
    story.answer("ship", parcel="p1")
    story.refuse("mail")
    story.fail("wallet", SILENCE)
    assert (story.undone, story.entries()) == (["wallet"], [KEPT])


def test_a_final_flow_step_keeps_the_work_inside_it():
    story = Recovery(
        charge(),
        sub_flow("pay", "charge", ["amount"], [output("paid", rename="charge_id")], **FINAL),
        service("mail", ["paid"]),
    )
    story.start("mail", amount=5)
    story.answer("charge", charge_id="c1")
    story.refuse("mail")
    assert (story.undone, story.entries(), story.is_deactivated) == ([], [KEPT], True)


def test_a_tolerated_final_item_in_doubt_is_listed_though_the_flow_completes():
    story = shipping(ship(**FINAL, **TOLERANT), goal="ship")
    story.fail("ship", SILENCE)
    assert (story.state.status, story.entries()) == ("completed", [SHIP_IN_DOUBT])


@anywhere
def test_a_parcel_in_doubt_is_listed_when_its_refund_is_in_doubt_too(inside):
    story = shipping(ship(), inside=inside)
    story.fail("ship", SILENCE)
    story.fail("charge", SILENCE)
    assert sorted(story.entries()) == [SHIP_IN_DOUBT, ("not_undone", "charge")]


def test_a_parcel_that_is_reported_after_the_refund_is_listed():
    story = shipping(ship(**FINAL, invoke=ASYNC))
    attempt = story.fail("ship", replace(SILENCE, in_doubt=False))
    story.answer("charge")
    assert story.entries() == []
    story.call_back(attempt, parcel="p1")
    assert story.entries() == [SHIP_IN_DOUBT]
    assert "the work was done" in story.state.attention[0].error


def test_final_work_with_unusable_outputs_has_still_been_done():
    story = shipping(ship(TYPED, strict=True, **FINAL))
    story.answer("ship", parcel=7)
    assert (story.state.code, story.undone, story.entries()) == ("bad_output", [], [KEPT])
    story.redefine(ship(**FINAL))
    story.try_again()
    assert (story.invoked, story.sent("mail")) == (["charge", "ship", "mail"], [{"parcel": 7}])


watched = pytest.mark.parametrize(
    ("inside", "name"),
    [
        ("", "charge_id"),
        ("charge and ship", "charge_id"),
        ("charge and ship", "paid"),
        ("charge and ship, two deep", "debited"),
        ("charge and ship, two deep", "paid"),
    ],
)


@watched
def test_kept_work_folds_once_in_its_line(inside, name):
    story = shipped_but_not_mailed(log_of(name), inside=inside)
    assert story.log == ["c1"]
    story.try_again()
    story.refuse("mail")
    story.try_again()
    story.answer("mail")
    assert (story.log, story.entries()) == (["c1"], [])


@watched
@pytest.mark.parametrize("action", ["undo", "undone"])
def test_a_feed_that_counts_work_which_a_person_has_undone_is_listed(inside, name, action):
    story = shipped_but_not_mailed(log_of(name), inside=inside)
    story.say(action)
    if action == "undo":
        story.answer("charge")
    assert [kind for kind, _ in story.entries()] == ["not_folded"]
    assert (story.say("stands").resolved, story.entries()) == (1, [])
    story.try_again()
    story.answer("charge", charge_id="c2")
    story.answer("mail")
    assert story.log == ["c1", "c2"]


@pytest.mark.parametrize("inside", ["charge and ship", "charge and ship, two deep"])
def test_a_parcel_folds_once_as_the_output_of_a_flow_step_that_runs_again(inside):
    story = shipped_but_not_mailed(log_of("sent"), inside=inside)
    story.say("undone")
    story.try_again()
    story.answer("charge", charge_id="c2")
    story.answer("mail")
    assert (story.state.status, story.log) == ("completed", ["p1"])


@pytest.mark.parametrize("goal", ["ship", "send"])
def test_a_kept_step_whose_items_all_failed_folds_nothing(goal):
    charges = service("charge", [each("amount")], ["charge_id"], undo=SYNC, **TOLERANT)
    story = Recovery(
        charges,
        ship(**FINAL),
        sub_flow("pay", "charge", ["amount"], [output("paid", rename="charge_id")]),
        service("send", ["paid"], **FINAL),
        log_of("charge_id"),
    )
    story.start(goal, amount=[5])
    story.refuse("charge")
    story.fail(goal, SILENCE)
    assert (story.is_deactivated, story.log) == (True, [])


# Doubt above undone work


@anywhere
def test_a_parcel_that_may_have_left_is_listed_by_the_time_that_its_flow_deactivates(inside):
    story = shipping(ship(), inside=inside)
    story.fail("ship", SILENCE)
    assert story.entries() == []
    story.answer("charge")
    assert (story.entries(), story.is_deactivated) == ([SHIP_IN_DOUBT], True)
    types = [event.type for event in story._events[story.flow]]
    assert types.index("attention_needed") < types.index("flow_deactivated")


@pytest.mark.parametrize("inside", ["charge and ship", "charge and ship, two deep"])
@pytest.mark.parametrize("action", ["undone", "undo"], ids=["its letter is slow", "its refund is under way"])
def test_doubt_is_listed_by_deactivation_if_a_childs_kept_work_may_be_undone(inside, action, monkeypatch):
    story = shipping(ship(**FINAL), inside=inside)
    story.answer("ship", parcel="p1")
    deliver, slow = story.message_for, ["undone/", "deactivated/"]

    def unless_slow(flow_id, name):
        is_slow = flow_id == story.flow and any(each in name for each in slow)
        return None if is_slow else deliver(flow_id, name)

    monkeypatch.setattr(story, "message_for", unless_slow)
    story.fail("mail", SILENCE)
    assert (story.say(action).resolved, story.is_deactivated) == (1, False)
    slow.pop()
    story.work()
    being_undone = [KEPT] * (action == "undo")
    assert (sorted(story.entries()), story.is_deactivated) == ([("in_doubt", "mail"), *being_undone], True)


@pytest.mark.parametrize("goal", ["notify", "outer"], ids=["child", "grandchild"])
@pytest.mark.parametrize("is_in_child", [False, True])
@pytest.mark.parametrize("retries", [[], ["vet"], ["mail"], ["mail", "mail"], ["mail", "vet"]], ids=str)
def test_doubt_in_a_child_is_listed_when_work_upstream_is_undone_after_retries(goal, is_in_child, retries):
    """Each retry fails at the named Step: in a new child, or before it has started one."""
    story = Recovery(
        charge(),
        sub_flow("pay", "charge", ["amount"], [output("paid", rename="charge_id")]),
        service("ship", ["paid" if is_in_child else "charge_id"], ["parcel"], **FINAL),
        service("mail"),
        sub_flow("notify", "mail", ["parcel"]),
        sub_flow("outer", "notify", ["parcel"]),
    )
    line = [story.start(goal, amount=5)]
    story.answer("charge", charge_id="c1")
    story.answer("ship", parcel="p1")
    story.fail("mail", SILENCE)
    for step_id in retries:
        if step_id == "vet":
            step = story.catalog.steps[goal]
            gated = replace(step, attributes=(required("ok"), *step.attributes))
            story.redefine(gated, service("vet", gives=["ok"], **PURE))
        line.append(story.try_again())
        story.fail(step_id, SILENCE)
    assert [entry for each in line for entry in story.entries(each)] == [KEPT]
    story.say("undone")
    assert [entry for each in line for entry in story.entries(each)] == [("in_doubt", "mail")]


@pytest.mark.parametrize("is_in_child", [False, True])
def test_doubt_that_a_retry_took_over_is_listed_once_the_kept_work_is_undone(is_in_child):
    charging = service("charge", ["amount"], ["charge_id"], undo=SYNC)
    story = Recovery(
        service("hold", gives=["amount"], undo=SYNC),
        charging,
        sub_flow("pay", "charge", ["amount"], [output("paid", rename="charge_id")]),
        service("ship", ["paid" if is_in_child else "charge_id"], ["parcel"], **FINAL),
        service("mail", ["parcel"]),
    )
    failed = story.start("mail")
    story.answer("hold", amount=5)
    story.answer("charge", charge_id="c1")
    story.answer("ship", parcel="p1")
    story.fail("mail", SILENCE)
    story.redefine(service("vet", gives=["ok"]), service("hold", ["ok"], ["amount"], undo=SYNC))
    story.try_again()
    story.refuse("vet")
    assert story.say("undone", failed if is_in_child else None, step_id="charge").resolved == 1
    assert ("in_doubt", "mail") in story.entries()


def test_a_tolerated_child_lists_its_doubt_once_a_person_has_undone_the_charge():
    story = Recovery(charge(), ship(), sub_flow("order", "ship", ["amount"], **TOLERANT))
    story.start("order", amount=5)
    story.answer("charge", charge_id="c1")
    story.fail("ship", SILENCE)
    story.fail("charge", http(403))
    assert (story.state.status, story.entries()) == ("completed", [("not_undone", "charge")])
    story.say("undone")
    assert story.entries() == [SHIP_IN_DOUBT]


@pytest.mark.parametrize("action", ["undone", "stands"])
def test_a_flow_deactivates_though_a_flow_step_with_unusable_outputs_is_resolved_during_its_rollback(action):
    send = sub_flow("send", "ship", ["charge_id"], [replace(TYPED, name="sent", rename="parcel")])
    story = Recovery(charge(), ship(), send, service("slow"))
    story.start("send", "slow", amount=5)
    story.answer("charge", charge_id="c1")
    story.answer("ship", parcel=7)
    story.answer("charge")
    assert story.say(action).resolved == 1
    story.answer("slow")
    assert (story.entries(), story.is_deactivated) == ([], True)


def test_standard_work_with_unusable_outputs_is_in_doubt_and_keeps_its_token():
    story = shipping(ship(TYPED, strict=True))
    story.answer("ship", parcel=7)
    story.answer("charge")
    assert story.entries() == [SHIP_IN_DOUBT]
    story.try_again()
    story.answer("charge", charge_id="c2")
    story.answer("ship", parcel="p1")
    assert (story.token_count("ship"), story.entries()) == (1, [])


# Goals that are all skipped


@pytest.mark.parametrize(
    ("goals", "entries"), [(["ship"], [KEPT]), (["outer"], [KEPT]), (["charge", "ship"], [])]
)
def test_a_charge_for_nothing_is_kept_unless_it_is_a_goal(goals, entries):
    story = shop(ship(predicate="false"), sub_flow("outer", "ship", ["amount"]))
    story.start(*goals, amount=5)
    story.answer("charge", charge_id="c1")
    assert (story.state.status, story.is_deactivated, story.entries()) == ("completed", True, entries)


def test_a_charge_in_a_child_that_skipped_its_goal_is_undone_if_the_parent_fails():
    story = shop(ship(predicate="false"), sub_flow("outer", "ship", ["amount"]), service("other"))
    story.start("outer", "other", amount=5)
    story.answer("charge", charge_id="c1")
    story.refuse("other")
    story.answer("charge")
    assert (story.undone, story.entries()) == (["charge"], [])
