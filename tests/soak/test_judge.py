"""A small soak with bad services and no faults. The judge passes it, and objects to each forgery of it."""

import copy
import json
import math
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.soak import judge, keeping, paging
from tests.soak.orders import draw_orders
from tests.soak.trade import PROMISES, Trade
from tests.soak.troubles import Troubles
from tests.support import Service, Stack


@pytest.fixture(scope="module")
def run():
    answering = threading.Event()
    answering.set()
    with Service() as service, Stack() as stack:
        orders, troubles = draw_orders(60, seed=1, waiting=0.6), Troubles(seed=1, times=3)
        with Trade(service, stack.api, orders, troubles, answering, key_seconds=(2, 5)) as trade:
            trade.place_orders()
            trade.await_calm(stack.database_url)
        evidence = list(trade.evidence())
        trade.judge(evidence)
        yield trade, evidence, stack.api, service


def test_no_promise_is_broken(run):
    trade, *_ = run
    assert trade.broken == []
    assert all(trade.totals[name] for name in ("retries", "calls that undid", "calls that were repeats"))


def a_refund_never_happened(seen):
    for work in seen.work.values():
        work.undone_at = math.inf


def a_completed_order_was_refunded(seen):
    for work in seen.work.values():
        work.undone_at = work.done_at


def the_list_is_empty(seen):
    for state in seen.states.values():
        state.pop("attention", None)


def the_list_came_late(seen):
    seen.audits = [audit._replace(listed=set()) for audit in seen.audits]


def a_retry_charged_again(seen):
    seen.work |= {f"{token}-again": replace(work) for token, work in seen.work.items()}


def a_second_retry_ran(seen):
    for call in seen.calls[:1]:
        call.headers.replace_header("Argyll-Flow-ID", "another")


def no_service_refused(seen):
    seen.may_fail = seen.undo_refused = set()


def each_attempt_had_a_new_token(seen):
    for number, call in enumerate(seen.calls):
        call.headers.replace_header("Argyll-Receipt-Token", str(number))


def time_ran_backwards(seen):
    for call in seen.calls:
        call.time = 1e12 - call.time


def an_event_came_twice(seen):
    events = seen.events[seen.order.id]
    events.append(events[-1] | {"sequence": len(events)})


def no_time_passed(seen):
    for events in seen.events.values():
        for event in events:
            event["timestamp"] = events[0]["timestamp"]


def a_used_signal_is_still_kept(seen):
    for signal in seen.signals.values():
        signal["status"] = "kept"


def a_signal_was_overlooked(seen):
    seen.order = replace(seen.order, signalled=seen.order.signalled | {"early": 0})
    seen.signals["early"] = {"status": "kept"}


def the_parcel_left_twice(seen):
    seen.work |= {f"{token}-again": replace(work) for token, work in seen.work.items() if work.step == "ship"}


def a_shipped_order_was_refunded(seen):
    for work in seen.work.values():
        if work.step == "pay":
            work.undone_at = work.done_at


def a_forgotten_key_was_sent(seen):
    for work in seen.work.values():
        work.repeats = 1


def a_happy_order_was_listed(seen):
    seen.events[seen.order.id].append({"type": "attention_needed", "data": {}, "sequence": -1})


def work_was_kept_for_no_parcel(seen):
    entry = {"kind": "kept", "flow_id": seen.order.id, "step_id": "pay", "token": "t"}
    seen.states[seen.order.id].setdefault("attention", []).append(entry)


def both_cards_were_charged(seen):
    if seen.deposit:
        work = seen.deposit[1]
        work |= {f"{token}-too": replace(each, step="card-1") for token, each in work.items()}


def a_deposit_was_never_paid(seen):
    if seen.deposit:
        seen.deposit[1].clear()


@pytest.mark.parametrize(
    ("forge", "objection"),
    [
        (a_refund_never_happened, "was undone, but it stands"),
        (a_completed_order_was_refunded, "which does not stand"),
        (a_completed_order_was_refunded, "completed without all the work"),
        (the_list_is_empty, "nobody is told"),
        (the_list_came_late, "was not listed"),
        (a_retry_charged_again, "stood twice"),
        (the_parcel_left_twice, "ship stood twice"),
        (a_shipped_order_was_refunded, "sent its parcel"),
        (a_forgotten_key_was_sent, "had forgotten it"),
        (a_happy_order_was_listed, "listed work, though it completed"),
        (work_was_kept_for_no_parcel, "no parcel can have left"),
        (both_cards_were_charged, "charged the second card"),
        (a_deposit_was_never_paid, "paid the deposit, but"),
        (a_second_retry_ran, "not in its line"),
        (no_service_refused, "with no cause"),
        (no_service_refused, "no compensation was refused"),
        (each_attempt_had_a_new_token, "one item under two tokens"),
        (each_attempt_had_a_new_token, "never done"),
        (time_ran_backwards, "before a Step downstream"),
        (time_ran_backwards, "the reminder came less than"),
        (an_event_came_twice, "came 2 times"),
        (no_time_passed, "ended after 0 of its"),
        (a_used_signal_is_still_kept, "but say that they settled"),
        (a_signal_was_overlooked, "accepted in time"),
    ],
)
def test_the_judge_objects_if(run, forge, objection):
    def objections(seen):
        true = {breach for promise in PROMISES for breach in promise(seen)}
        forge(seen := copy.deepcopy(seen, {id(seen.order): seen.order}))
        return {breach for promise in PROMISES for breach in promise(seen)} - true

    assert any(objection in breach for seen in run[1] for breach in objections(seen))


def test_the_judge_objects_if_a_feed_has_one_contribution_too_many(run):
    _, evidence, api, _ = run
    owed = [amount for seen in evidence for amount in judge.contributions(seen)["amount"]]
    assert len(list(judge.check_feeds(api, {"amount": owed[1:]}))) == 2


def test_the_judge_objects_if_a_trigger_fires_too_often_or_too_seldom(run):
    _, evidence, _, service = run
    owed = [page for seen in evidence for page in paging.pages_owed(seen)]
    for forged in (owed[1:], owed + owed[:1]):
        assert len(list(paging.each_event_fires_its_trigger_once(forged, service.calls("/page")))) == 1


def test_the_judge_objects_if_retention_lets_a_retry_bill_again():
    calls = [SimpleNamespace(token=token, json={"subscription": 1}) for token in "aab"]
    assert list(keeping.no_subscription_is_billed_twice(calls[:2])) == []
    assert list(keeping.no_subscription_is_billed_twice(calls)) == ["subscription 1 was billed 2 times"]


def test_the_judge_objects_if_retention_deletes_a_flow_that_needs_attention(run):
    trade, _, api, _ = run
    breaches = keeping.retention_keeps_what_needs_attention(api, [*trade.needing_attention, "gone"])
    assert list(breaches) == ["gone needed attention, and was deleted"]


def test_an_order_that_breaks_a_promise_leaves_its_evidence(run, monkeypatch):
    trade, evidence, _, _ = run
    seen = next(each for each in evidence if each.work)
    monkeypatch.setattr(trade, "broken", [])
    monkeypatch.setattr(trade, "needing_attention", [])
    monkeypatch.setattr("tests.soak.trade.PROMISES", [lambda _: ["forged"]])

    trade.judge([seen])

    saved = json.loads(trade.suspects[seen.order.id])
    assert (saved["events"], saved["work"].keys()) == (seen.events, seen.work.keys())
    assert [call["path"] for call in saved["calls"]] == [call.path for call in seen.calls]
