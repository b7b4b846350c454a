"""The example's own tests, written to be copied with it. They need no server: SQLite and a Sandbox do."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from sqlalchemy import StaticPool, create_engine, select

from argyll.example import billing, orders
from argyll.example.app import app
from argyll.example.database import Base, Invoice, Order, Product, Sessions, Subscriber, connect
from argyll.example.providers import Carrier, PaymentApi
from argyll.example.shop import create_shop
from argyll.testing import Response, Sandbox, rehearse

SHOP = create_shop("https://payments.example")
FIRST_OF_APRIL, TO_THE_FIRST = datetime(2030, 4, 1, 6, tzinfo=UTC), timedelta(days=10)
PIANO = {"order_id": "order-1", "sku": "piano", "amount": Decimal(900), "destination": "Oban"}


class World:
    """The shop's database and its providers."""

    def __init__(self, database):
        self.database = database
        self.reset()

    def reset(self):
        self.payments = PaymentApi()
        self.carrier = orders.carrier = Carrier()
        Base.metadata.drop_all(self.database)
        connect(self.database)
        with Sessions.begin() as session:
            session.add(Product(sku="teapot", price=Decimal("19.90"), in_stock=3))
            session.add(Product(sku="piano", price=900, in_stock=1))
            session.add(Subscriber(id="ann", card="visa", fee=9))
            session.add(Subscriber(id="bob", card="expired", fee=15))

    def attach(self, engine):
        """Hands the requests that the engine would send to the stand-in for the payment API."""

        def forward(call):
            sent = call.request
            answer = self.payments.app.test_client().post(
                sent.url, headers=dict(sent.headers), json=sent.json
            )
            return Response(answer.status_code, answer.json, {"Content-Type": answer.content_type})

        engine.stub("charge-card", forward, undo=forward)
        engine.stub("charge-fee", forward)

    def books(self, sku):
        """What is on the shelf, the money that was taken, and the parcels that have left."""
        [in_stock] = read(select(Product.in_stock).filter_by(sku=sku))
        return in_stock, self.payments.balance, len(self.carrier.parcels)


def read(query):
    with Sessions() as session:
        return session.scalars(query).all()


@pytest.fixture
def world(monkeypatch):
    monkeypatch.setattr(orders, "carrier", None)
    database = create_engine("sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False})
    yield World(database)
    database.dispose()


@pytest.fixture
def engine(world):
    world.attach(sandbox := Sandbox(SHOP, now=FIRST_OF_APRIL - TO_THE_FIRST))
    return sandbox


def check_out(engine, sku, destination="Oban", **more):
    answer = app.test_client().post("/orders", json={"sku": sku, "destination": destination, **more})
    engine.drain(Sessions)
    return answer.json["order_id"]


# Orders


def test_an_order_is_paid_for_and_shipped(engine, world):
    flow = engine.wait(check_out(engine, "teapot", quantity=2))

    assert (flow.status, flow.attention) == ("completed", [])
    assert world.books("teapot") == (1, Decimal("39.80"), 1)
    assert engine.feeds.state("revenue").value_as(Decimal) == Decimal("39.80")


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ({"destination": "Atlantis"}, "no carrier delivers to Atlantis"),
        ({"quantity": 4}, "out of stock: 3 left"),
    ],
)
def test_an_order_that_cannot_be_met_leaves_all_as_it_was(engine, world, order, cause):
    flow = engine.wait(check_out(engine, "teapot", **order))

    assert cause in flow.error
    assert (world.books("teapot"), flow.attention) == ((3, 0, 0), [])


@pytest.mark.parametrize(("basket", "status"), [({"sku": "yacht"}, 404), ({"quantity": 0}, 400)])
def test_a_basket_that_is_refused_saves_no_order_and_starts_no_flow(engine, basket, status):
    answer = app.test_client().post("/orders", json={"sku": "teapot", "destination": "Oban"} | basket)

    assert (answer.status_code, read(select(Order)), engine.drain(Sessions)) == (status, [], 0)


