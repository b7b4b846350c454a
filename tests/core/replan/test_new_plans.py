"""Which Steps a replanned Flow gains, loses and changes, and what it is refused for."""

import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import Attribute, Handling, OnFailure, Role, ValueType
from argyll.model.errors import Invalid
from argyll.model.flows.due import DueKey, DueKind
from argyll.model.flows.messages import Due
from tests.core.replanning import APPROVAL, HOUR, NEW, NOTHING, SHIP, Mending, charge, order, wait
from tests.core.story import code, log_of, optional, output, required, script, service, sub_flow

LABEL = service("label", ["approved"], ["label"])


def test_a_flow_takes_the_mended_plan_and_is_refunded_by_whoever_charged_it():
    story = order()
    story.change(charge(at=NEW), LABEL, service("ship", ["label"]))
    assert story.replan() == {"changed": ["ship"], "added": ["label"], "kept": ["charge"]}
    assert story.events("flow_replanned") == [
        NOTHING | {"changed": ["ship"], "added": ["label"], "kept": ["charge"]}
    ]
    story.send(approved=True)
    story.answer("label", label="L")
    story.refuse("ship")
    assert (story.invoked, story.called_at("charge")) == (["charge", "label", "ship"], ["old", "old"])


def test_with_nothing_to_change_nothing_is_stored():
    story = order()
    before = story.versions
    assert story.replan() == {}
    story.change(charge(at=NEW))
    assert (story.replan(), story.versions) == ({"kept": ["charge"]}, before)
    story.change(service("ship", ["approved", "carrier"]))
    story.replan(carrier="post")
    before = story.versions
    assert (story.replan(carrier="post"), story.versions) == ({"kept": ["charge"]}, before)


def test_a_step_that_has_not_begun_is_dropped_and_may_come_back():
    story = order(LABEL, service("ship", ["label"]))
    story.change(SHIP)
    assert story.replan() == {"changed": ["ship"], "removed": ["label"]}
    story.change(service("ship", ["label"]))
    assert story.replan() == {"changed": ["ship"], "added": ["label"]}
    story.send(approved=True)
    story.answer("label", label="L")
    story.answer("ship")
    assert story.state.status == "completed"


def test_an_added_step_whose_inputs_are_there_starts_at_once():
    story = order()
    story.change(service("receipt", ["charge"], ["receipt"]), service("ship", ["approved", "receipt"]))
    story.replan()
    assert story.sent("receipt") == [{"charge": "c1"}]


@pytest.mark.parametrize("has_answered", [True, False])
def test_no_step_is_added_for_a_name_that_has_a_value_or_is_being_worked_on(has_answered):
    story = Mending(charge(), service("ship", ["charge"]), APPROVAL)
    story.start("ship", "approval")
    if has_answered:
        story.answer("charge", charge="c1")
    story.change(charge("charge-v2"), without=["charge"])
    assert story.replan() == {"kept": ["charge"]}
    assert "charge-v2" not in story.invoked


def test_a_pruned_step_runs_once_the_new_plan_wants_it():
    story = Mending(
        script("quick", "{price: 1}", gives=["price"]),
        service("slow", ["go"], ["price", "terms"]),
        wait("start", gives=["go"], signal="start", key="k"),
        wait("approval", ["price"], ["approved"], signal="go", key="k"),
        SHIP,
    )
    story.start("ship")
    assert story.end_of("slow") == ("skipped", "outputs not needed")
    assert story.replan() == {}
    story.change(service("ship", ["approved", "terms"]))
    assert story.replan() == {"changed": ["ship"]}
    story.send("start", go=True)
    story.answer("slow", price=2, terms="net")
    story.send(approved=True)
    story.answer("ship")
    assert (story.sent("ship"), story.state.status) == ([{"approved": True, "terms": "net"}], "completed")


def test_a_wait_that_is_no_longer_needed_stops_and_the_flow_goes_on():
    story = order()
    story.change(service("ship", ["charge"]))
    assert story.replan() == {"changed": ["ship"], "removed": ["approval"]}
    assert story.replan() == {}
    story.answer("ship")
    assert (story.state.status, story.is_deactivated, story.store.signals.open_waits) == (
        "completed",
        True,
        {},
    )


def test_a_wait_that_a_replan_has_stopped_does_not_fail_the_flow_as_a_later_gate():
    story = order(wait("pack", ["charge"], ["box"], signal="pack"), service("ship", ["approved", "box"]))
    story.change(service("ship", ["box"]))
    story.replan()
    story.change(replace(service("ship", ["box"]), after=("approval",)))
    assert "'approval', which has been given up" in story.refusal()


def test_a_refusal_names_each_cause():
    story = order()
    story.change(charge("charge-v2", gives="paid"), service("ship", ["paid", "carrier", "weight"]))
    refusal = story.refusal()
    assert all(cause in refusal for cause in ("'carrier'", "'weight'", "no longer needs step 'charge'"))


