"""Every row of the table of operations, sent to a web process and to a Sandbox."""

import json
import re
from datetime import UTC, datetime

import pytest

from argyll.api.table import OPERATIONS
from argyll.sdk import Client, EngineError
from argyll.sdk._client.exchanges import Request
from argyll.testing import Sandbox
from tests.support import Stack
from tests.support.definitions import code, script

ONLY_ON_WEB = {"follow_events": "WebSocket", "read_console": "console", "read_console_file": "console"}
NEED_ACCESS_CONTROL = {"create_token", "delete_token"}  # tests/web/test_tokens.py has them on both
NEED_A_WORKER = {"report_invocation", "report_compensation"}  # test_against_the_stack.py has them succeed
SECRET = "ARGYLL_SECRET_HOOK"

_VARIES = re.compile(r'\d{4}-\d\d-\d\dT[\d:.]+Z|\b[0-9a-f]{32}\b|(?<="duration":)\d+')


def definitions(id):
    return {
        "step": script(id, "{result: 1}", gives=["result"], tags=["t"]),
        "space": {"id": id, "qbe": [["t"]]},
        "feed": {"id": id, "value": 0, "attributes": ["result"], "key": "result", "fold": code("feed + 1")},
        "schedule": {"id": id, "cron": "0 0 1 1 *", "tick_input": "at", "flow": {"goals": ["ask"]}},
        "trigger": {
            "id": id,
            "webhook": {"scheme": "token", "secret": f"${{{SECRET}}}"},
            "script": code('{start: {id: "hooked", goals: ["ask"]}}'),
        },
        "connection": {"id": id, "base_url": "http://127.0.0.1:1"},
    }


def requests():
    """Each operation with the id, body and query that make it succeed, in an order in which they all do."""
    given = {
        "plan": {"body": {"goals": ["it"]}},
        "start_flow": {"body": {"id": "waited", "goals": ["it"]}, "query": "wait=10000"},
        "start_flows": {"body": {"flows": [{"id": "waited", "goals": ["it"]}, {"goals": ["none"]}, 1]}},
        "work": {"body": {"runner": "r", "steps": ["it"], "room": 1, "holding": ["none"]}},
        "cancel_flow": {"id": "asking"},
        "retry_flow": {"id": "asking", "body": {"id": "again"}},
        "replan_flow": {"id": "waiting"},
        "resolve_flow": {"body": {"action": "undone"}},
        "settle_item": {"id": "settled", "body": {"step_id": "ask", "action": "complete"}},
        "start_batch": {
            "body": {
                "id": "it",
                "action": "resolve",
                "filter": {"tags": ["none"]},
                "options": {"action": "undo"},
            }
        },
        "send_signal": {"body": {"id": "it", "name": "other", "key": 1}},
        "deliver_webhook": {"query": f"token={SECRET}"},
        "backfill_schedule": {
            "body": {"since": "2020-01-01T00:00:00Z", "until": "2022-01-01T00:00:00Z", "dry_run": True}
        },
        "preview_space": {"body": {"qbe": [["t"]]}},
        "read_feed": {"query": "key=1"},
        "list_feed_events": {"query": "key=1"},
        "forget_feed_key": {"query": "key=1"},
        "apply": {"body": {"steps": [script("applied")]}},
        "register_namespace": {"body": {"id": "new"}},
        "replace_namespace": {"id": "new", "body": {"id": "new", "name": "New"}},
        "read_namespace": {"id": "new"},
        "delete_namespace": {"id": "new"},
        "read_overview": {"query": f"stride={31 * 86_400_000}&periods=1"},
    }
    for kind, definition in definitions("new").items():
        given[f"register_{kind}"] = {"body": definition}
        given[f"replace_{kind}"] = {"id": "new", "body": definition}
        given[f"delete_{kind}"] = {"id": "new"}
    served = [each for each in OPERATIONS if each.name not in {*ONLY_ON_WEB, *NEED_ACCESS_CONTROL}]
    served.sort(key=lambda each: ["POST", "PUT", "GET", "DELETE"].index(each.method))
    served.sort(key=lambda each: each.name == "retry_flow")  # only a worker would begin the retry
    return [(each, given.get(each.name, {})) for each in served]


def send(client, operation, id="it", body=None, query=""):
    url = f"{client.url}{re.sub('<[^>]*>', id, operation.path)}?{query}"
    data = None if operation.method == "GET" else json.dumps({} if body is None else body).encode()
    status, answer = client._transport.send(Request(operation.method, url, {}, data, 5, 20))
    if operation.name == "read_metrics":  # web adds to its counts about once a second
        return status, re.findall(r"# TYPE .*", answer.decode())
    return status, json.loads(_VARIES.sub("0", answer.decode()))


def answers_of(client):
    ask = {"id": "ask", "type": "wait", "wait": {"signal": "answer"}}
    bundle = {f"{kind}s": [definition] for kind, definition in definitions("it").items()}
    client.apply(**bundle | {"steps": [*bundle["steps"], ask]})
    client.start("it", id="it")
    client.start("ask", id="asking")
    client.start("ask", id="waiting")
    client.start("ask", id="settled")
    return {
        operation.name: [
            send(client, operation, "ghost", body=["no object"], query=given.get("query", "")),
            send(client, operation, "ghost", body={"id": "other"}, query="limit=none"),
            send(client, operation, **given),
        ]
        for operation, given in requests()
    }


def test_each_route_answers_in_a_sandbox_as_it_does_on_web():
    with Stack("web", **{SECRET: SECRET}) as stack, Client(stack.url, token="") as client:
        real = answers_of(client)
    in_memory = answers_of(Sandbox(now=datetime.now(UTC)))

    assert {name for name, (*_, (status, _)) in real.items() if status >= 300} == NEED_A_WORKER
    for name in real:
        assert in_memory[name] == real[name], name


@pytest.mark.parametrize(("name", "lacking"), ONLY_ON_WEB.items())
def test_a_sandbox_says_what_it_lacks(name, lacking):
    [path] = [re.sub("<[^>]*>", "index.html", each.path) for each in OPERATIONS if each.name == name]
    with pytest.raises(EngineError, match=f"a Sandbox has no {lacking}"):
        Sandbox().request("GET", path)


def test_a_sandbox_takes_a_webhook_with_no_signature_and_a_repeat_does_nothing_more():
    trigger = {
        "id": "paid",
        "webhook": {"scheme": "stripe", "secret": f"${{{SECRET}}}"},
        "script": code('{start: {goals: ["note"], inputs: {order: body.order}}}'),
    }
    engine = Sandbox(script("note", "{result: order}", needs=["order"], gives=["result"]), trigger)
    first, repeat = (engine.request("POST", "/hooks/paid", {"id": "evt_1", "order": 17}) for _ in range(2))
    assert first == repeat
    assert [engine.state(flow.id).result for flow in engine.flows()] == [{"result": 17}]


def test_a_sandbox_refuses_a_definition_that_is_put_under_another_id():
    engine = Sandbox(script("a"))
    with pytest.raises(EngineError, match="the body has 'b', and the path 'a'"):
        engine.request("PUT", "/engine/steps/a", script("b"))
