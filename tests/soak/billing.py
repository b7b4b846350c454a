"""Beside the orders, another team bills its customers in a namespace of its own, month after month.

month (detaches a Flow for each customer): review (a gate, with a reminder) -> dunning (a loop) -> invoice

Each month begins with a typo in the invoice's URL. A batch replans the Flows while they wait for their
review, and another retries those whose invoice was refused.
"""

import random
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import count

from tests.soak.shop import PATIENT
from tests.soak.troubles import TIMEOUT_MS
from tests.support import problem, until
from tests.support.definitions import code

NAMESPACE = "billing"

_PATIENCE_SECONDS = 300


@dataclass
class Bill:
    id: str
    is_approved: bool
    passes: int  # until its card pays
    is_refused: bool  # its first Flow's invoice
    events: list = None  # the types of its first Flow's
    ends: list = None  # the status of each Flow of its line
    calls: dict = None  # by path


class Billing:
    """`api` is that of the namespace."""

    def __init__(self, service, api, seed):
        self.bills = {}
        self._service = service
        self._api = api
        self._dice = random.Random(seed)

    def run(self, customers, done, pause=0):
        """One month after another, until `done` is set."""
        for month in count():
            self._bill(f"month-{month}", customers)
            if done.wait(pause):
                return

    def books(self):
        calls = defaultdict(lambda: defaultdict(list))
        for path in ("/nudge", "/collect", "/invoice", "/invioce"):
            for call in self._service.calls(path):
                calls[call.json["bill"]][path].append(call)
        for bill in self.bills.values():
            bill.calls = calls[bill.id]
        return list(self.bills.values())

    def _bill(self, month, customers):
        dice = self._dice
        bills = [
            Bill(f"{month}-{n}", dice.random() < 0.8, dice.randint(1, 3), dice.random() < 0.3)
            for n in range(customers)
        ]
        self.bills |= {bill.id: bill for bill in bills}
        self._api.register(*self._steps("/invioce"))
        self._api.start("month", {"id": month}, bill=[bill.id for bill in bills], period=month)
        self._await_end(month)
        self._api.register(*self._steps("/invoice"))
        self._batch("replan", month, outdated=True)
        for bill in bills:
            self._answer(bill)
        for bill in bills:
            self._await_end(bill.id)
        self._batch("retry", month, statuses=["failed"], codes=["refused"])
        for bill in bills:
            bill.events = [event["type"] for event in self._api.events(bill.id)]
            bill.ends, flow_id = [], bill.id
            while flow_id:
                state = self._await_end(flow_id)
                bill.ends.append(state["status"])
                flow_id = state.get("retried_by")

    def _steps(self, invoice_path):
        step, options = self._service.step, {"timeout": TIMEOUT_MS, "work_config": PATIENT}
        bill, output = {"bill": {"role": "required"}}, {"role": "output"}
        number = {"try": {"role": "meta", "meta": {"key": "pass"}}}
        yield step("nudge", {}, needs=["bill"], **options)
        yield step(
            "collect", _shaky(self._collect), needs=["bill"], gives=["paid"], attributes=number, **options
        )
        invoice = step("invoice", _shaky(self._invoice), needs=["bill", "paid"], **options)
        invoice["http"]["invoke"]["endpoint"] = self._service.url + invoice_path
        yield invoice
        yield {
            "id": "review",
            "type": "wait",
            "wait": {"signal": "review", "key": "{bill}", "remind": {"after": [200], "goals": ["nudge"]}},
            "require": code("approved"),
            "attributes": bill | {"approved": output},
        }
        yield {
            "id": "dunning",
            "type": "flow",
            "after": ["review"],
            "flow": {"goals": ["collect"], "repeat": {"until": code("paid"), "max": 5, "delays": [100]}},
            "attributes": bill | {"paid": output},
        }
        yield {
            "id": "month",
            "type": "flow",
            "flow": {
                "goals": ["invoice"],
                "detach": {"id": "{bill}", "tags": ["{period}"], "tenant": "{bill}"},
            },
            "attributes": {
                "bill": {"role": "required", "required": {"for_each": True}},
                "period": {"role": "required"},
            },
        }

    def _batch(self, action, month, **filter):
        body = {"id": f"{action}-{month}", "action": action, "filter": {"tags": [month], **filter}}
        self._post("/engine/batches", body, 201)

        def has_finished():
            time.sleep(0.3)
            return self._api.read(f"/engine/batches/{body['id']}")["status"] == "finished"

        until(has_finished, _PATIENCE_SECONDS, body["id"])

    def _answer(self, bill):
        """If the answer to a `settle` is lost, its repeat finds that nothing waits."""
        values = {"approved": bill.is_approved}
        if self._dice.random() < 0.5:
            body = {"id": bill.id, "name": "review", "key": bill.id, "values": values}
            self._post("/engine/signals", body, 201)
        else:
            body = {"step_id": "review", "action": "complete", "outputs": values}
            self._post(f"/engine/flows/{bill.id}/settle", body, 200, 409)

    def _await_end(self, flow_id):
        return self._api.deactivated(flow_id, _PATIENCE_SECONDS)

    def _post(self, path, body, *statuses):
        response = self._api.post(path, body)
        assert response.status_code in statuses, f"{path} {body}: {response.text}"

    def _collect(self, call):
        return {"paid": call.json["try"] >= self.bills[call.json["bill"]].passes}

    def _invoice(self, call):
        bill = self.bills[call.json["bill"]]
        return problem(422, "no address") if bill.is_refused and call.flow_id == bill.id else {}


def _shaky(serve):
    return lambda call: problem(502) if random.random() < 0.05 else serve(call)


def breaches(bills):
    for bill in bills:
        tokens = {path: {call.token for call in calls} for path, calls in bill.calls.items()}
        tries = Counter(n for n, _ in {(call.json["try"], call.token) for call in bill.calls["/collect"]})
        ends = ["failed"] * (bill.is_refused or not bill.is_approved) + ["completed"] * bill.is_approved
        if "/invioce" in tokens or bill.events.count("flow_replanned") != 1:
            yield f"{bill.id} was not replanned just once, before its invoice"
        if tries != Counter(range(1, 1 + bill.passes * bill.is_approved)):
            yield f"{bill.id} was charged in the passes {sorted(tries.elements())}"
        if len(tokens.get("/invoice", ())) != len(ends) * bill.is_approved:
            yield f"{bill.id} got {len(tokens.get('/invoice', ()))} invoices"
        if len(tokens.get("/nudge", ())) > 1:
            yield f"{bill.id} was reminded more than once"
        if bill.ends != ends:
            yield f"the Flows of {bill.id} ended as {bill.ends}, not {ends}"
