import re
import subprocess
import sys
from base64 import urlsafe_b64encode
from pathlib import Path
from types import SimpleNamespace

import pytest
import websocket
from flask import Blueprint

import web
from argyll import settings
from tests.support import Api, Stack, clean_environ, until
from tests.web.clients import (
    FRIEND,
    NOWHERE,
    TOKENS,
    Socket,
    every_route,
    read_raw,
    refusal,
    script_step,
    send_raw,
)
from web.access import Guard
from web.app import App

RANKS = [None, "approver", "reader", "operator", "runner", "admin"]
READ_BY_POST = {"/engine/plan", "/engine/spaces/preview", "/engine/flows/query"}
FOR_RUNNERS = re.compile(r"/engine/(work|apply|(steps|spaces|feeds|schedules|triggers)(/<id>)?)")


def role_by_the_manual(method, path):
    if path in ("/health", "/") or path.startswith(("/callbacks/", "/hooks/", "/console")):
        return None
    if path in ("/engine/access", "/engine/waits") or (method, path) == ("POST", "/engine/signals"):
        return "approver"
    if path.startswith(("/engine/tokens", "/engine/audit", "/engine/namespaces")):
        return "admin"
    if method == "GET" or path in READ_BY_POST:
        return "reader"
    if (method, path) == ("DELETE", "/engine/flows/<id>"):
        return "admin"
    operates = path.startswith(("/engine/flows", "/engine/batches", "/engine/signals")) or path.endswith(
        ("/pause", "/resume", "/replay", "/backfill")
    )
    if operates:
        return "operator"
    return "runner" if FOR_RUNNERS.fullmatch(path) else "admin"


@pytest.mark.parametrize(("method", "rule"), every_route())
def test_each_route_admits_exactly_the_roles_that_the_manual_gives_it(guarded, method, rule):
    needed, path = role_by_the_manual(method, rule), re.sub(r"<[^>]*>", "x", rule)
    singular = re.sub(r"^/engine/(step|flow)s", r"/engine/\1", path)
    for role, token in [(None, None), (None, "a-firs"), *TOKENS.items()]:
        for spelling in {path, singular}:
            response = Api(guarded.url, token).request(
                method, spelling, data="[]" if method != "GET" else None
            )
            if (role, rule) == ("reader", "/engine/signals"):  # an approver may answer, but a reader is none
                assert "operator" in refusal(response, 403)
            elif RANKS.index(role) >= RANKS.index(needed):
                assert response.status_code in (200, 400, 404)
            elif role:
                assert needed in refusal(response, 403)
            else:
                assert refusal(response, 401) and response.headers["WWW-Authenticate"] == "Bearer"


def test_a_route_without_a_role_cannot_be_registered():
    blueprint = Blueprint("careless", __name__)
    blueprint.add_url_rule("/open", "open", lambda: "")
    loaded = settings.load(NOWHERE | {"ARGYLL_AUTH": "off"})
    app = App(SimpleNamespace(settings=loaded), Guard(loaded))
    with pytest.raises(TypeError, match="must declare its role"):
        app.register_blueprint(blueprint)


def test_a_caller_can_learn_its_role(guarded, api):
    assert [Api(guarded.url, token).read("/engine/access")["role"] for token in TOKENS.values()] == list(
        TOKENS
    )
    assert api.read("/engine/access").items() >= {"name": "anonymous", "role": "admin", "groups": []}.items()


def test_only_our_own_and_listed_origins_are_served(admin):
    for origin in ("https://other.example", "null", FRIEND + ".other.example", admin.url + "0"):
        response = admin.get("/engine/steps", headers={"Origin": origin})
        assert "Origin" in refusal(response, 403)
        assert "Access-Control-Allow-Origin" not in response.headers
    assert admin.get("/engine/steps", headers={"Origin": admin.url}).ok
    shared = admin.get("/engine/steps/none", headers={"Origin": FRIEND}).headers
    assert (shared["Access-Control-Allow-Origin"], shared["Vary"]) == (FRIEND, "Origin")


def test_a_preflight_needs_no_token(guarded):
    def preflight(origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "PUT"}
        return Api(guarded.url).request("OPTIONS", "/engine/steps/a", headers=headers)

    allowed = preflight(FRIEND)
    assert allowed.ok and "PUT" in allowed.headers["Access-Control-Allow-Methods"]
    assert "Authorization" in allowed.headers["Access-Control-Allow-Headers"]
    assert refusal(preflight("https://other.example"), 403)


