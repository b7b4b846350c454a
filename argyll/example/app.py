"""The shop's web app. It never calls the engine, so it takes orders while that is down.

Each request writes its change and a row of the outbox in one transaction: both happen, or neither does.
"""

from typing import Annotated, TypeVar
from uuid import uuid4

import msgspec
from flask import Flask, abort, request

from argyll.sdk import outbox

from .database import Order, Product, Sessions, Subscriber
from .orders import ship

Body = TypeVar("Body")
Text = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]{1,200}$")]

app = Flask(__name__)


class Basket(msgspec.Struct, forbid_unknown_fields=True):
    sku: Text
    destination: Text
    quantity: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 1


class NewCard(msgspec.Struct):
    card: Text


@app.post("/orders")
def check_out() -> tuple[dict[str, str], int]:
    basket, order_id = _read(Basket), f"order-{uuid4().hex[:12]}"
    with Sessions.begin() as session:
        product = session.get(Product, basket.sku) or abort(404, "we don't sell that")
        order = msgspec.structs.asdict(basket) | {"amount": product.price * basket.quantity}
        session.add(Order(id=order_id, **order))
        outbox.start(session, ship, {"order_id": order_id, **order}, id=order_id)
    return {"order_id": order_id}, 202


@app.post("/subscribers/<id>/card")
def change_card(id: str) -> tuple[str, int]:
    with Sessions.begin() as session:
        subscriber = session.get(Subscriber, id) or abort(404, "there is no such subscriber")
        subscriber.card = _read(NewCard).card
        outbox.signal(session, "card-changed", id)
    return "", 204


def _read(kind: type[Body]) -> Body:
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except msgspec.DecodeError as error:
        abort(400, str(error))
