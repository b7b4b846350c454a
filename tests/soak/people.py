"""Customers who order, approve and cancel, and operators who retry and resolve. They are hasty but honest."""

import random
import time
from collections import Counter, defaultdict
from typing import NamedTuple

from tests.soak.orders import WATCHED
from tests.soak.shop import outputs_of
from tests.support import until

_PATIENCE_SECONDS = 300
_WAIT = "?wait=10000"


class Audit(NamedTuple):
    """A line whose last Flow has just been seen to have failed and deactivated."""

    flow_id: str
    unexplained: set  # the tokens of work that stood all the while, and that no person had accepted
    listed: set


class People:
    def __init__(self, api, ledger, later, keys_kept):
        self.did = Counter()
        self.audits = defaultdict(list)  # by order number
        self._api = api
        self._ledger = ledger
        self._later = later
        self._keys_kept = keys_kept  # in seconds

    def see_through(self, order):
        """Returns once nobody will do any more about the order."""
        cancelling = self._later(self._cancel, order) if order.cancel_after is not None else None
        for number, seconds in enumerate(order.signals_after):
            self._later(self._signal, order, f"{order.id}.signal-{number}", seconds)
        status = self._place(order)
        if cancelling:
            cancelling.get()
        if status == "completed":
            return
        line = self._await_end(order)
        for _ in range(order.retries):
            if line[-1]["status"] == "completed":
                return
            is_boxed = any(entry["step_id"] == "box" for entry in line[-1].get("attention", ()))
            if is_boxed and order.dice.random() < 0.5:
                self.did["retries after a key was forgotten"] += 1
                time.sleep(self._keys_kept + 1)
            if not self._retry_twice(order, line):
                self._resolve(order, line)
                self._retry_twice(order, line)
            line = self._await_end(order)
        if order.dice.random() < 0.6:
            self._resolve(order, line)

    def _place(self, order):
        """Starting it again is harmless, and so a way to wait."""
        body = {"id": order.id, "goals": ["ship"], "inputs": {"n": order.n, "sku": order.skus}}
        if order.watched:
            body["tags"] = [WATCHED]
        if order.cool_off:
            body["goals"].append("approval")
            body["inputs"]["cool_off"] = order.cool_off

        def outcome():
            status = self._post(f"/engine/flows{_WAIT}", body, 201).json()["status"]
            return status != "active" and status

        return until(outcome, _PATIENCE_SECONDS, "an outcome")

    def _cancel(self, order):
        # An order whose first reservation is refused never gets that far.
        order.reserving.wait(10)
        time.sleep(order.cancel_after)
        path = f"/engine/flows/{order.id}/cancel"
        order.cancelled = self._post(path, {"abandon": order.abandon}, 200, 404, 409).ok
        self.did["abandons" if order.abandon else "cancels"] += order.cancelled

    def _signal(self, order, id, seconds):
        time.sleep(seconds)
        body = {"id": id, "name": "approval", "key": order.n, "values": {"by": id}}
        for _ in range(random.choice([1, 2])):
            self._post("/engine/signals", body, 201)
            order.signalled.setdefault(id, 1000 * time.time())

    def _await_end(self, order):
        """Returns the states of the order's line, once its last Flow has deactivated."""
        flow_id, line = order.id, []
        while flow_id:
            self._await_deactivation(flow_id)
            before = self._ledger.standing(order.n)
            line.append(self._api.state(flow_id))
            flow_id = line[-1].get("retried_by")
        # Entries move from one Flow to the next, so the earlier ones are read again now that none runs.
        line[:-1] = [self._api.state(state["id"]) for state in line[:-1]]
        if line[-1]["status"] == "failed":
            stood = {token for token, work in before.items() if work.stands and work.step != "ship"}
            listed = {entry["token"] for state in line for entry in state.get("attention", ())}
            self.audits[order.n].append(Audit(line[-1]["id"], stood - self._ledger.accepted.keys(), listed))
        return line

    def _await_deactivation(self, flow_id):
        deadline, pause = time.monotonic() + _PATIENCE_SECONDS, 0.3
        while self._api.read(f"/engine/flows/{flow_id}/status")["status"] == "active":
            assert time.monotonic() < deadline, f"{flow_id} does not deactivate"
            time.sleep(pause := min(1.5 * pause, 3))

    def _retry_twice(self, order, line):
        """Both requests go at once, to any Flows of the line. Returns whether either was accepted."""
        requests = [
            self._later(
                self._post,
                f"/engine/flows/{order.dice.choice(line)['id']}/retry",
                order.dice.choice([{}, {"id": f"{order.id}.{len(line)}.{order.dice.randrange(2)}"}]),
                201,
                409,
            )
            for _ in range(2)
        ]
        accepted = [request.get().ok for request in requests]
        self.did["requests to retry"] += len(accepted)
        self.did["of them refused"] += accepted.count(False)
        return any(accepted)

    def _resolve(self, order, line):
        for state in line:
            for entry in state.get("attention", ()):
                token, action = entry["token"], order.dice.choice(["undo", "undone", "stands"])
                work = self._ledger.standing(order.n).get(token)
                if entry["step_id"] == "ship":  # no parcel can be called back
                    action = "stands"
                elif action == "undo" and not work:
                    action = "undone"
                if action == "stands" and not self._ledger.accept(order.n, token, entry["flow_id"]):
                    action = "undone"
                if action == "undone":
                    self._ledger.undo(order.n, token)
                # A late success may have set off a compensation, and then the work can't be said to stand.
                refusals = [409] if action == "stands" else []
                path = f"/engine/flows/{state['id']}/resolve"
                body = {"action": action, "token": token}
                if action == "undo" and entry["kind"] == "in_doubt":
                    body["outputs"] = outputs_of(order, work)
                elif action == "undo" and entry["kind"] == "not_undone":
                    body["fresh_key"] = True
                if self._post(path, body, 200, *refusals).ok:
                    self.did[f"resolved by {action}"] += 1
                else:
                    del self._ledger.accepted[token]

    def _post(self, path, body, *statuses):
        response = self._api.post(path, body)
        assert response.status_code in statuses, f"{path} {body}: {response.text}"
        return response
