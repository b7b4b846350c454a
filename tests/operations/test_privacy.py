"""A marker is planted in sensitive values on every path, and sought wherever anything is kept or shown."""

import json
import subprocess
import threading
from contextlib import contextmanager

import pytest
import redis

from argyll.local.servers import postgres_folder
from argyll.model.events import Aggregate
from argyll.model.values.digests import digest
from tests.support import Api, Reply, Stack, problem, until
from tests.support.collector import Collector
from tests.support.definitions import NO_RETRY, QUICK, code, script, subflow, total
from tests.support.keys import KEY
from tests.web.clients import Socket, every_route, refusal

MARKER, MASK = "z~q7marker", "[sensitive]"  # even its start is no base64, so ciphertext never has it
HOOK = "a-token-for-the-hook"


def secret(what):
    return f"{MARKER}-{what}"


def marked(role="required", **block):
    return {"role": role, "sensitive": True} | ({role: block} if block else {})


def echo(status):
    """Repeats the request twice: where the error is cut, and before."""
    return lambda call: problem(status, f"{call.body.decode()} {'x' * 900}".ljust(984) + call.body.decode())


@pytest.fixture(scope="module")
def collector():
    with Collector() as running:
        yield running


@pytest.fixture(scope="module")
def private(collector):
    settings = {
        "ARGYLL_AUTH": None,
        "ARGYLL_API_TOKENS": "admin:a,operator:o,reader:r",
        "ARGYLL_ENCRYPTION_KEYS": KEY,
        "ARGYLL_SECRET_HOOK": HOOK,
        "LOG_LEVEL": "debug",
        "LOG_FORMAT": "json",
    }
    with Stack(**settings | collector.settings) as running:
        with running.connect(autocommit=True) as connection:
            # Its log then has every row that was ever written, however briefly it stayed.
            connection.execute("ALTER SYSTEM SET log_statement = 'all'")
            connection.execute("SELECT pg_reload_conf()")
        yield running


def dump(stack):
    command = [postgres_folder() / "pg_dump", stack.database_url]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@contextmanager
def told_to_redis(stack):
    commands, end = [], "the-end"
    with redis.Redis.from_url(stack.redis_url) as client, client.monitor() as monitor:

        def listen():
            while not commands or end not in commands[-1]:
                commands.append(monitor.next_command()["command"])

        (listener := threading.Thread(target=listen, daemon=True)).start()
        try:
            yield commands
        finally:
            client.echo(end)
            listener.join()


def register_every_path(api, service):
    def approve(call):
        call.call_back(
            problem(422, f"no {call.json['card']}") if call.json["refuse"] else {"code": secret("code")}
        )

    def export(call):
        return Reply(202, {"next": f"/job?{secret('url')}", "state": secret("state")})

    judge = (
        "if body.next then return {follow = body.next, state = body.state} end return {fail = inputs.card}"
    )
    service.route("/job", {})
    api.register(
        service.step("vault", {"token": secret("token")}, attributes={"token": marked("output")}),
        service.step(
            "charge",
            echo(503),
            {"paid": 5},
            needs=["token"],
            gives=["paid"],
            undo=echo(422),
            attributes={"pan": marked() | {"compensated": True}},
            work_config=QUICK,
        ),
        subflow(
            "pay",
            ["charge"],
            attributes={
                "card": {"role": "required", "required": {"mapping": {"name": "pan"}}},
                "done": {"role": "output", "output": {"mapping": {"name": "paid"}}},
            },
        ),
        service.step("ship", problem(422, f"this call was not sent {secret('card')}"), needs=["done"]),
        service.step(
            "approve",
            approve,
            mode="async",
            needs=["refuse"],
            attributes={"card": marked(), "code": marked("output")},
        ),
        service.step(
            "check",
            {"risk": 1},
            echo(422),
            gives=["risk", "failures"],
            attributes={"cards": marked(for_each=True)},
            work_config={"on_failure": "continue"},
        ),
        service.step("flaky", echo(500), {}, attributes={"card": marked()}, work_config=NO_RETRY),
        script("parse", "error('bad ' .. card)", "lua", attributes={"card": marked()}),
        service.step(
            "export",
            attributes={"card": marked()},
            http={"invoke": {"endpoint": service.route("/start", export), "response": code(judge, "lua")}},
        ),
        {
            "id": "gate",
            "type": "wait",
            "wait": {"signal": "go"},
            "attributes": {"card": marked(), "pin": marked("output")},
        },
        service.step("page", needs=["result", "error"]),
        feeds=[total("risks", "risk")],
        triggers=[
            {
                "id": "tell",
                "events": {"types": ["flow_completed", "flow_failed"]},
                "script": code('{start: {goals: ["page"], inputs: {result: result, error: error}}}'),
            },
            {
                "id": "hook",
                "webhook": {"scheme": "token", "secret": "${ARGYLL_SECRET_HOOK}"},
                "script": code(
                    "if body.bad then error(body.card) end"
                    " return {start = {id = 'hooked', goals = {'parse'}, inputs = {card = body.card}}}",
                    "lua",
                ),
            },
        ],
    )


