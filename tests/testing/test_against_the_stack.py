"""Each scenario runs in a Sandbox and on the real stack, and both must tell the same states and events."""

import json
import re

import pytest

from argyll.sdk import Call, Client, EngineError, Fail, Service, Webhook, step
from argyll.testing import Response, Sandbox
from tests.support import Reply, until
from tests.support.definitions import QUICK, code, each, fallback, script, subflow, total

_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")
_TOKEN = re.compile(r"\b[0-9a-f]{32}\b")
_ORIGIN = re.compile(r"http://(127\.0\.0\.1:\d+|sandbox\.invalid)")
_DURATION = re.compile(r'"duration": \d+')

JOB = [
    (202, None, {"Location": "/export/1"}),
    (503, {"detail": "busy"}, {}),
    (200, {"done": False}, {}),
    (200, {"done": True, "file": "a.csv"}, {}),
]
POLL = """case {
    status == 202: {follow: headers.location, state: 1},
    status != 200: null,
    body.done: {outputs: {file: [body.file, state]}},
    {follow: "", after: 10, state: state + 1}
}"""


class Shop:
    """Its Steps, and what they were asked. `name` is the scenario's own, for ids that must not be reused."""

    def __init__(self, name, job_url):
        self.name, self.calls, self.webhooks = name, [], []

        @step(output="paid", retries=1, backoff=0.01)
        def charge(card: str, call: Call) -> int:
            self.calls.append(("charge", card, call.idempotency_key))
            if card == "broken" or (card == "slow" and len(self.calls) == 1):
                raise ConnectionError("the bank is down")
            if card == "empty":
                raise Fail("declined")
            return 40

        @charge.compensator
        def refund(card: str, call: Call) -> None:
            self.calls.append(("refund", card, call.idempotency_key))
            if card == "closed":
                raise Fail("the account is closed")

        @step(output="parcel")
        def ship(paid: int, address: str) -> str:
            if address == "Atlantis":
                raise Fail("no carrier")
            return f"to {address}"

        @step(mode="async", output="label")
        def label(paid: int, call: Call) -> str | None:
            self.webhooks.append(call.webhook_url)

        self.service = Service(charge, ship, label)
        needs_paid = {"paid": {"role": "required"}}
        approved = {"approved": {"role": "output", "type": "boolean"}}
        invoke = {"endpoint": job_url, "request": code("{form: {paid}}"), "response": code(POLL)}
        self.definitions = {
            "steps": [
                script("collect", "{note: string(paid)}", needs=["paid"], gives=["note"]),
                subflow("orders", ["ship"], needs=["card"], attributes={"addresses": each("address")}),
                {"id": "nap", "type": "wait", "wait": {"for": 20}, "attributes": needs_paid},
                {"id": "ask", "type": "wait", "wait": {"signal": name}, "attributes": needs_paid | approved},
                {
                    "id": "export",
                    "type": "service",
                    "http": {"invoke": invoke},
                    "attributes": needs_paid | {"file": {"role": "output"}},
                    "work_config": QUICK,
                },
            ],
            "feeds": [total(name, "paid")],
        }


def order(goals, card="good", **inputs):
    return lambda engine, shop: engine.run(goals, {"card": card, **inputs}, id=shop.name, tags=["a"])


def waiting_for_a_signal(engine, shop):
    engine.start("ask", {"card": "good"}, id=shop.name)
    return until(lambda: list(engine.waits(signal=shop.name)))


def signalled(engine, shop):
    waits = waiting_for_a_signal(engine, shop)
    meanwhile = engine.state(shop.name)
    misfit = refusal(engine.signal, shop.name, shop.name, {"approved": "yes"})
    engine.signal(shop.name, shop.name, {"approved": True}, id=shop.name)
    engine.wait(shop.name)
    return waits, meanwhile, misfit, engine.signal_state(shop.name), refusal(engine.withdraw, shop.name)


def cancelled(engine, shop):
    waiting_for_a_signal(engine, shop)
    engine.cancel(shop.name, "changed my mind")
    return engine.wait(shop.name)


def called_back(engine, shop):
    engine.start("label", {"card": "good"}, id=shop.name)
    Webhook(*until(lambda: shop.webhooks)).complete({"label": "l-1"})
    return engine.wait(shop.name)


