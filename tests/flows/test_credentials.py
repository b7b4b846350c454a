"""A Connection's tokens and signatures, judged by Authlib's server and by standardwebhooks."""

import base64
import json

import psycopg
import pytest
from standardwebhooks import Webhook

from argyll.local.process import free_port
from tests.flows.observing import held, items, nth_call
from tests.support import Reply, Stack, problem, until
from tests.support.connections import connect
from tests.support.definitions import NO_RETRY, QUICK, code, each
from tests.support.oauth import TokenServer

CLIENT_SECRET = "s3cret +/:%&= of the client"
KEY = "whsec_" + base64.b64encode(b"a key that only this test uses..").decode()
STAY = {"id": "stay", "type": "wait", "wait": {"for": 600_000}}


@pytest.fixture(scope="module")
def stack():
    with Stack(ARGYLL_SECRET_CLIENT=CLIENT_SECRET, ARGYLL_SECRET_KEY=KEY, LOG_LEVEL="debug") as running:
        yield running


def oauth2(service, *answers, **fields):
    url = service.route("/token", *answers)
    return {"token_url": url, "client_id": "shop: eu", "client_secret": "${ARGYLL_SECRET_CLIENT}", **fields}


def server(**options):
    return TokenServer("shop: eu", CLIENT_SECRET, **options)


def guarded(tokens):
    return lambda call: {"echo": call.headers["Authorization"]} if tokens.accepts(call) else problem(401)


def fan_out(service, tokens):
    work = NO_RETRY | {"parallelism": 20}
    return service.step(
        "order", guarded(tokens), gives=["echo"], attributes={"all": each("n")}, work_config=work
    )


def done_and_undone(api, **inputs):
    api.register(STAY)
    flow_id = api.start(["order", "stay"], **inputs)
    until(lambda: api.events(flow_id, "work_succeeded"))
    api.post(f"/engine/flows/{flow_id}/cancel")
    return api.deactivated(flow_id)


def everything_kept(stack):
    with psycopg.connect(stack.database_url) as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        rows = [connection.execute(f"SELECT t::text FROM {name} t").fetchall() for (name,) in tables]
    return str(rows) + stack.logs()


@pytest.mark.parametrize(("style", "method"), [(None, "client_secret_basic"), ("body", "client_secret_post")])
def test_many_calls_share_one_token_which_is_kept_nowhere(api, stack, service, style, method):
    tokens = server(method=method)
    connect(api, service, fan_out(service, tokens), oauth2=oauth2(service, tokens, style=style, scope="a b"))

    flow = api.run("order", all=list(range(20)))

    [token] = tokens.issued
    assert token["scope"] == "a b"
    assert {item["outputs"]["echo"] for item in items(flow, "order")} == {"Bearer [secret]"}
    kept = everything_kept(stack)
    assert flow["id"] in kept and token["access_token"] not in kept and "s3cret" not in kept


def test_calls_that_get_a_401_are_repeated_with_one_new_token_and_no_retry(api, service):
    tokens = server()
    connect(api, service, fan_out(service, tokens), oauth2=oauth2(service, tokens))
    api.run("order", all=[1])
    tokens.good.clear()

    flow = api.run("order", all=list(range(20)))

    assert (flow["status"], len(tokens.issued)) == ("completed", 2)


def test_only_the_second_401_counts_and_a_compensation_has_its_own_repeat(api, service):
    step = service.step(
        "order", problem(401, "first"), problem(401, "second"), {}, undo={}, work_config=QUICK
    )
    step["http"]["invoke"]["response"] = code("if status == 401 then return {retry = body.detail} end", "lua")
    service.route("/undo/order", problem(401), {})
    connect(api, service, step, oauth2=oauth2(service, server()))

    flow = done_and_undone(api)

    assert [event["data"]["error"] for event in api.events(flow["id"], "work_not_completed")] == ["second"]
    [item] = items(flow, "order")
    assert (item["status"], len(service.calls("/order")), len(service.calls("/undo"))) == (
        "compensated",
        3,
        2,
    )


def test_a_token_that_expires_is_renewed_with_no_401(api, service):
    tokens = server(seconds=1)
    connect(api, service, service.step("order"), oauth2=oauth2(service, tokens))
    until(lambda: api.run("order") and len(tokens.issued) > 1)
    assert service.calls("/order")[-1].headers["Authorization"].endswith(tokens.issued[-1]["access_token"])


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (TokenServer("shop: eu", "another"), "answered HTTP 401 (invalid_client)"),
        (Reply(500, {"error": CLIENT_SECRET}), "answered HTTP 500"),
        (Reply(302, None, {"Location": "/order"}), "answered HTTP 302"),
        (CLIENT_SECRET.encode(), "usable access_token"),
        ({"access_token": "s3cret\r\nX-Other: 1"}, "usable access_token"),
        ({"access_token": "s3cret", "token_type": "mac"}, "not Bearer"),
        ("hangs", "no answer in time"),
        ("down", "refused"),
    ],
)
def test_a_token_endpoint_that_fails_is_retried_with_no_call_doubt_or_secret(api, service, answer, error):
    settings = oauth2(service, held(service.gate()) if answer == "hangs" else answer)
    if answer == "down":
        settings["token_url"] = f"http://127.0.0.1:{free_port()}/token"
    timeout = 400 if answer == "hangs" else None
    step = service.step("order", undo={}, timeout=timeout, work_config=QUICK | {"max_retries": 1})
    connect(api, service, step, oauth2=settings)

    flow = api.run("order")

    [item] = items(flow, "order")
    assert error in item["error"] and "s3cret" not in json.dumps([flow, api.events(flow["id"])])
    assert (item["retry_count"], item.get("in_doubt"), service.calls("/order")) == (1, None, [])


def test_health_polls_carry_a_token_and_get_a_new_one_when_it_is_refused(api, service):
    tokens = server()
    service.route("/health", guarded(tokens))
    connect(api, service, service.step("order", http={"health": "/health"}), oauth2=oauth2(service, tokens))
    nth_call(service, "/health", 2)
    tokens.good.clear()
    until(lambda: len(tokens.issued) == 2 and tokens.accepts(service.calls("/health")[-1]))
    assert api.read("/engine/health/order")["status"] == "healthy"


def test_invocations_follows_and_compensations_are_signed(api, service):
    step = service.step("order", Reply(202), {}, needs=["name"], undo={})
    step["http"]["invoke"]["response"] = code('if status == 202 then return {follow = "/order/1"} end', "lua")
    connect(api, service, step, sign="${ARGYLL_SECRET_KEY}")

    done_and_undone(api, name="Zoë")

    assert [call.method for call in service.calls()] == ["POST", "GET", "POST"]
    for call in service.calls():
        Webhook(KEY).verify(call.body, dict(call.headers), json_parse=False)
        assert call.headers["webhook-id"] == call.headers["Idempotency-Key"]


@pytest.mark.parametrize(("secret", "error"), [("CLIENT", "must be a key in base64"), ("NONE", "is not set")])
def test_no_call_goes_out_unsigned(api, service, secret, error):
    connect(api, service, service.step("order"), sign=f"${{ARGYLL_SECRET_{secret}}}")
    flow = api.run("order")
    assert error in flow["error"] and "s3cret" not in json.dumps(flow) and service.calls() == []