def run_every_path(api):
    """Returns what the engine answered on the way."""
    card, answers = secret("card"), []

    def post(path, body=None, status=201):
        answers.append((response := api.post(path, body)).text)
        assert response.status_code == status, response.text

    def start(id, goal, wait="?wait=20000", **inputs):
        post(f"/engine/flows{wait}", {"id": id, "goals": [goal], "inputs": inputs})

    start("saga", "ship", card=card)
    start("output", "vault")
    start("callback", "approve", card=card, refuse=False)
    start("problem", "approve", card=card, refuse=True)
    start("fan-out", "check", cards=[secret("first"), secret("second") + "x" * 20_000])
    start("script", "parse", card=card)
    start("follow", "export", card=card)
    start("failed", "flaky", card=card)
    post("/engine/flows/failed/retry", {"id": "retry", "inputs": {"card": secret("new")}})
    post("/engine/signals", {"id": "early", "name": "go", "key": "signal", "values": {"pin": secret("pin")}})
    start("signal", "gate", card=card)
    for id in ("refused", "cancelled", "waiting"):
        start(id, "gate", wait="", card=card)
    post("/engine/signals", {"id": "refusal", "name": "go", "key": "refused", "fail": f"not {card}"})
    post("/engine/signals", {"id": "kept", "name": "go", "key": "nobody", "values": {"pin": secret("kept")}})
    post("/engine/flows/cancelled/cancel", {"reason": f"{card} was stolen"}, 200)
    post(f"/hooks/hook?token={HOOK}", {"card": card}, 200)
    post(f"/hooks/hook?token={HOOK}", {"card": card, "bad": True}, 422)
    for id in ("saga", "retry", "refused", "cancelled", "hooked"):
        api.deactivated(id)
    post("/engine/flows/saga/resolve", {"action": "undone", "note": f"refunded {card}"}, 200)
    return answers


def read_every_route(stack, api):
    with stack.connect() as connection:
        ids = [id for (id,) in connection.execute("SELECT id FROM flow_state UNION SELECT id FROM signal")]
        ids += [id for (id,) in connection.execute("SELECT id FROM definition")]
    answers = [api.post("/engine/flows/query", {}).text]
    for method, rule in every_route():
        if method == "GET" and rule != "/engine/ws":
            paths = {rule.replace("<id>", id) for id in ids}
            answers += [api.get(path).text for path in paths]
    with Socket(stack.url, header=["Authorization: Bearer a"]) as socket:
        answers.append(json.dumps(socket.subscribe(*(["flow", id] for id in ids), include_state=True)))
    return answers


def test_a_sensitive_value_reaches_services_and_nothing_else(private, collector, service):
    api = private.api
    register_every_path(api, service)
    with (
        told_to_redis(private) as commands,
        Socket(private.url, header=["Authorization: Bearer a"]) as socket,
    ):
        socket.subscribe()
        answers = run_every_path(api)
        until(lambda: len(service.calls("/page")) == 13)
        until(lambda: sum(span.name == "flow" for span in collector.spans()) == 26)
        api.start("vault", {"id": "last"})
        live = [socket.next()]
        while live[-1]["data"].get("flow_id") != "last":
            live.append(socket.next())
    assert service.calls("/charge")[-1].json == {"pan": secret("card"), "token": secret("token")}
    assert service.calls("/undo/charge")[0].json["pan"] == secret("card")
    assert api.read("/engine/flows/signal", reveal="true")["result"] == {"pin": secret("pin")}

    showing_masks = {
        "answers": "".join(answers),
        "routes": "".join(read_every_route(private, api)),
        "the WebSocket": json.dumps(live),
        "spans": collector.bytes.decode(errors="replace"),
        "Triggers": "".join(call.body.decode() for call in service.calls("/page")),
        "the dump": dump(private),
        "Postgres's statements": private.logs("postgres"),
    }
    others = {"Redis": "".join(commands), "logs": private.logs("web", "worker", "beat")}
    assert [name for name, text in showing_masks.items() if MASK not in text] == []
    assert "saga" in others["Redis"] and "saga" in others["logs"]
    hashes = [digest({"card": secret("card")}), digest([["flaky"]], {"card": [secret("card")]}, None)]
    for name, text in (showing_masks | others).items():
        for sought in (MARKER[:4], *hashes):
            assert (place := text.find(sought)) < 0, f"in {name}: {text[max(place - 300, 0) : place + 100]}"