@pytest.mark.parametrize(("answer", "books"), [(True, (0, 900, 1)), (False, (1, 0, 0)), (None, (1, 0, 0))])
def test_a_large_order_is_charged_only_after_a_yes(engine, world, answer, books):
    order_id = check_out(engine, "piano")
    engine.advance(days=2)
    assert world.books("piano") == (0, 0, 0)

    if answer is not None:
        engine.signal("approve-order", order_id, {"approved": answer})

    assert (engine.wait(order_id).attention, world.books("piano")) == ([], books)


def test_an_order_that_met_an_outage_can_be_retried(engine, world):
    world.payments.is_down = lambda: True
    flow = engine.wait(check_out(engine, "teapot"))
    assert (flow.code, flow.attention, world.books("teapot")) == ("gave_up", [], (3, 0, 0))

    world.payments.is_down = lambda: False
    assert engine.wait(engine.retry(flow.id)).status == "completed"
    assert world.books("teapot") == (2, Decimal("19.90"), 1)
    assert len(list(engine.flows(search=flow.id))) == 2  # the order's number finds its retry too


def test_a_refund_outlasts_an_outage_of_an_hour(engine, world):
    world.payments.is_down = lambda: bool(world.payments.charges)
    order_id = check_out(engine, "teapot", destination="Atlantis")
    engine.advance(hours=1)
    assert world.payments.balance == Decimal("19.90")

    world.payments.is_down = lambda: False
    assert (engine.wait(order_id).attention, world.books("teapot")) == ([], (3, 0, 0))


def test_whatever_goes_wrong_an_order_is_done_whole_or_not_at_all(world):
    def setup(engine):
        world.attach(engine)
        engine.signal("approve-order", "order-1", {"approved": True})

    def check(flow):
        assert world.books("piano") == ((0, 900, 1) if flow.status == "completed" else (1, 0, 0))

    rehearse(SHOP, orders.ship, PIANO, reset=world.reset, setup=setup, check=check)


# Billing


def test_a_declined_card_is_tried_four_times_and_then_its_owner_is_suspended(engine, world):
    engine.advance(TO_THE_FIRST + timedelta(days=6))
    assert read(select(Invoice.subscriber_id)) == ["ann"]

    engine.advance(days=1)
    assert [call.step_id for call in engine.calls].count("ask-for-card") == 4
    assert read(select(Subscriber.id).filter_by(is_suspended=True)) == ["bob"]

    engine.advance(days=30)
    assert read(select(Invoice.month).filter_by(is_paid=True).order_by(Invoice.month)) == [
        "2030-04",
        "2030-05",
    ]
    assert (world.payments.balance, list(engine.flows(attention=True))) == (18, [])


def test_a_new_card_is_charged_at_once(engine, world):
    engine.advance(TO_THE_FIRST + timedelta(days=2))

    app.test_client().post("/subscribers/bob/card", json={"card": "visa"})
    engine.drain(Sessions)

    assert (engine.status("bill-2030-04-bob"), world.payments.balance) == ("completed", 24)
    assert list(engine.flows(attention=True)) == []


def test_an_outage_suspends_nobody(engine, world):
    world.payments.is_down = lambda: True
    engine.advance(TO_THE_FIRST + timedelta(days=10))
    assert read(select(Subscriber).filter_by(is_suspended=True)) == []

    world.payments.is_down = lambda: False
    assert engine.wait(engine.retry("bill-2030-04-ann")).status == "completed"
    assert world.payments.balance == 9


def test_whatever_goes_wrong_a_fee_is_taken_once_at_most(world):
    def check(flow):
        assert world.payments.balance <= 9
        if flow.status == "completed":
            assert (world.payments.balance, read(select(Invoice.is_paid))) == (9, [True])

    bill = {"subscriber_id": "ann", "billing_month": "2030-04"}
    rehearse(SHOP, billing.close_invoice, bill, reset=world.reset, setup=world.attach, check=check)
