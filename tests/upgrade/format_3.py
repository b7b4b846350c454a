"""The definitions and Flows that the dump of format 3 holds.

What should fall due during the downtime is `_SOON` away, and all else an hour. An instant is moved to the day
of the test only if it is within a week and not encrypted. So no Step with a sensitive Attribute has begun.
"""

import base64
import json
import time

from tests.flows.observing import nth_call
from tests.support import Api, problem, until
from tests.support.definitions import code, script, subflow, total
from tests.upgrade.format_1 import AN_HOUR, SHOP, step
from tests.upgrade.format_2 import CARD

_SOON = 90_000
_HOUR = 3_600_000
_REQUIRED, _OUTPUT = {"role": "required"}, {"role": "output"}
_ROOT, _HOOK = "the-root-token-of-the-dump", "the-hook-token-of-the-dump"


def _wait(id, attributes=None, **block):
    return {"id": id, "type": "wait", "wait": {"signal": id, **block}, "attributes": attributes or {}}


def _flow_step(id, goal, needs, gives, **block):
    return subflow(id, [goal], needs=needs, gives=gives) | {"flow": {"goals": [goal], **block}}


def _notify(path):
    return step("notify", invoke={"endpoint": f"{SHOP}/{path}"}) | {"after": ["go"]}


_PRINT = {
    "id": "print",
    "type": "runner",
    "runner": {"invoke": {"heartbeat": _HOUR}},
    "attributes": {"text": _REQUIRED, "pages": _OUTPUT},
}
_APPROVAL = _wait(
    "approval", {"approved": _OUTPUT}, assignee="finance", remind={"after": [_SOON], "goals": ["nudge"]}
)
_REPEAT = {"until": code("pass == 2"), "max": 3, "carry": {"draft": "revised"}, "delays": [_SOON]}

DEFINITIONS = {
    "steps": [
        _PRINT,
        _APPROVAL | {"require": code("approved")},
        step("nudge"),
        step("refund") | {"after": ["approval"], "attributes": {"card": _REQUIRED | {"sensitive": True}}},
        script("revise", "{revised: draft * 10}", needs=["draft"], gives=["revised"]),
        _flow_step("refine", "revise", ["draft"], ["revised"], repeat=_REPEAT),
        step("bill", ["customer"], ["invoice"], AN_HOUR),
        _flow_step("month", "bill", ["customer"], [], detach={"id": "bill-{customer}"}),
        step("charge", [], ["amount"], undo={}),
        step("ship", ["amount"]) | {"handling": "final"},
        step("pack", ["amount"], ["box"], AN_HOUR),
        script("label", needs=["box"]),
        # It sets no `max_retries`, so its compensation is tried for a day.
        step("hold", [], ["seat"], undo={}) | {"work_config": {"init_backoff": _SOON, "max_backoff": _SOON}},
        script("refuse", "1 / 0", needs=["seat"]),
        _wait("payment", **{"for": 1}),
        script("count", "{counted: 4}", gives=["counted"]),
        _wait("go"),
        _notify("mended"),
    ],
    "feeds": [total("tally", "counted", "feed + counted / 0")],
    "triggers": [
        {
            "id": "orders",
            "webhook": {"scheme": "token", "secret": "${ARGYLL_SECRET_HOOK}"},
            "script": code('{start: {id: "ordered", goals: ["greet"], inputs: body}}'),
        }
    ],
}
SETTINGS = {
    "ARGYLL_AUTH": None,
    "ARGYLL_API_TOKENS": f"ops=admin:{_ROOT}",
    "ARGYLL_ENCRYPTION_KEYS": base64.b64encode(b"the key of the dump of format 3.").decode(),
    "ARGYLL_SECRET_HOOK": _HOOK,
    "RETRY_MAX_RETRIES": 0,
}
READ = [
    "/engine/waits",
    "/engine/batches/sweep",
    "/engine/batches/sweep/flows",
    "/engine/triggers/orders/failures",
    "/engine/tokens",
    "/engine/audit",
    "/engine/namespaces",
    "/ns/billing/engine/flows/queued",
]
SCHEDULE = {"id": "yearly", "cron": "@yearly", "paused": True, "flow": {"goals": ["nudge"]}}
HANDED_OUT = {}  # a lease and a token, which only their holders know


