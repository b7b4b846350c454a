"""Work that can't be undone, and what stands or is listed because of it."""

import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import Handling, Method, ValueType
from argyll.model.errors import Conflict
from tests.core.recovery import ATTEMPTED, SILENCE, TOLERANT, Recovery, charge, http
from tests.core.story import ASYNC, SYNC, each, log_of, optional, output, required, service, sub_flow

FINAL, PURE = {"handling": Handling.FINAL}, {"handling": Handling.PURE}
KEPT, SHIP_IN_DOUBT = ("kept", "charge"), ("in_doubt", "ship")
TYPED = output("parcel", type=ValueType.STRING)


def ship(parcel="parcel", strict=False, **options):
    return replace(service("ship", ["charge_id"], [parcel], **options), strict=strict)


def shop(shipping, *others, inside=""):
    """`mail` follows `ship`, which follows `charge`. `inside` names those of the two that run in a child."""
    paid, sent = required("paid", rename="charge_id"), output("sent", rename="parcel")
    around = {
        "": [service("mail", ["parcel"])],
        "charge ship": [sub_flow("order", "ship", ["amount"], [sent]), service("mail", ["sent"])],
        "charge and ship": [
            sub_flow("pay", "charge", ["amount"], [output("paid", rename="charge_id")]),
            sub_flow("send", "ship", [paid], [sent]),
            service("mail", ["sent"]),
        ],
        "charge and ship, two deep": [
            sub_flow("debit", "charge", ["amount"], [output("debited", rename="charge_id")]),
            sub_flow("pay", "debit", ["amount"], [output("paid", rename="debited")]),
            sub_flow("post", "ship", [required("due", rename="charge_id")], [output("out", rename="parcel")]),
            sub_flow("send", "post", [required("paid", rename="due")], [output("sent", rename="out")]),
            service("mail", ["sent"]),
        ],
    }
    return Recovery(charge(), shipping, *around[inside], *others)


def shipping(step, *others, goal="mail", inside=""):
    story = shop(step, *others, inside=inside)
    story.start(goal, amount=5)
    story.answer("charge", charge_id="c1")
    return story


def shipped_but_not_mailed(*others, inside=""):
    story = shipping(ship(**FINAL), *others, inside=inside)
    story.answer("ship", parcel="p1")
    story.refuse("mail")
    return story


anywhere = pytest.mark.parametrize(
    "inside", ["", "charge ship", "charge and ship", "charge and ship, two deep"]
)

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


# A cancel that comes too late


def test_a_goal_that_outruns_a_cancel_is_final_in_a_retry_too():
    story = shipping(ship(), goal="ship")
    story.cancel()
    story.answer("ship", parcel="p1")
    assert (story.state.code, story.undone, story.entries()) == ("cancelled", [], [KEPT])
    with pytest.raises(Conflict):
        story.try_again(amount=6)
    story.try_again()
    assert (story.state.status, story.invoked, story.entries()) == ("completed", ["charge", "ship"], [])


@pytest.mark.parametrize("is_shipped_first", [True, False])
@pytest.mark.parametrize(("is_met", "undone"), [(True, []), (False, ["charge"])])
def test_a_cancel_is_too_late_only_if_every_goal_succeeds(is_shipped_first, is_met, undone):
    story = shop(ship(), service("invoice"))
    story.start("ship", "invoice", amount=5)
    story.answer("charge", charge_id="c1")
    steps = [lambda: story.answer("ship", parcel="p1"), story.cancel]
    for happen in steps if is_shipped_first else reversed(steps):
        happen()
    assert story.undone == []
    (story.answer if is_met else story.refuse)("invoice")
    assert story.undone == undone


def test_a_cancel_is_in_time_while_an_item_of_a_goal_has_yet_to_begin():
    story = Recovery(charge(), service("ship", ["charge_id", each("box")]))
    story.start("ship", amount=5, box=[1, 2])
    story.answer("charge", charge_id="c1")
    story.cancel()
    story.answer("ship")
    assert story.undone == ["charge"]


@pytest.mark.parametrize("how", [Recovery.cancel, Recovery.abandon])
@pytest.mark.parametrize(
    ("inside", "goal"),
    [("charge ship", "order"), ("charge and ship", "send"), ("charge and ship, two deep", "send")],
)
def test_a_cancel_is_too_late_for_a_goal_that_ships_in_a_child(inside, goal, how):
    story = shipping(ship(), goal=goal, inside=inside)
    how(story)
    story.answer("ship", parcel="p1")
    assert (story.undone, story.entries(), story.is_deactivated) == ([], [KEPT], True)
    story.try_again()
    assert (story.state.status, story.invoked, story.entries()) == ("completed", ["charge", "ship"], [])


@pytest.mark.parametrize("inside", ["charge ship", "charge and ship"])
def test_a_cancel_is_in_time_while_a_child_ships_for_a_goal_that_has_yet_to_begin(inside):
    story = shipping(ship(), inside=inside)
    story.cancel()
    story.answer("ship", parcel="p1")
    assert story.undone == ["charge"]


def test_a_cancel_is_in_time_if_the_outputs_of_the_goal_are_unusable():
    story = shipping(ship(TYPED), goal="ship")
    story.cancel()
    story.answer("ship", parcel=1)
    story.answer("charge")
    assert story.entries() == [SHIP_IN_DOUBT]


def test_a_compensated_goal_that_outruns_a_cancel_is_undone():
    story = shipping(ship(undo=SYNC), goal="ship")
    story.cancel()
    story.answer("ship", parcel="p1")
    story.answer("ship")
    assert story.undone == ["ship", "charge"]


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


# Fallbacks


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
