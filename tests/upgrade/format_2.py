"""The definitions and Flows that the dump of format 2 holds."""

import base64
import json
import time

from tests.support import Reply, problem, until
from tests.support.definitions import code, script, total
from tests.upgrade.format_1 import AN_HOUR, SHOP, step

CARD = "4111 1111 1111 1111"

_HOUR = 3_600_000


def _wait(id, gives=(), **block):
    attributes = {name: {"role": "output"} for name in gives}
    return {"id": id, "type": "wait", "wait": block, "attributes": attributes}


def _export():
    judge = 'case status {202: {follow: "/job", after: 60000, state: "kept"}, {outputs: {file: state}}}'
    export = step("export", gives=["file"], invoke={"endpoint": "/export", "response": code(judge)})
    export["http"]["connection"] = "shop"
    return export


def _pay():
    pay = step("pay", ["card", "approved"])
    pay["attributes"]["card"]["sensitive"] = True
    return pay


DEFINITIONS = {
    "connections": [{"id": "shop", "base_url": SHOP, "rate": {"limit": 5, "per": 1000}}],
    "steps": [
        _wait("approval", ["approved"], signal="approval"),
        _wait("nap", **{"for": 60_000}),
        _pay(),
        _export(),
        step("charge", ["order"], ["amount"], undo={}),
        step("take", ["sku"], ["taken"], AN_HOUR),
        step("mail"),
        script("report"),
        {
            "id": "print",
            "type": "task",
            "task": {"broker": "${ARGYLL_SECRET_B}", "invoke": {"name": "print"}},
        },
    ],
    "feeds": [total("sold", "taken", key="sku")],
    "triggers": [
        {
            "id": "tell",
            "events": {"types": ["flow_completed"], "tags": ["told"]},
            "script": code('{start: {id: "telling", goals: ["report"]}}'),
        }
    ],
}
SETTINGS = {"ARGYLL_ENCRYPTION_KEYS": base64.b64encode(b"the key of the dump of format 2.").decode()}
READ = ["/engine/feeds/sold/values", "/engine/waits", "/engine/signals/early"]
SCHEDULE = {"id": "minutely", "cron": "* * * * *", "overlap": "skip", "flow": {"goals": ["report"]}}


def run_flows(api, service):
    """Returns the ids of the root Flows, oldest first."""
    service.route(SHOP, {})
    service.route(f"{SHOP}/charge", problem(502))
    service.route(f"{SHOP}/export", Reply(202))
    api.post("/engine/apply", DEFINITIONS).raise_for_status()
    api.post("/engine/steps/mail/pause").raise_for_status()
    early = {"id": "early", "name": "approval", "key": "later", "values": {"approved": "early"}, "ttl": _HOUR}
    api.post("/engine/signals", early).raise_for_status()

    api.run("charge", {"id": "in-doubt"}, order=1)
    api.start("take", {"id": "sold"}, sku="tea")
    until(lambda: service.calls(f"{SHOP}/take"))[0].call_back({"taken": 2})
    api.deactivated("sold")

    for id, goal, fields, inputs, sign in [
        ("waiting", "pay", {}, {"card": CARD}, '"signal"'),
        ("asleep", "nap", {"tags": ["told"]}, {}, '"timer"'),
        ("following", "export", {}, {}, '"follow"'),
        ("paused", "mail", {"priority": "low"}, {}, '"paused"'),
        ("holding", "take", {"exclusive": ["tea"]}, {"sku": "tea"}, '"callback"'),
        ("queued", "take", {"exclusive": ["tea"]}, {"sku": "tea"}, '"exclusive"'),
    ]:
        api.start(goal, {"id": id, **fields}, **inputs)
        until(lambda: sign in json.dumps(api.state(id)["executions"]), what=f"{sign} in {id}")  # noqa: B023
    time.sleep(1)  # for the services' answers to be committed
    return [flow["id"] for flow in reversed(api.read("/engine/flows")["flows"])]
