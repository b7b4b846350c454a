"""The Steps of an order, and the services behind them.

quote -> reserve (fans out) -> pay (async) -> pack (a child Flow: box -> label, which is capped) -> ship

Work in doubt is undone for pay, and listed for reserve and box. Shipping is final. A refund may be pending,
and then fail. The provider of boxes replays a 500, and soon forgets its keys. Every call has the order's
number, `n`.
"""

import json
import random
import time
from urllib.parse import urlsplit

from tests.soak.ledger import Ledger
from tests.soak.orders import root_id
from tests.soak.troubles import TIMEOUT_MS
from tests.support import Reply, problem
from tests.support.definitions import code

LABEL_CAP = 12
PATIENT = {"max_retries": -1, "init_backoff": 50, "max_backoff": 500}

_JUDGE_REFUND = """
case status {
  200: case body.status {
    "succeeded": {outputs: {}},
    "failed": {fail: "the refund failed"},
    {follow: body.url, after: 200}
  },
  null
}
"""


def outputs_of(order, work):
    """What a person finds at the provider of work that can be undone."""
    sku, n = json.loads(work.inputs).get("sku"), order.n
    return {"reserve": {"hold": sku}, "pay": {"amount": 10 * n}, "box": {"weight": 10 * n + 1}}[work.step]


def inputs_of(order):
    """Of each Work Item, by Step, but for `n`."""
    return {
        "quote": [{}],
        "reserve": [{"price": order.n, "sku": sku} for sku in order.skus],
        "pay": [{"hold": [{"sku": sku, "hold": sku} for sku in order.skus]}],
        "box": [{"amount": 10 * order.n}],
        "label": [{"weight": 10 * order.n + 1}],
        "ship": [{"parcel": f"parcel-{10 * order.n + 1}"}],
    }


