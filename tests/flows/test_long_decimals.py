"""Answers are read as text, or with Decimal, since a float would hide what these tests look for."""

import json
from decimal import Decimal
from hashlib import sha256

import pytest

from argyll.core.state.flow import Flow
from argyll.core.state.roots import is_repeat
from argyll.model.definitions.plans import FlowRequest
from argyll.model.values.json import dumps, loads
from argyll.store.forms import upgrading
from tests.flows.observing import nth_call
from tests.support import problem
from tests.support.definitions import code, optional, output, script, subflow, total
from tests.web.clients import Socket

LONG, NEXT, ROUNDED = "12345678901234567.89", "12345678901234567.88", "1.2345678901234568e+16"


def send(api, path, body, number=LONG, method="POST"):
    """Each "#" in the body stands for the number."""
    return api.request(method, path, data=json.dumps(body).replace('"#"', number))


def start(api, goal, number=LONG, **fields):
    return send(api, "/engine/flows", {"goals": [goal], "inputs": {"a": "#"}, **fields}, number)


def exact(text):
    return json.loads(text, parse_float=Decimal)


@pytest.mark.parametrize("number", [LONG, "-1e-400", "0." + "123" * 3000], ids=["long", "tiny", "large"])
def test_a_long_decimal_crosses_calls_a_callback_a_child_a_feed_and_a_compensation(api, service, number):
    feed, pick = api.unique("latest"), {"b": output(script=code("$.a", "jpath"))}
    typed = {"a": {"role": "required", "type": "number"}}
    api.register(
        service.step("echo", lambda call: call.body, attributes=pick | typed),
        service.step("later", mode="async", needs=["b"], gives=["c"], undo={}),
        subflow("inner", ["later"], needs=["a"], attributes={"d": output(name="c")}),
        service.step("refuse", problem(400), needs=["d"]),
        feeds=[total(feed, "b", "b")],
    )
    flow_id = start(api, "refuse", number).json()["flow_id"]
    url = nth_call(service, "/later").headers["Argyll-Webhook-URL"]
    assert send(api, url[url.index("/callbacks") :], {"c": "#", "é": 1}, number).ok
    api.deactivated(flow_id)

    value = Decimal(number)
    assert [exact(call.body) for call in service.calls()] == [
        {"a": value},
        {"b": value},
        {"d": value},
        {"b": value, "c": value},
    ]
    for path in (f"flows/{flow_id}", f"flows/{flow_id}/events", f"feeds/{feed}", f"feeds/{feed}/events"):
        assert number in api.get(f"/engine/{path}").text
    assert (
        ROUNDED
        not in api.get(f"/engine/flows/{flow_id}/events").text + api.get(f"/engine/flows/{flow_id}").text
    )
    with Socket(api.url) as socket:
        socket.send("subscribe", sub_id="s", aggregate_ids=[["flow", flow_id]], include_state=True)
        assert number in socket.raw.recv()


def test_a_long_decimal_in_a_definition_reaches_the_service(api, service):
    feed = api.unique("rate")
    attributes = {
        "const": {"role": "const", "const": {"value": "#"}},
        "default": optional(default=LONG),
        "seed": {"role": "feed", "feed": {"id": feed}},
    }
    http = {"invoke": {"endpoint": service.route("/pay", {}) + "/{a}"}}
    bundle = {
        "steps": [
            service.step("pay", needs=["a"], attributes=attributes, http=http),
            script("give", gives=["n"]),
        ],
        "feeds": [total(feed, "n", value="#")],
        "schedules": [{"id": "leap", "cron": "0 0 29 2 *", "flow": {"goals": ["pay"], "inputs": {"a": "#"}}}],
    }
    assert len(send(api, "/engine/apply", bundle, NEXT).json()["created"]) == 4
    assert send(api, "/engine/apply", bundle).json()["unchanged"] == ["step/give"]
    assert len(send(api, "/engine/apply", bundle).json()["unchanged"]) == 4
    api.deactivated(start(api, "pay").json()["flow_id"])

    [call] = service.calls()
    assert (call.path, exact(call.body)) == (f"/pay/{LONG}", dict.fromkeys(["a", *attributes], Decimal(LONG)))
    assert LONG in api.get("/engine/schedules/leap").text


def test_numbers_that_share_a_float_share_no_memo(api, service):
    api.register(
        service.step(
            "rate",
            lambda call: call.body.replace(b'"a"', b'"b"'),
            needs=["a"],
            gives=["b"],
            handling="memoized",
        )
    )
    for number in (LONG, NEXT, ROUNDED, LONG):
        flow_id = start(api, "rate", number).json()["flow_id"]
        api.deactivated(flow_id)
        assert exact(api.get(f"/engine/flows/{flow_id}").text)["result"] == {"b": Decimal(number)}
    assert len(service.calls()) == 3


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [(LONG, LONG + "0", 201), (LONG, NEXT, 409), (LONG, ROUNDED, 409), (ROUNDED, LONG, 409)],
)
def test_a_start_is_repeated_only_by_the_same_number(api, first, second, status):
    api.register(script("take", needs=["a"]))
    assert start(api, "take", first, id=api.unique("once")).status_code == 201
    assert start(api, "take", second, id=api.unique("once")).status_code == status


def test_a_start_that_the_first_release_rounded_is_known_when_it_is_repeated():
    sent = FlowRequest((("take",),), {"a": [loads(LONG)]})
    fingerprint = sha256(f'[[["take"]],{{"a":[{ROUNDED}]}},null]'.encode()).hexdigest()
    stored = {"id": "once", "plan": "plan", "seed": "seed", "created_at": 0, "updated_at": 0}
    flow = Flow(upgrading.head(dumps(stored | {"fingerprint": fingerprint})), None, None)
    assert is_repeat(sent, flow) and not is_repeat(FlowRequest((("take",),), {"a": [loads("1e-400")]}), flow)


def test_what_the_first_release_rounded_is_recognised_and_gets_its_digits_back(api):
    give = script("give", "{n: 1}", gives=["n"], attributes={"k": {"role": "const", "const": {"value": "#"}}})
    feed = total(api.unique("last"), "n", "n", value="#")
    leap = {"id": "leap", "cron": "0 0 29 2 *", "flow": {"goals": ["give"], "inputs": {"a": "#"}}}
    send(api, "/engine/apply", {"steps": [give], "feeds": [feed], "schedules": [leap]}, ROUNDED)
    api.run("give")

    assert send(api, "/engine/steps", give).status_code == 201
    again = send(api, "/engine/apply", {"feeds": [feed], "schedules": [leap]}).json()
    assert (len(again["unchanged"]), again.get("warnings"), api.feed(feed["id"])) == (2, None, 1)
    assert LONG in api.get("/engine/steps/give").text and LONG in api.get("/engine/schedules/leap").text
    assert send(api, "/engine/steps", give, NEXT).status_code == 409
