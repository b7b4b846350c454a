"""An order: reserve the stock, get a large one approved, charge the card, and ship.

A Flow names only the Goal, `ship-order`. The rest follows from what each Step needs.
"""

from datetime import timedelta
from decimal import Decimal

from sqlalchemy.orm import Session

from argyll.sdk import Call, Fail, approval, feed, http_step, step

from .database import Product, Sessions
from .providers import Undeliverable, carrier


# With once=, the stock is taken once and put back once, however often the calls are repeated.
@step(id="reserve-stock", output="reservation_id", once=Sessions, indexed=["order_id", "sku"])
def reserve(order_id: str, sku: str, session: Session, quantity: int = 1) -> str:
    """Takes the goods off the shelf."""
    if quantity < 1:
        raise Fail("the quantity must be 1 or more")
    product = session.get(Product, sku, with_for_update=True)
    if product is None:
        raise Fail(f"we don't sell {sku}")
    if product.in_stock < quantity:
        raise Fail(f"out of stock: {product.in_stock} left")
    product.in_stock -= quantity
    return f"{order_id}/{sku}"


@reserve.compensator
def release(sku: str, session: Session, quantity: int = 1) -> None:
    session.get_one(Product, sku, with_for_update=True).in_stock += quantity


approve = approval(
    "approve-order",
    "{order_id}",
    description="A manager looks at each order above 500. Three days of silence are a no.",
    inputs={"sku": str, "amount": Decimal},
    after=reserve,
    when="amount > 500",
    timeout=timedelta(days=3),
)

# The engine calls the payment API itself, and sends an Idempotency-Key with each charge and refund.
charge = http_step(
    "charge-card",
    "/charges",
    description="Takes the payment.",
    connection="example-payments",
    inputs={"reservation_id": str, "amount": Decimal},
    outputs={"charge_id": str, "amount_charged": Decimal},
    after=approve,
    indexed="charge_id",
    retries=4,  # a customer is waiting
    undo={"url": "/refunds", "takes": "charge_id", "retries": 100},  # or a refund would have four too
)


# Once a parcel may have left, the engine neither refunds the charge nor puts the stock back.
@step(id="ship-order", output="tracking_number", final=True, backoff=0.3)
def ship(order_id: str, destination: str, charge_id: str, call: Call) -> str:
    """Hands the parcel to the carrier."""
    try:
        return carrier.send(order_id, destination, key=call.idempotency_key)
    except Undeliverable as refusal:  # any other error is retried
        raise Fail(str(refusal)) from None


revenue = feed(
    "revenue",
    description="The sum of the orders' charges that were not refunded.",
    value=0,
    attributes="amount_charged",
    fold="feed + amount_charged",
)