def test_only_allowed_hosts_are_served(admin):
    hosts = {"127.0.0.1:1": 200, "Engine.example:8443": 200, "engine.example:1": 403, "other.example": 403}
    assert {host: admin.get("/engine", headers={"Host": host}).status_code for host in hosts} == hosts


def test_a_load_balancer_may_check_health_under_any_host(admin):
    assert admin.get("/health", headers={"Host": "10.1.2.3:8080"}).status_code == 200
    assert admin.get("/metrics", headers={"Host": "10.1.2.3:8080"}).status_code == 403


def test_a_socket_takes_its_token_from_the_header_or_a_subprotocol(guarded):
    offer = "bearer." + urlsafe_b64encode(TOKENS["admin"].encode()).decode().rstrip("=")
    with Socket(guarded.url, subprotocols=[offer, "argyll"], origin=FRIEND) as client:
        assert (client.raw.subprotocol, client.subscribe()) == ("argyll", [])
    with Socket(guarded.url, header=[f"Authorization: bearer {TOKENS['reader']}"]) as client:
        assert client.subscribe() == []


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({}, 401),
        ({"subprotocols": ["argyll", "bearer.d3Jvbmc"]}, 401),
        ({"subprotocols": ["argyll", "bearer.x"]}, 401),
        ({"header": [f"Authorization: Bearer {TOKENS['admin']}"], "origin": "https://other.example"}, 403),
        ({"header": [f"Authorization: Bearer {TOKENS['admin']}"], "host": "other.example"}, 403),
    ],
)
def test_a_socket_obeys_the_same_rules(guarded, options, status):
    with pytest.raises(websocket.WebSocketBadStatusException) as caught:
        Socket(guarded.url, **options)
    assert caught.value.status_code == status


def test_a_signed_callback_survives_new_tokens_and_its_signature_is_kept_nowhere(service):
    with Stack(
        "web", "worker", ARGYLL_AUTH=None, ARGYLL_API_TOKENS="admin:old-token", LOG_LEVEL="debug"
    ) as stack:
        stack.api.register(service.step("pay", gives=["echo"], mode="async"))
        flow_id = stack.api.start("pay")
        [call] = until(service.calls)
        url = call.headers["Argyll-Webhook-URL"]
        unsigned, query = url.split("?")
        signature = query.partition("=")[2]
        stack.terminate("web")
        stack.start("web", ARGYLL_API_TOKENS="reader:new-token")
        assert refusal(stack.api.get("/engine"), 401)

        for wrong in (unsigned, url[:-1], url + "é"):
            assert refusal(Api(wrong).post("", {}), 403)
        assert read_raw(send_raw(stack.url, f"POST {url} and more HTTP/1.1\r\n\r\n".encode()))[0] == 400
        assert call.call_back({"echo": url}).ok

        reader = Api(stack.url, "new-token")
        state = reader.deactivated(flow_id)
        assert state["result"]["echo"].startswith(unsigned)
        kept = f"{state} {reader.events(flow_id)} {stack.logs()}"
        assert not [secret for secret in (signature, "old-token", "new-token") if secret in kept]


@pytest.mark.parametrize(
    ("given", "named"), [({}, "ARGYLL_API_TOKENS"), ({"ARGYLL_AUTH": "off", "PORT": "x"}, "PORT")]
)
def test_the_web_process_refuses_to_start_in_one_line(given, named):
    command = [sys.executable, "-m", "gunicorn", "--config", "python:web.gunicorn_config", "web:create_app()"]
    environ = clean_environ(**NOWHERE | {"API_HOST": "127.0.0.1"} | given)
    ended = subprocess.run(
        command, env=environ, cwd=Path(web.__file__).parents[1], capture_output=True, text=True, timeout=30
    )
    [line] = ended.stderr.splitlines()
    assert ended.returncode == 1 and line.startswith(f"argyll: {named} ")