def work(api, **fields):
    """One request of a runner."""
    answer = api.post("/engine/work", {"runner": "printer", "steps": ["print"], **fields})
    assert answer.ok, answer.text
    return answer.json()


def billing(api):
    return Api(f"{api.url}/ns/billing", _ROOT)


def run_flows(api, service):
    """Returns the ids of the root Flows, oldest first."""
    service.route(SHOP, {})
    service.route(f"{SHOP}/charge", {"amount": 5})
    service.route(f"{SHOP}/ship", problem(502))
    service.route(f"{SHOP}/hold", {"seat": "9A"})
    service.route(f"{SHOP}/undo/hold", problem(503))
    _post(api, "/engine/apply?owner=shop", DEFINITIONS)

    _start_flows_that_wait(api)
    _start_flows_that_need_attention(api)
    _mend_flows(api, service)

    _post(api, "/engine/namespaces", {"id": "billing", "name": "Billing"})
    billing(api).register(_PRINT)
    billing(api).start("print", {"id": "queued"}, text="an invoice")
    ann = _post(api, "/engine/tokens", {"name": "ann", "role": "approver", "groups": ["finance"]})
    HANDED_OUT["token"] = ann["token"]
    assert api.post(f"/hooks/orders?token={_HOOK}", {"name": "Ann"}).status_code == 422
    time.sleep(1)  # for the services' answers to be committed
    return [flow["id"] for flow in reversed(api.read("/engine/flows")["flows"])]


def _start_flows_that_wait(api):
    api.start("print", {"id": "leased"}, text="a ticket")
    HANDED_OUT["lease"] = lease = work(api, room=1, wait=20_000)["work"][0]["lease"]
    work(api, holding=[lease], reports=[{"lease": lease, "progress": {"page": 1}}])
    _start(api, "queued", "print", '"runner"', {"tenant": "acme", "warn_after": _SOON}, text="a receipt")
    _start(api, "gated", "refund", '"signal"', {"timeout": _HOUR}, card=CARD)
    _start(api, "hurried", "go", '"signal"', {"timeout": _SOON})
    _start(api, "looping", "refine", '"until"', draft=1)
    api.run("month", {"id": "starter"}, customer=7)


def _start_flows_that_need_attention(api):
    api.run("ship", {"id": "in-doubt"})
    api.run("count", {"id": "unfolded"})
    api.run("payment", {"id": "unpaid"})
    _post(api, "/engine/signals", {"id": "late", "name": "payment", "key": "unpaid", "ttl": _HOUR})
    api.start("refuse", {"id": "trying"})
    until(lambda: all(api.state(id).get("attention") for id in ("unpaid", "trying")))


def _mend_flows(api, service):
    _post(api, "/engine/apply?owner=shop", {"steps": [_notify("mistyped")]})
    _start(api, "replanned", "notify", '"signal"')
    _post(api, "/engine/apply?owner=shop", DEFINITIONS)
    _post(api, "/engine/flows/replanned/replan")

    api.start("label", {"id": "waived"})
    nth_call(service, f"{SHOP}/pack")
    _post(api, "/engine/flows/waived/cancel", {"reason": "done by phone", "undo": False})

    for id in ("swept-1", "swept-2"):
        _start(api, id, "go", '"signal"')
    sweep = {"action": "cancel", "filter": {"id_prefix": "swept"}, "options": {"reason": "sold out"}}
    _post(api, "/engine/batches", sweep | {"id": "sweep", "rate": 0.01})
    until(lambda: api.read("/engine/batches/sweep")["done"])


def _start(api, id, goal, sign, fields=None, **inputs):
    api.start(goal, {"id": id, **(fields or {})}, **inputs)
    until(lambda: sign in json.dumps(api.state(id)["executions"]), what=f"{sign} in {id}")


def _post(api, path, body=None):
    answer = api.post(path, body)
    assert answer.ok, f"{path}: {answer.text}"
    return answer.json()
