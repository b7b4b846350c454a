"""Beside the other orders, rushes on two products of which there are only ten each.

check (refuses when the Feed is short) -> take (compensated) -> deliver (which sometimes refuses)
"""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from tests.soak.ledger import Ledger
from tests.soak.shop import PATIENT
from tests.soak.troubles import TIMEOUT_MS
from tests.support import problem
from tests.support.definitions import code, script

STOCK = 10

_PATIENCE_SECONDS = 600


class Rushes:
    """`broken` collects the broken promises. No undo is refused here: that would rightly cost a unit."""

    def __init__(self, service, api, troubles, seed):
        self.broken = []
        self.totals = Counter()
        self._api = api
        self._dice = random.Random(seed)
        self._ledger = Ledger()
        each_sku = {"sku": {"role": "required", "compensated": True, "required": {"for_each": True}}}
        options = {"timeout": TIMEOUT_MS, "work_config": PATIENT}
        take = service.step(
            "take",
            troubles.around(self._take),
            needs=["buyer", "in_stock"],
            gives=["taken"],
            undo=self._put_back,
            attributes=each_sku,
            **options,
        )
        take["http"]["compensate"]["when"] = "attempted"
        check = script(
            "check",
            'if left < 1 then error("sold out") end return {in_stock = true}',
            "lua",
            gives=["in_stock"],
            attributes={
                "sku": {"role": "required", "required": {"for_each": True}},
                "left": {"role": "feed", "feed": {"id": "stock", "key": "sku"}},
            },
        )
        deliver = service.step("deliver", troubles.around(self._deliver), needs=["buyer", "taken"], **options)
        feed = {
            "id": "stock",
            "key": "sku",
            "value": STOCK,
            "attributes": ["taken"],
            "fold": code("feed - taken"),
        }
        api.register(check, take, deliver, feeds=[feed])

    def run(self, orders, done):
        """One rush of that many orders after another, until `done` is set."""
        for number in count():
            self._rush(f"tea-{number}", f"mug-{number}", orders)
            if done.is_set():
                return

    def _rush(self, tea, mug, orders):
        baskets = [[tea], [mug], [tea, mug], [mug, tea]] * (orders // 4)
        self._dice.shuffle(baskets)
        buyers = [f"buyer-of-{tea}-{n}" for n in range(len(baskets))]
        with ThreadPoolExecutor(len(baskets)) as customers:
            ends = list(customers.map(self._buy, buyers, baskets))
        self.totals.update(rushes=1, orders=len(ends))
        for sku in (tea, mug):
            sales = [end for end in ends if end["status"] == "completed" and sku in end["exclusive"]]
            readings = sorted(end["feeds"]["stock"][sku] for end in sales)
            taken = sum(sku == work.step for each in buyers for work in self._ledger.standing(each).values())
            left = self._api.read("/engine/feeds/stock", key=sku)["state"]["value"]
            if (readings, taken, left) != (list(range(1, STOCK + 1)), STOCK, 0):
                self.broken.append(
                    f"{sku}: the sales read {readings}, {taken} were taken and {left} are left"
                )

    def _buy(self, buyer, basket):
        """Retries until the order has completed or is sold out, and returns the state of its last Flow."""
        body = {
            "id": buyer,
            "goals": ["deliver"],
            "inputs": {"buyer": buyer, "sku": basket},
            "exclusive": basket,
        }
        self._post("/engine/flows", body)
        state, numbers = self._await_end(buyer), count()
        while state["status"] != "completed" and state["code"] != "script":  # only the check has one
            self.totals["retries"] += 1
            retry = self._post(f"/engine/flows/{state['id']}/retry", {"id": f"{buyer}.{next(numbers)}"})
            state = self._await_end(retry["flow_id"])
        return state

    def _await_end(self, flow_id):
        """It asks ever less often, and holds none of the threads that the other customers wait in."""
        deadline, pause = time.monotonic() + _PATIENCE_SECONDS, 0.1
        while self._api.read(f"/engine/flows/{flow_id}/status")["status"] == "active":
            assert time.monotonic() < deadline, f"{flow_id} does not deactivate"
            time.sleep(pause := min(1.5 * pause, 3))
        return self._api.state(flow_id)

    def _post(self, path, body):
        response = self._api.post(path, body)
        assert response.status_code == 201, f"{path} {body}: {response.text}"
        return response.json()

    def _take(self, call):
        stands = self._ledger.do(call.json["buyer"], call.token, call.json["sku"], {})
        return {"taken": 1} if stands else problem(422, "it was undone")

    def _put_back(self, call):
        self._ledger.undo(call.json["buyer"], call.token)
        return {}

    def _deliver(self, call):
        return problem(422, "nobody is in") if random.Random(call.flow_id).random() < 0.3 else {}