def test_a_key_that_is_written_into_a_definition_is_shown_only_to_an_admin(guarded, admin):
    headers = {"Authorization": "Bearer hush", "X-Key": "${ARGYLL_SECRET_HOOK}", "X-Author": "Oban"}
    http = {"invoke": {"endpoint": "http://shop:hush@127.0.0.1:1/pay?api_key=hush&n=1"}, "headers": headers}
    bank = {"id": "bank", "base_url": "http://shop:hush@127.0.0.1:1", "headers": {"X-Api-Key": "hush"}}
    admin.register({"id": "keyed", "type": "service", "http": http}, connections=[bank])
    flow_id, reader = admin.start("keyed"), Api(guarded.url, TOKENS["reader"])
    paths = ("steps", "connections", "catalog", "catalog/events", f"flows/{flow_id}")
    seen = [reader.get(f"/engine/{path}") for path in paths] + [
        reader.post("/engine/plan", {"goals": ["keyed"]})
    ]
    assert [(each.status_code, "hush" in each.text) for each in seen] == [(200, False)] * 6

    shown = reader.read("/engine/steps/keyed")
    assert shown["http"]["headers"] == headers | {"Authorization": "[secret]"}
    assert "in place of a key" in refusal(admin.put("/engine/steps/keyed", shown), 400)
    assert admin.register(admin.read("/engine/steps/keyed"))["unchanged"] == ["step/keyed"]


SECRET = "${ARGYLL_SECRET_HOOK}"
NOTHING = {"language": "argyll", "script": "null"}
BANK = {"id": "bank", "base_url": "http://127.0.0.1:1"}
FOR_ANY_RUNNER = {
    "steps": {"id": "it", "type": "runner"},
    "spaces": {"id": "it", "qbe": [["t"]]},
    "feeds": {"id": "it", "value": 0, "attributes": ["result"], "fold": NOTHING},
    "schedules": {"id": "it", "cron": "0 0 1 1 *", "flow": {"goals": ["goal"]}},
    "triggers": {"id": "it", "events": {"types": ["flow_failed"]}, "script": NOTHING},
}
FOR_ADMINS = [
    ("steps", {"type": "service", "http": {"invoke": {"endpoint": "http://127.0.0.1:1/pay"}}}),
    ("steps", {"type": "service", "http": {"connection": "bank", "invoke": {"endpoint": "/pay"}}}),
    ("steps", {"type": "task", "task": {"broker": SECRET, "invoke": {"name": "pay"}}}),
    ("steps", {"type": "wait", "wait": {"signal": "ok", "assignee": "finance"}}),
    ("triggers", {"webhook": {"scheme": "token", "secret": SECRET}, "script": NOTHING}),
    ("triggers", {"outbox": {"database": SECRET}}),
    ("connections", BANK),
]


@pytest.fixture
def runner(guarded, admin):
    admin.register(script_step("goal"), connections=[BANK])
    return Api(guarded.url, TOKENS["runner"])


@pytest.mark.parametrize(("kind", "definition"), FOR_ANY_RUNNER.items())
def test_a_runner_changes_what_reaches_nobody(runner, kind, definition):
    answers = [
        runner.post(f"/engine/{kind}", definition),
        runner.put(f"/engine/{kind}/it", definition),
        runner.request("DELETE", f"/engine/{kind}/it"),
        runner.post("/engine/apply", {kind: [definition]}),
    ]
    assert [each.status_code for each in answers] == [201, 200, 200, 200]


@pytest.mark.parametrize(("kind", "fields"), FOR_ADMINS)
def test_a_runner_neither_stores_nor_replaces_what_is_for_admins(admin, runner, kind, fields):
    guarded, plain = fields | {"id": "it"}, FOR_ANY_RUNNER.get(kind, BANK | {"id": "it"})
    beside = {"spaces": [FOR_ANY_RUNNER["spaces"]]}

    def refuses(definition, *others):
        before = admin.read("/engine/catalog/events")
        for method, path, body in [
            ("PUT", f"{kind}/it", definition),
            ("POST", "apply", {kind: [definition]} | beside),
            ("POST", "apply?dry_run=true", {kind: [definition]}),
            *others,
        ]:
            assert "needs the role admin" in refusal(
                runner.request(method, f"/engine/{path}", json=body), 403
            )
        assert admin.read("/engine/catalog/events") == before

    refuses(guarded, ("POST", kind, guarded))
    assert admin.post("/engine/apply", {kind: [plain]}).ok
    refuses(guarded)
    assert admin.post("/engine/apply", {kind: [guarded]}).ok
    refuses(plain, ("DELETE", f"{kind}/it", None))
