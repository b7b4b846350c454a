"""One month of billing with no faults. The judge passes it, and objects to each forgery."""

import copy
import threading

import pytest

from tests.soak import billing
from tests.support import Service, Stack


@pytest.fixture(scope="module")
def bills():
    done = threading.Event()
    done.set()
    with Service() as service, Stack() as stack:
        run = billing.Billing(service, stack.api, seed=1)
        run.run(16, done)
        return run.books()


def test_no_promise_is_broken(bills):
    assert list(billing.breaches(bills)) == []
    assert {tuple(bill.ends) for bill in bills} == {("completed",), ("failed",), ("failed", "completed")}


def under_a_new_token(call):
    again = copy.deepcopy(call)
    again.headers.replace_header("Argyll-Receipt-Token", "another")
    return again


def the_typo_was_called(bill):
    bill.calls["/invioce"] = bill.calls["/invoice"]


def a_batch_acted_twice(bill):
    bill.events.append("flow_replanned")


def a_pass_ran_twice(bill):
    bill.calls["/collect"].append(under_a_new_token(bill.calls["/collect"][0]))


def the_gate_said_no(bill):
    bill.is_approved = False


def the_invoice_went_twice(bill):
    bill.calls["/invoice"].append(under_a_new_token(bill.calls["/invoice"][0]))


def the_reminder_went_twice(bill):
    bill.calls["/nudge"] = [call := bill.calls["/invoice"][0], under_a_new_token(call)]


def it_was_retried_again(bill):
    bill.ends.append("completed")


@pytest.mark.parametrize(
    ("forge", "objection"),
    [
        (the_typo_was_called, "not replanned just once"),
        (a_batch_acted_twice, "not replanned just once"),
        (a_pass_ran_twice, "charged in the passes"),
        (the_gate_said_no, "charged in the passes"),
        (the_invoice_went_twice, "invoices"),
        (the_reminder_went_twice, "reminded"),
        (it_was_retried_again, "ended as"),
    ],
)
def test_the_judge_objects_if(bills, forge, objection):
    forge(bill := copy.deepcopy(next(each for each in bills if each.is_approved)))
    assert any(objection in breach for breach in billing.breaches([bill]))
