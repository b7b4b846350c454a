"""All that is known of one order once nothing moves any more."""

import json
from dataclasses import dataclass

from tests.soak.orders import Order


@dataclass
class Evidence:
    order: Order
    line: list  # the ids of its root Flows, oldest first
    states: dict  # by Flow id, children included, like the next
    events: dict
    signals: dict  # by id
    calls: list
    work: dict  # its page of the ledger
    audits: list
    deposit: tuple | None  # its state, and its work
    accepted: dict  # these three are of all orders
    may_fail: set
    undo_refused: set

    def items(self, root_id=None):
        """Each Work Item with its Flow's id, Step and token; of one family, or of the whole line."""
        for flow_id, state in self.states.items():
            if root_id in (None, flow_id.partition(":")[0]):
                for step, execution in state["executions"].items():
                    for token, item in execution["work_items"].items():
                        yield flow_id, step, token, item

    def events_of(self, flow_id, type, **data):
        events = self.events[flow_id]
        return [event for event in events if event["type"] == type and data.items() <= event["data"].items()]

    @property
    def entries(self):
        return [entry for flow_id in self.line for entry in self.states[flow_id].get("attention", ())]

    def as_json(self):
        """For whoever must find out why a promise was broken, since a soak can't be replayed."""
        calls = [
            {"time": call.time, "path": call.path, "headers": dict(call.headers), "body": call.json}
            for call in self.calls
        ]
        work = {token: vars(each) for token, each in self.work.items()}
        told = {"order": self.order, "line": self.line, "states": self.states, "events": self.events}
        return json.dumps(told | {"calls": calls, "work": work}, indent=1, default=repr)


def read_engine(api, order):
    """Returns an Evidence's line, states, events and signals."""
    flow_id = order.id
    line, states, events = [], {}, {}

    def read_family(id):
        states[id], events[id] = api.state(id), api.read(f"/engine/flows/{id}/events")["events"]
        for execution in states[id]["executions"].values():
            for item in execution["work_items"].values():
                if "child_flow_id" in item:
                    read_family(item["child_flow_id"])

    while flow_id:
        line.append(flow_id)
        read_family(flow_id)
        flow_id = states[flow_id].get("retried_by")
    return line, states, events, {id: api.read(f"/engine/signals/{id}") for id in order.signalled}
