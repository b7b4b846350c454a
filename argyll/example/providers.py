"""Stand-ins for a payment API and a carrier's library. Like real ones, they do the work once for each key.

They keep their books in memory, and go wrong on purpose, so that there is a retry and a rollback to see.
"""

from collections.abc import Callable
from decimal import Decimal

from flask import Flask, request
from flask.typing import ResponseReturnValue

NEVER_REACHED = "Atlantis"
REFUSED_ONCE = "Brigadoon"
DECLINED_CARD = "expired"


class PaymentApi:
    def __init__(self, is_down: Callable[[], bool] = lambda: False) -> None:
        self.charges: dict[str, Decimal] = {}
        self.refunded: set[str] = set()
        self.is_down = is_down
        self.app = Flask(__name__)
        self.app.before_request(self._refuse_while_down)
        self.app.post("/charges")(self._charge)
        self.app.post("/refunds")(self._refund)

    @property
    def balance(self) -> Decimal:
        return sum((amount for id, amount in self.charges.items() if id not in self.refunded), Decimal())

    def _refuse_while_down(self) -> ResponseReturnValue | None:
        return _problem(503, "the payment API is down") if self.is_down() else None

    def _charge(self) -> ResponseReturnValue:
        if request.json.get("card") == DECLINED_CARD:
            return _problem(402, "the card was declined")
        if (amount := Decimal(str(request.json["amount"]))) <= 0:
            return _problem(422, "the amount must be above 0")
        id = f"ch-{request.headers['Idempotency-Key'][:12]}"
        return {"charge_id": id, "amount_charged": self.charges.setdefault(id, amount)}

    def _refund(self) -> ResponseReturnValue:
        self.refunded.add(request.json["charge_id"])
        return {}


class Undeliverable(Exception):
    """No parcel has left."""


class Carrier:
    """It is busy at first. It never goes to Atlantis, and refuses each order for Brigadoon once."""

    def __init__(self) -> None:
        self.parcels: dict[str, str] = {}
        self._seen_keys: set[str] = set()
        self._refused_orders: set[str] = set()

    def send(self, order_id: str, destination: str, key: str) -> str:
        if destination == NEVER_REACHED:
            raise Undeliverable(f"no carrier delivers to {NEVER_REACHED}")
        if destination == REFUSED_ONCE and order_id not in self._refused_orders:
            self._refused_orders.add(order_id)
            raise Undeliverable(f"the road to {REFUSED_ONCE} is closed today")
        if key not in self._seen_keys:
            self._seen_keys.add(key)
            raise ConnectionError("the carrier is busy")
        return self.parcels.setdefault(key, f"parcel-{key[:8]}")


carrier = Carrier()


def _problem(status: int, detail: str) -> ResponseReturnValue:
    return {"status": status, "detail": detail}, status, {"Content-Type": "application/problem+json"}
