"""On the first of the month, each subscriber gets a Flow that collects the fee.

A declined card is tried again after a day, and then every three days, or as soon as there is a new one.
After four tries the subscriber is suspended.
"""

import logging
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from argyll.sdk import http_step, repeat, schedule, step, subflow

from .database import Invoice, Sessions, Subscriber

log = logging.getLogger(__name__)


class Due(NamedTuple):
    subscriber_id: list[str]
    billing_month: str


class Account(NamedTuple):
    card_on_file: str
    monthly_fee: Decimal


@step(id="list-subscribers", pure=True)
def list_subscribers(tick: datetime) -> Due:
    """The month is the tick's and not today's, so a tick that runs late bills the right one."""
    with Sessions() as session:
        ids = session.scalars(select(Subscriber.id).filter_by(is_suspended=False))
        return Due(list(ids), f"{tick:%Y-%m}")


@step(id="read-account", pure=True)
def read_account(subscriber_id: str) -> Account:
    """Each try reads the card afresh."""
    with Sessions() as session:
        subscriber = session.get_one(Subscriber, subscriber_id)
        return Account(subscriber.card, subscriber.fee)


# A decline is an answer and not a failure. So an outage, which is a failure, suspends nobody.
charge_fee = http_step(
    "charge-fee",
    "/charges",
    connection="example-payments",
    inputs={"card": str, "amount": Decimal},
    outputs={"fee_paid": bool},
    names={"card": "card_on_file", "amount": "monthly_fee"},
    response="case {status == 200 || status == 402: {outputs: {fee_paid: status == 200}}, null}",
    final=True,
)


@step(id="ask-for-card", when="!fee_paid")
def ask_for_card(subscriber_id: str, fee_paid: bool) -> None:
    """A real shop would send a mail."""
    log.info("Dear %s, your card was declined. Please give us another.", subscriber_id)


dunning = repeat(
    "collect-fee",
    [charge_fee, ask_for_card],
    inputs={"subscriber_id": str},
    outputs={"fee_paid": bool},
    until="fee_paid",
    delays=[timedelta(days=1), timedelta(days=3)],
    signal="card-changed",
    key="{subscriber_id}",
    max=4,
    on_max="continue",
)


@step(id="close-invoice", once=Sessions, providers={"fee_paid": dunning})
def close_invoice(subscriber_id: str, billing_month: str, fee_paid: bool, session: Session) -> None:
    """Records the outcome, and suspends a subscriber who has not paid."""
    session.add(Invoice(subscriber_id=subscriber_id, month=billing_month, is_paid=fee_paid))
    if not fee_paid:
        session.get_one(Subscriber, subscriber_id).is_suspended = True


# The id bills each subscriber once for a month, even if somebody runs this by hand.
bill_all = subflow(
    "bill-subscribers",
    close_invoice,
    for_each="subscriber_id",
    detach={"id": "bill-{billing_month}-{subscriber_id}", "priority": "low"},
)

monthly = schedule("monthly-billing", "0 6 1 * *", bill_all, tick_input="tick")
