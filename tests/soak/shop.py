"""The orders of the soak and the services that they call, which remember all that they saw.

quote -> reserve (fans out) -> pay (async) -> pack (a child Flow: box -> label, which is capped) -> ship
"""

import random
import threading
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tests.support import Reply, problem

TIMEOUT_MS = 3000
LABEL_CAP = 8
_PATIENT = {"max_retries": -1, "init_backoff": 50, "max_backoff": 500}


@dataclass
class Order:
    n: int
    skus: list
    refused: bool  # by the last service
    cancel_after: float | None  # seconds from its first reservation
    cancelled: bool = False  # the engine accepted the cancel
    paid: bool = False  # the engine accepted the payment's callback
    reserving: threading.Event = field(default_factory=threading.Event)

    @property
    def id(self):
        return f"order-{self.n}"

    @property
    def stands(self):
        return not self.refused and not self.cancelled


def draw_orders(count, seed):
    dice = random.Random(seed)
    return [
        Order(
            n,
            skus=[f"{n}/{each}" for each in range(dice.randint(1, 3))],
            refused=dice.random() < 0.25,
            cancel_after=dice.expovariate(1) if dice.random() < 0.15 else None,
        )
        for n in range(1, count + 1)
    ]


def order_id(call):
    return call.flow_id.partition(":")[0]


class Shop:
    """Two of the services hang while `answering` is clear. `later` runs a function in the background."""

    def __init__(self, service, api, orders, answering, later):
        self.ended = []
        self.labelling = []  # for each label: when it was asked for, and how many were under way
        self._service = service
        self._api = api
        self._orders = {order.id: order for order in orders}
        self._answering = answering
        self._later = later
        self._labels = set()

    def register(self):
        feeds = [
            {"id": name, "value": "0", "attributes": [name], "fold": {"language": "argyll", "script": fold}}
            for name in ("price", "amount", "weight")
            for fold in [f"feed + {name}"]
        ]
        self._api.register(*self._steps(), feeds=feeds)

    def place(self, order):
        """Returns once the order has an outcome. Starting it again is harmless, and so a way to wait."""
        body = {"id": order.id, "goals": ["ship"], "inputs": {"n": order.n, "sku": order.skus}}
        if order.cancel_after is not None:
            self._later(self._cancel, order)
        for _ in range(30):
            response = self._api.post("/engine/flows?wait=10000", body)
            assert response.status_code == 201, f"{order.id}: {response.text}"
            if response.json()["status"] != "active":
                self.ended.append(order)
                return
        raise AssertionError(f"{order.id} has no outcome")

    def _steps(self):
        each_sku = {"sku": {"role": "required", "compensated": True, "required": {"for_each": True}}}
        yield self._step("quote", self._quote, ["n"], ["price"])
        yield self._step(
            "reserve", self._reserve, ["price"], ["hold"], undone=True, attributes=each_sku, parallelism=2
        )
        yield self._step("pay", self._pay, ["hold"], ["amount"], undone=True, mode="async")
        yield self._step(
            "box", lambda call: {"weight": call.json["amount"] + 1}, ["amount"], ["weight"], undone=True
        )
        yield self._step("label", self._label, ["weight"], ["code"], max_concurrency=LABEL_CAP)
        yield {
            "id": "pack",
            "type": "flow",
            "flow": {"goals": ["label"]},
            "attributes": {
                "amount": {"role": "required"},
                "parcel": {"role": "output", "output": {"mapping": {"name": "code"}}},
            },
        }
        yield self._step("ship", self._ship, ["parcel"], [])

    def _step(self, id, answer, needs, gives, undone=False, mode="sync", attributes=None, **work):
        return self._service.step(
            id,
            _flaky(answer),
            needs=needs,
            gives=gives,
            undo=(lambda _: {}) if undone else None,
            mode=mode,
            timeout=TIMEOUT_MS,
            attributes=attributes or {},
            work_config=_PATIENT | work,
        )

    def _quote(self, call):
        self._answering.wait()
        return {"price": call.json["n"]}

    def _reserve(self, call):
        self._orders[order_id(call)].reserving.set()
        return {"hold": call.json["sku"]}

    def _pay(self, call):
        self._later(self._confirm, self._orders[order_id(call)], call)
        return Reply(202)

    def _confirm(self, order, call):
        response = self._api.post(urlsplit(call.headers["Argyll-Webhook-URL"]).path, {"amount": 10 * order.n})
        assert response.ok, f"{order.id}: {response.text}"
        order.paid = True

    def _label(self, call):
        self._labels.add(call.token)
        self.labelling.append((call.time, len(self._labels)))
        time.sleep(0.1)
        self._labels.discard(call.token)
        return {"code": f"parcel-{call.json['weight']}"}

    def _ship(self, call):
        self._answering.wait()
        return problem(422, "no such address") if self._orders[order_id(call)].refused else {}

    def _cancel(self, order):
        assert order.reserving.wait(300), f"{order.id} reserved nothing"
        time.sleep(order.cancel_after)
        response = self._api.post(f"/engine/flows/{order.id}/cancel")
        assert response.status_code in (200, 409), f"{order.id}: {response.text}"
        order.cancelled = response.ok


def _flaky(answer):
    return lambda call: problem(503) if random.random() < 0.03 else answer(call)