def test_an_input_whose_provider_has_ended_without_it_is_lacking():
    story = order(service("quote", gives=["price", "terms"]), service("ship", ["approved", "price"]))
    story.answer("quote", price=1)
    story.change(service("ship", ["approved", "price", "terms"]))
    assert "needs 'terms', which nothing can still give" in story.refusal()
    story.replan(terms="net")
    story.send(approved=True)
    assert story.sent("ship") == [{"approved": True, "price": 1, "terms": "net"}]


@pytest.mark.parametrize("gives", [["paid"], ["charge", "paid"]])
def test_a_successor_is_not_added_beside_a_charge_that_a_wait_holds_in_the_plan(gives):
    story = order()
    approval = wait("approval", gives[:1], ["approved"], signal="go", key="k")
    successor = service("charge-v2", gives=gives)
    story.change(successor, approval, service("ship", ["approved", "paid"]), without=["charge"])
    assert "'charge-v2', in its place" in story.refusal()


@pytest.mark.parametrize("without", [["charge"], []])
def test_work_is_not_added_once_only_a_step_that_has_begun_needs_the_charge(without):
    story = order()
    approval = wait("approval", gives=["approved"], signal="go", key="k")
    successor = charge("charge-v2", gives="paid")
    story.change(successor, approval, service("ship", ["approved", "paid"]), without=without)
    assert "'charge-v2', in its place" in story.refusal()


def test_a_charge_that_lacks_one_of_todays_inputs_has_not_been_replaced():
    story = order(wait("approval", [optional("charge", deadline=HOUR)], ["approved"], signal="go", key="k"))
    story.change(service("charge", ["currency"], ["charge"]), LABEL, service("ship", ["label"]))
    assert story.replan() == {"changed": ["ship"], "added": ["label"], "kept": ["charge"]}


def test_steps_that_would_form_a_cycle_with_those_that_have_begun_are_refused():
    story = order(replace(charge(), attributes=(output("charge", compensated=True), optional("coupon"))))
    coupon = service("coupon", ["charge"], ["coupon", "note"])
    story.change(charge(), coupon, service("ship", ["approved", "note"]))
    assert "cycle" in story.refusal()


def test_inputs_only_add():
    story = Mending(charge(), APPROVAL, service("ship", ["approved", "carrier"]))
    story.start("ship", carrier="post")
    story.answer("charge", charge="c1")
    assert "another value for 'carrier'" in story.refusal(carrier="sea")
    assert "'charge' comes from step 'charge'" in story.refusal(charge="c2")
    assert "'approved' comes from step 'approval'" in story.refusal(approved=True)


def test_an_input_cannot_answer_for_an_assignee_nor_be_of_the_wrong_type():
    story = order()
    signoff = wait("signoff", gives=["signed"], signal="sign", assignee="finance")
    story.change(signoff, service("ship", ["approved", "signed", required("kilos", type=ValueType.NUMBER)]))
    assert "has an assignee" in story.refusal(signed=True, kilos=1)
    assert "must be of type number" in story.refusal(kilos="one")


SIGNOFF = wait("signoff", gives=["signed"], signal="sign", key="k", assignee="finance")
CHECK = replace(service("signoff", gives=["signed"], handling=Handling.PURE), require=code("signed"))


@pytest.mark.parametrize("gate", [SIGNOFF, CHECK])
@pytest.mark.parametrize("is_in_child", [False, True])
def test_an_input_does_not_take_an_approval_or_a_gate_out_of_the_flow(gate, is_in_child):
    review = sub_flow("review", "signoff", gives=["signed"])
    first = required("signed", providers=("review" if is_in_child else "signoff",))
    story = Mending(gate, review, service("label", [first], ["label"]), service("pay", ["label"]))
    story.start("pay")
    assert f"would get round step {first.providers[0]!r}" in story.refusal(label="L")
    story.change(service("pay", ["account"]))
    assert "label" in story.replan(account="a")["removed"]


def test_an_input_does_not_free_a_step_from_an_approval_that_another_still_needs():
    label, tell = service("label", ["signed"], ["label"]), service("tell", ["signed"])
    story = Mending(SIGNOFF, label, tell, service("pay", ["label"]))
    story.start("pay", "tell")
    assert "would get round step 'signoff'" in story.refusal(label="L")


def test_a_value_that_the_flow_had_no_use_for_does_not_answer_for_a_new_assignee():
    story = order()
    story.replan(signed=True)
    story.change(SIGNOFF, service("ship", ["approved", "signed"]))
    assert "has an assignee" in story.refusal()


def test_only_a_root_that_has_not_deactivated_is_replanned_and_only_known_steps_are_forced():
    story = order()
    with pytest.raises(Invalid, match="'chrage' is not registered"):
        story.replan(force=["chrage"])
    story.send(approved=True)
    story.answer("ship")
    assert "deactivated" in story.refusal()


def test_an_added_gate_holds_the_step_that_now_comes_after_it():
    story = order()
    check = replace(service("check", gives=["ok"]), require=code("ok"))
    story.change(check, replace(SHIP, after=("check",)))
    story.replan()
    story.send(approved=True)
    story.answer("check", ok=False)
    assert (story.state.status, story.sent("ship"), story.undone) == ("failed", [], ["charge"])


