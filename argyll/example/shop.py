"""The shop. Nothing here states a sequence: each Step names what it needs and what it gives.

A call may be repeated, so each answer follows from the receipt token.
"""

import asyncio
from datetime import timedelta
from typing import NamedTuple

from argyll.sdk import Call, Fail, Service, feed, step, subflow, wait_for

NEVER_REACHED = "Atlantis"
REFUSED_ONCE = "Brigadoon"

_BANK_SECONDS = 0.2
_refused_orders: set[str] = set()

# Start each order with its sku as an exclusive key, and no two can both find the last one on the shelf.
stock = feed(
    "stock",
    name="Stock",
    description="What is left of each product.",
    key="sku",
    value=20,
    attributes=["received", "taken"],
    fold="feed + (received ?? 0) - (taken ?? 0)",
)

# A charge can be refunded, so it reaches the Feed only once its Flow is over and it still stands.
revenue = feed(
    "revenue",
    name="Revenue",
    description="The sum of the charges that were not refunded.",
    value=0,
    attributes="amount_charged",
    fold="feed + amount_charged",
)


class Reservation(NamedTuple):
    reservation_id: str
    taken: int


class Charge(NamedTuple):
    charge_id: str
    amount_charged: int | float


@step(id="reserve-stock", name="Reserve stock", tags="shop", feeds={"in_stock": (stock, "sku")})
def reserve(order_id: str, sku: str, in_stock: int, call: Call, quantity: int = 1) -> Reservation:
    """It keeps no count. It is told what is left, and refuses when that is too few."""
    if quantity < 1:
        raise Fail("the quantity must be 1 or more")
    if in_stock < quantity:
        raise Fail(f"out of stock: {in_stock} left")
    return Reservation(_reference("stock", call), quantity)


@reserve.compensator
def release(reservation_id: str) -> None:
    """Work that is undone never reaches a Feed, so the stock needs no correction."""


@step(id="charge-card", name="Charge the card", tags="shop")
async def charge(reservation_id: str, amount: int | float, call: Call) -> Charge:
    """The bank takes a moment."""
    await asyncio.sleep(_BANK_SECONDS)
    return Charge(_reference("charge", call), amount)


@charge.compensator
def refund(charge_id: str) -> None:
    """A real shop would ask its bank here, with `call.idempotency_key`."""


@step(id="ship-order", name="Ship the order", tags="shop", output="tracking_number", final=True, backoff=0.3)
def ship(order_id: str, destination: str, charge_id: str, call: Call) -> str:
    """The carrier is busy at first. It never goes to Atlantis, and refuses a Brigadoon order once."""
    if destination == NEVER_REACHED:
        raise Fail(f"no carrier delivers to {NEVER_REACHED}")
    if destination == REFUSED_ONCE and order_id not in _refused_orders:
        _refused_orders.add(order_id)
        raise Fail(f"the road to {REFUSED_ONCE} is closed today")
    if call.attempt == 1:
        raise ConnectionError("the carrier is busy")
    return _reference("parcel", call)


@step(id="receive-stock", name="Receive a delivery", tags="shop", output="received", pure=True)
def receive(sku: str, quantity: int) -> int:
    return quantity


@step(
    id="report-revenue",
    name="Report the revenue",
    tags="shop",
    output="revenue_to_date",
    feeds={"revenue": revenue},
    pure=True,
)
def report(revenue: int | float) -> int | float:
    return revenue


# An offer is a Flow with the goal ship-offer. It waits for a manager, and then goes on as an order.
approve_offer = wait_for(
    "approval",
    "{order_id}",
    id="approve-offer",
    name="Approve the offer",
    description="Waits up to a day for a signal with the price that the manager agrees to.",
    tags="shop",
    inputs={"order_id": str, "offer": float},
    outputs={"price": float},
    timeout=timedelta(days=1),
)
ship_offer = subflow(
    "ship-offer",
    ship,
    name="Ship at the agreed price",
    tags="shop",
    inputs={"order_id": str, "sku": str, "destination": str, "amount": float},
    outputs={"tracking_number": str},
    names={"amount": "price", "tracking_number": "parcel"},
)

shop = Service(reserve, charge, ship, receive, report, approve_offer, ship_offer, stock, revenue)


def _reference(kind: str, call: Call) -> str:
    return f"{kind}-{call.receipt_token[:8]}"
