"""The definitions and Flows that the dump of format 1 holds."""

import json
import time

from tests.support import problem, until
from tests.support.definitions import NO_RETRY, required, script, subflow, total

# Plans are stored by the hash of their endpoints too, so those can't hold a port that changes with each
# run. The engine reaches this name through HTTP_PROXY, which is the test's own service.
SHOP = "http://shop.invalid"

ODD = {"text": "\0é", "big": 2**70}
AN_HOUR = {"mode": "async", "timeout": 3_600_000}


def step(id, needs=(), gives=(), invoke=None, undo=None, **work):
    marks = {"compensated": undo is not None}
    attributes = {name: {"role": "required", **marks} for name in needs}
    attributes |= {name: {"role": "output", **marks} for name in gives}
    http = {"invoke": {"endpoint": f"{SHOP}/{id}", **(invoke or {})}}
    step = {
        "id": id,
        "type": "service",
        "http": http,
        "attributes": attributes,
        "work_config": NO_RETRY | work,
    }
    if undo is not None:
        http["compensate"] = {"endpoint": f"{SHOP}/undo/{id}", **undo}
        step["handling"] = "compensated"
    return step


DEFINITIONS = {
    "steps": [
        step("charge", ["order"], ["amount"], undo={}),
        step("ship", ["amount"]),
        subflow("outer", ["ship"], needs=["order"]),
        step("reserve", [], ["seat"], undo=AN_HOUR),
        script("refuse", "1 / 0", needs=["seat"]),
        step("pack", [], ["box"], AN_HOUR, max_concurrency=1),
        step("slow", [], ["late"], {"timeout": 300}, max_retries=1, init_backoff=60_000, max_backoff=60_000),
        step("line", ["n"], ["m"], AN_HOUR),
        subflow("lines", ["line"], gives=["m"], attributes={"n": required(for_each=True)}),
        step("quote", [], ["price"]),
        step("book", ["price"], ["ticket"]),
        script("report"),
    ],
    "feeds": [total("takings", "amount")],
}
SETTINGS = {}
READ = ["/engine/feeds/takings", "/engine/feeds/takings/events"]
SCHEDULE = {"id": "minutely", "cron": "* * * * *", "flow": {"goals": ["report"]}}


def run_flows(api, service):
    """Returns the ids of the root Flows, oldest first."""
    answers = {
        "charge": {"amount": 5},
        "undo/charge": problem(422, "no refunds today"),
        "ship": problem(422),
        "reserve": {"seat": "9A"},
        "slow": lambda call: time.sleep(1),
        "quote": {"price": 7},
        "book": problem(503),
    }
    service.route(SHOP, {})
    for path, answer in answers.items():
        service.route(f"{SHOP}/{path}", answer)
    api.register(*DEFINITIONS["steps"], feeds=DEFINITIONS["feeds"])

    api.run("charge", {"id": "done", "tags": ["old", "\0é"]}, order=ODD)
    api.run("ship", {"id": "stuck", "tags": ["old"]}, order=1)
    api.run("outer", {"id": "stuck-child"}, order=2)
    api.run("book", {"id": "twice"})
    for id in ("twice-a", "twice-b"):
        api.post("/engine/flows/twice/retry", {"id": id}).raise_for_status()
        api.deactivated(id)

    for id, goal, inputs, sign in [
        ("awaiting", "pack", {}, '"callback"'),
        ("held", "pack", {}, '"slot"'),
        ("timed-out", "slow", {}, '"not_completed"'),
        ("parent", "lines", {"n": [1, 2]}, '"child_flow_id"'),
        ("undoing", "refuse", {}, '"compensating"'),
    ]:
        api.start(goal, {"id": id}, **inputs)
        until(lambda: sign in json.dumps(api.state(id)["executions"]), what=f"{sign} in {id}")  # noqa: B023
    until(lambda: all(service.calls(f"{SHOP}/{path}") for path in ("pack", "line", "undo/reserve")))
    time.sleep(1)  # for the services' answers to be committed
    return [flow["id"] for flow in reversed(api.read("/engine/flows")["flows"])]