def test_a_check_that_was_skipped_for_a_failure_does_not_open_a_new_gate():
    score = service("score", gives=["risk"], on_failure=OnFailure.CONTINUE)
    review = service("review", [required("risk", match="value > 5")], ["verdict"])
    story = order(score, review, service("ship", ["approved", optional("verdict")]))
    story.refuse("score")
    assert story.step("review").status == "skipped"
    story.change(replace(story.catalog.steps["ship"], after=("review",)))
    story.replan()
    assert story.end_of("ship") == ("failed", "step review did not let it go on")


def test_the_goals_that_have_failed_ask_for_nothing_and_their_work_is_not_used_again():
    story = Mending(charge(), service("ship", ["charge"]), wait("ask", gives=["note"], signal="go", key="k"))
    story.change(service("invoice", ["note"]))
    story.start("ship", fallbacks=[["invoice"]])
    story.answer("charge", charge="c1")
    story.refuse("ship")
    story.answer("charge")
    story.change(service("ship", ["charge", "carrier"]), service("invoice", ["note", "charge"]))
    assert "'charge', which has been given up" in story.refusal()
    story.change(service("invoice", ["note"], invoke=NEW))
    assert story.replan() == {"changed": ["invoice"], "kept": ["ship"]}
    story.send(note="n")
    assert story.called_at("invoice") == ["new"]


def test_a_flow_in_the_queue_of_a_key_starts_nothing_until_its_turn():
    story = Mending(service("ship"))
    story.start("ship", exclusive=["k"])
    story.start("ship", exclusive=["k"])
    story.change(service("label", gives=["label"]), service("ship", ["label"]))
    story.replan()
    assert story.invoked == ["ship"]
    story.answer("ship")
    assert story.invoked == ["ship", "label"]


def test_a_flow_keeps_its_readings_of_feeds_and_gains_new_ones():
    seen, also = Attribute("seen", Role.FEED, feed_id="log"), Attribute("also", Role.FEED, feed_id="other")
    story = order(log_of("n"), script("count", "{n: 1}", gives=["n"]), service("ship", ["approved", seen]))
    waiting = story.flow
    story.change(replace(log_of("n"), id="other"), service("ship", ["approved", seen, also]))
    story.start("count")
    story.flow = waiting
    story.replan()
    story.send(approved=True)
    assert story.sent("ship") == [{"also": [1], "approved": True, "seen": []}]


def test_a_feed_goes_with_its_last_reader_so_that_a_second_replan_has_nothing_to_do():
    check = service("check", ["approved", Attribute("seen", Role.FEED, feed_id="log")], ["ok"])
    story = order(log_of("n"), service("count", gives=["n"]), check, service("ship", ["ok"]))
    story.change(SHIP)
    assert story.replan()["removed"] == ["check"]
    before = story.versions
    assert (story.replan(), story.versions) == ({}, before)


def test_work_that_stands_folds_once_at_the_end_whatever_became_of_its_feed():
    story = order(log_of("charge"))
    story.change(replace(SHIP, name="Ship"))
    story.replan()
    story.send(approved=True)
    story.answer("ship")
    assert story.log == ["c1"]


def test_a_name_that_has_become_sensitive_is_hidden_and_stays_so():
    story = order(service("ship", ["approved", "charge"]))
    story.change(
        service("ship", ["approved", required("charge", sensitive=True), required("pin", sensitive=True)])
    )
    story.replan(pin="1234-5678")
    story.change(service("ship", ["approved", "charge", "pin"]))
    story.replan()
    assert story.step("charge").outputs == {"charge": "[sensitive]"}
    assert story.events("flow_replanned")[0]["init"] == {"pin": ["[sensitive]"]}
    stored = str(story.flows[story.flow].records)
    assert '"c1"' not in stored and "1234-5678" not in stored
    story.send(approved=True)
    assert story.sent("ship") == [{"approved": True, "charge": "c1", "pin": "1234-5678"}]


def test_an_optional_input_goes_on_waiting_from_when_it_began_to():
    late = wait("tip", gives=["tip"], signal="tip", key="k")
    story = order(late, service("ship", ["charge", optional("tip", deadline=HOUR)]))
    story.wait(HOUR - 1)
    story.change(replace(story.catalog.steps["ship"], http=charge(at=NEW).http))
    story.replan()
    story.wait(1)
    assert story.called_at("ship") == ["new"]


def test_a_late_hint_for_the_deadline_of_a_dropped_step_changes_nothing():
    late = wait("tip", gives=["tip"], signal="tip", key="k")
    thank = service("thank", [optional("tip", deadline=HOUR)], ["thanks"])
    story = order(late, thank, service("ship", ["approved", "charge", "thanks"]))
    story.change(service("ship", ["approved", "charge"]))
    assert "thank" in story.replan()["removed"]
    changes = story.changes
    story.apply(story.flow, Due(DueKey(DueKind.WINDOW, "thank")))
    assert story.changes == changes