class Shop:
    """Two of the services hang while `answering` is clear. `later` runs a function in the background.

    `key_seconds` is how long a key for a box is promised to last, and how long it does.
    """

    def __init__(self, service, api, orders, troubles, answering, later, key_seconds):
        self.key_lifetime, self.keys_kept = key_seconds
        self.ledger = Ledger()
        self.labelling = []  # for each label: when it was asked for, and how many were under way
        self._service = service
        self._api = api
        self._orders = {order.n: order for order in orders}
        self._troubles = troubles
        self._answering = answering
        self._later = later
        self._labels = set()
        self._refused = set()  # tokens
        self._box_keys = {}  # when each was first seen, and any 500 that is stored for it
        self._refunds = {}  # the status of each that was pending, by its idempotency key

    def register(self):
        feeds = [
            {"id": name, "value": "0", "attributes": [name], "fold": {"language": "argyll", "script": fold}}
            for name in ("price", "amount", "weight")
            for fold in [f"feed + {name}"]
        ]
        self._service.route("/refunds", lambda call: self._refund_status(call.path.split("/")[-1]))
        self._api.register(*self._steps(), feeds=feeds)

    def _steps(self):
        each_sku = {"sku": {"role": "required", "compensated": True, "required": {"for_each": True}}}
        yield self._step("quote", _flaky(self._quote), [], ["price"]) | {"handling": "pure"}
        yield self._compensated(
            "reserve", self._reserve, ["price"], ["hold"], attributes=each_sku, parallelism=2
        )
        pay = self._compensated("pay", self._pay, ["hold"], ["amount"], self._refund, mode="async")
        pay["http"]["compensate"] |= {"when": "attempted", "response": code(_JUDGE_REFUND)}
        yield pay
        box, unbox = map(self._with_short_memory, (self._box, self._undo))
        yield self._compensated(
            "box", box, ["amount"], ["weight"], unbox, key_lifetime=1000 * self.key_lifetime
        )
        label = self._step("label", _flaky(self._label), ["weight"], ["code"], max_concurrency=LABEL_CAP)
        yield label | {"handling": "pure"}
        yield {
            "id": "pack",
            "type": "flow",
            "flow": {"goals": ["label"]},
            "attributes": {
                "n": {"role": "required"},
                "amount": {"role": "required"},
                "parcel": {"role": "output", "output": {"mapping": {"name": "code"}}},
            },
        }
        yield self._step("ship", self._troubles.around(self._ship), ["parcel"], []) | {"handling": "final"}

    def _compensated(self, id, answer, needs, gives, undo=None, **options):
        around = self._troubles.around
        return self._step(id, around(answer), needs, gives, undo=around(undo or self._undo), **options)

    def _step(self, id, answer, needs, gives, undo=None, mode="sync", attributes=None, **work):
        return self._service.step(
            id,
            answer,
            needs=["n", *needs],
            gives=gives,
            undo=undo,
            mode=mode,
            timeout=TIMEOUT_MS,
            attributes=attributes or {},
            work_config=PATIENT | work,
        )

    def _quote(self, call):
        self._answering.wait()
        return {"price": call.json["n"]}

    def _reserve(self, call):
        self._orders[call.json["n"]].reserving.set()
        return self._work(call) or {"hold": call.json["sku"]}

    def _pay(self, call):
        if refusal := self._work(call):
            return refusal
        order = self._orders[call.json["n"]]
        # Some callbacks are lost, some are late, and some leave time for a cancel to come first.
        delay = random.choices([0, TIMEOUT_MS / 1000 + 1, None], weights=[96, 2, 2])[0]
        if delay is not None:
            self._later(self._confirm, call, delay + random.random() * (order.cancel_after or 0) * 2)
        return Reply(202)

    def _confirm(self, call, delay):
        time.sleep(delay)
        path = urlsplit(call.headers["Argyll-Webhook-URL"]).path
        response = self._api.post(path, {"amount": 10 * call.json["n"]})
        assert response.ok, f"{path}: {response.text}"

    def _box(self, call):
        return self._work(call) or {"weight": call.json["amount"] + 1}

    def _label(self, call):
        self._labels.add(call.token)
        self.labelling.append((call.time, len(self._labels)))
        time.sleep(0.1)
        self._labels.discard(call.token)
        return {"code": f"parcel-{call.json['weight']}"}

    def _ship(self, call):
        self._answering.wait()
        if self._orders[call.json["n"]].cancel_after:
            time.sleep(0.5)  # so that some cancels come while the parcel leaves
        return self._work(call) or {}

    def _work(self, call):
        """Does the work once for its token, or else returns the refusal."""
        inputs, step = call.json, call.path.lstrip("/")
        order = self._orders[inputs.pop("n")]
        refuses = order.refused_by == step and (root_id(call) == order.id or not order.mended)
        if refuses or call.token in self._refused:
            self._refused.add(call.token)
            return self._troubles.refuse(call, 402 if step == "pay" else 422)
        # This refusal is no excuse for a Flow to fail: the engine should never need such a token again.
        return (
            None
            if self.ledger.do(order.n, call.token, step, inputs, call.flow_id)
            else problem(422, "it was undone")
        )

    def _undo(self, call):
        n = call.json["n"]
        if not self.ledger.undo(n, call.token, call.flow_id):
            return self._troubles.refuse(call, 403)
        return {} if call.token in self.ledger.work[n] else problem(404, "no such work")

    def _refund(self, call):
        key, n = call.headers["Idempotency-Key"], call.json["n"]
        dice = random.Random(f"{n}/{key}")
        if key not in self._refunds:
            if call.token not in self.ledger.standing(n) or dice.random() < 0.6:
                return self._undo(call) or {"status": "succeeded"}
            self._refunds[key] = "pending"
            self._troubles.dealt["a pending refund"] += 1
            self._later(self._end_refund, call, key, dice.random() < 0.4)
        return self._refund_status(key)

    def _refund_status(self, key):
        return {"status": self._refunds[key], "url": f"/refunds/{key}"}

    def _end_refund(self, call, key, fails):
        time.sleep(0.5)
        if fails or not self.ledger.undo(call.json["n"], call.token, call.flow_id):
            self._refunds[key] = self._troubles.for_good(call, "failed")
        else:
            self._refunds[key] = "succeeded"

    def _with_short_memory(self, serve):
        def answer(call):
            key, n = call.headers["Idempotency-Key"], call.json["n"]
            since, stored = self._box_keys.get(key, (None, None))
            if since and call.time - since <= self.keys_kept:
                return stored or serve(call)
            work = self.ledger.work[n].get(call.token)
            if since and work and work.stands == (call.path == "/box"):
                work.repeats += 1
            reply, fails = serve(call), not since and random.Random(f"{call.path}/{n}").random() < 0.08
            self._troubles.dealt["a stored 500"] += fails
            self._box_keys[key] = call.time, (stored := problem(500) if fails else None)
            return stored or reply

        return answer


def _flaky(answer):
    return lambda call: problem(503) if random.random() < 0.03 else answer(call)