def test_only_an_admin_reveals_or_erases(private, service):
    private.api.register(service.step("pin", attributes={"digits": marked()}))
    flow_id = private.api.run("pin", digits="1234")["id"]
    path, operator = f"/engine/flows/{flow_id}", Api(private.url, "o")
    assert "admin" in refusal(operator.get(f"{path}?reveal=true"), 403)
    assert "admin" in refusal(operator.delete(path), 403)
    assert operator.read(path, reveal="false")["executions"]["pin"]["inputs"] == {"digits": MASK}
    assert private.api.events(flow_id, "revealed") == []
    revealed = private.api.get(f"{path}?reveal=true")
    assert revealed.json()["executions"]["pin"]["inputs"] == {"digits": "1234"}
    assert (revealed.headers["Cache-Control"], len(private.api.events(flow_id, "revealed"))) == (
        "no-store",
        1,
    )


def test_erasing_leaves_nothing_but_what_was_folded(private, service):
    api, name = private.api, "Morag-of-Tiree"
    api.register(
        {
            "id": "consent",
            "type": "wait",
            "wait": {"signal": "consent", "key": "{who}"},
            "attributes": {"who": {"role": "required", "indexed": True}, "said": {"role": "output"}},
        },
        service.step(
            "bill", {"due": 5, "to": name * 2000}, needs=["said"], gives=["due", "to"], handling="memoized"
        ),
        subflow("account", ["bill"], needs=["who"]),
        feeds=[total("dues", "due"), total("broken", "to"), total("by-due", "to", key="due")],
    )
    signal = {"id": "consented", "name": "consent", "key": name, "values": {"said": name}}
    api.post("/engine/signals", signal)
    flow_id = api.run("account", {"tags": [name]}, who=name)["id"]
    assert name in dump(private) and name in api.get("/engine/feeds/broken/events").text
    assert (
        len(
            api.events(
                api.state(flow_id)["executions"]["account"]["work_items"].popitem()[1]["child_flow_id"],
                "feed_fold_failed",
            )
        )
        == 2
    )
    refusal(api.delete(f"/engine/flows/{flow_id}"), 409)  # the folds that failed need attention
    api.post(f"/engine/flows/{flow_id}/resolve", {"action": "stands"})
    until(lambda: api.delete(f"/engine/flows/{flow_id}").status_code == 200)
    refusal(api.delete(f"/engine/flows/{flow_id}"), 404)
    assert name not in dump(private) and api.feed("dues") == 5
    assert [event["data"]["erased"] for event in api.read("/engine/feeds/dues/events")["events"]] == [True]
    assert api.post("/engine/signals", signal).status_code == 201
    assert api.read("/engine/signals/consented")["status"] == "used" and name not in dump(private)


def test_a_flows_folds_are_found_in_the_middle_of_a_long_log(private, service):
    api, day = private.api, 86_400_000
    api.register(service.step("sell", {"sold": 1}, gives=["sold"]), feeds=[total("sales", "sold")])
    log = Aggregate("feed", f"sales:{api.read('/engine/feeds/sales')['state']['version']}").key

    def lengthen(first, by_ms):
        with private.connect() as connection:
            connection.execute(
                "INSERT INTO event SELECT %s, n, at + %s, format, body"
                " FROM event, generate_series(%s::int + 1, %s::int + 3000) AS n"
                " WHERE aggregate = %s AND next_sequence = 1",
                [log, by_ms, first, first, log],
            )
            connection.execute("UPDATE feed_value SET next_sequence = %s WHERE id = 'sales'", [first + 3000])

    api.run("sell")
    lengthen(1, -day)
    flow_id = api.run("sell")["id"]
    lengthen(3002, day)
    assert api.delete(f"/engine/flows/{flow_id}").ok
    events = api.read("/engine/feeds/sales/events")["events"]
    assert [each["sequence"] for each in events if "value" not in each["data"]] == [3001]