def retried(engine, shop):
    order("ship", address="Atlantis")(engine, shop)
    return engine.wait(engine.retry(shop.name, {"address": "Oban"}, id=f"{shop.name}-2"))


def resolved(engine, shop):
    left = order("ship", "closed", address="Atlantis")(engine, shop)
    return left, engine.resolve(shop.name, "undone", note="by hand")


def refused(engine, shop):
    order("collect")(engine, shop)
    return [
        refusal(engine.start, "ghost"),
        refusal(engine.start, "ship"),
        refusal(engine.start, "charge", {"card": "other"}, id=shop.name),
        refusal(engine.start, "charge", {"card": "good"}, id="no spaces"),
        refusal(engine.cancel, shop.name),
        refusal(engine.retry, shop.name, id=f"{shop.name}-2"),
        refusal(engine.query, limit=-1),
        *(refusal(read, "ghost") for read in (engine.state, engine.events, engine.wait, engine.feeds.state)),
        *(refusal(act, "ghost") for act in (engine.signal_state, engine.withdraw, engine.pause)),
    ]


def refusal(method, *arguments, **options):
    with pytest.raises(EngineError) as refused:
        method(*arguments, **options)
    return refused.value.status, refused.value.message


SCENARIOS = {
    "completed": (order("ship", address="Oban"), "completed"),
    "a retry of a call": (order("collect", "slow"), "completed"),
    "declined": (order("collect", "empty"), "failed"),
    "in doubt": (order("collect", "broken"), "failed"),
    "rolled back": (order("ship", address="Atlantis"), "failed"),
    "a fallback": (order(fallback("ship", "collect"), address="Atlantis"), "completed"),
    "children": (order("orders", addresses=["Oban", "Atlantis"]), "failed"),
    "a timer": (order("nap"), "completed"),
    "a job that is polled": (order("export"), "completed"),
    "signalled": (signalled, "completed"),
    "cancelled": (cancelled, "failed"),
    "called back": (called_back, "completed"),
    "retried": (retried, "failed"),
    "resolved": (resolved, "failed"),
    "refused": (refused, "completed"),
}


def story(engine, shop, scenario):
    """All that a client can read afterwards, without the times, tokens and hosts that must differ."""
    returned = scenario(engine, shop)
    summaries = list(engine.flows(id_prefix=shop.name))
    flows = [engine.state(summary.id) for summary in summaries]
    for flow in flows:
        items = [item for execution in flow.executions.values() for item in execution.work_items.values()]
        flows += [engine.state(item.child_flow_id) for item in items if item.child_flow_id]
    told = {
        "events": [engine.events(flow.id) for flow in flows],
        "states": flows,
        "summaries": summaries,
        "feed": [engine.feeds.state(shop.name), engine.feeds.events(shop.name)],
        "calls": shop.calls,
        "returned": returned,
    }
    text = json.dumps(told, default=lambda result: result.to_json())
    numbers = {token: f"token-{n}" for n, token in enumerate(dict.fromkeys(_TOKEN.findall(text)))}
    text = _TOKEN.sub(lambda found: numbers[found[0]], text)
    return json.loads(_DURATION.sub('"duration": 0', _ORIGIN.sub("HOST", _TIME.sub("TIME", text))))


@pytest.mark.parametrize(("scenario", "status"), SCENARIOS.values(), ids=SCENARIOS)
def test_a_sandbox_tells_the_same_story_as_the_real_stack(api, service, scenario, status):
    name, job_url = api.unique("order"), service.route("/export", *(Reply(*answer) for answer in JOB))
    shop = Shop(name, job_url)
    sandbox = Sandbox(shop.service, shop.definitions)
    sandbox.stub("export", *(Response(*answer) for answer in JOB))
    in_memory = story(sandbox, shop, scenario)

    shop = Shop(name, job_url)
    with Client(api.url, token="") as client, shop.service.serving(client=client):
        client.apply(**shop.definitions)
        real = story(client, shop, scenario)

    assert real["states"][-1 if scenario is retried else 0]["status"] == status
    for part in real:
        assert in_memory[part] == real[part], part
