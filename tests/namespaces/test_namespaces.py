"""Two teams on one running engine, with the same ids for everything."""

import json
import re
import secrets

import pytest
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from argyll.cli import main
from argyll.sdk import Client, EngineError
from argyll.testing import Sandbox
from tests.docs.pages import ROOT, blocks
from tests.support import Api, Stack, problem, until
from tests.support.definitions import NO_RETRY, code, script, total
from tests.testing.test_routes import SECRET, answers_of
from tests.web.clients import Socket

SECRETS = {SECRET: SECRET, "ARGYLL_SECRET_A": "of-a", "ARGYLL_SECRET_B": "of-b", "ARGYLL_SECRET_OLD": "old"}


@pytest.fixture(scope="module")
def stack():
    with Stack(**SECRETS) as running:
        yield running


@pytest.fixture
def team(stack):
    def create(*listed):
        id = f"team-{secrets.token_hex(3)}"
        assert stack.api.post("/engine/namespaces", {"id": id, "secrets": listed}).status_code == 201
        api = Api(f"{stack.url}/ns/{id}")
        api.id = id
        return api

    return create


def with_key(service, id, variable, *answers, **fields):
    return service.step(id, *answers, http={"headers": {"X-Key": f"${{{variable}}}"}}, **fields)


def test_each_route_answers_in_a_namespace_as_if_there_were_no_other():
    with Stack("web", **{SECRET: SECRET}) as stack:
        for id in "ab":
            stack.api.post("/engine/namespaces", {"id": id, "secrets": [SECRET]})
        with Client(f"{stack.url}/ns/a", token="") as a, Client(f"{stack.url}/ns/b", token="") as b:
            first = json.loads(json.dumps(answers_of(a)).replace("/ns/a", "/ns/b"))
            second = json.loads(json.dumps(answers_of(b)))
        assert stack.api.read("/engine/flows")["flows"] == stack.api.read("/engine/steps")["steps"] == []

    assert first["read_flow"][-1][0] == 200
    for name in first:
        assert second[name] == first[name], name


def test_memos_feeds_keys_and_signals_of_the_same_names_never_meet(team, service):
    teams = team(), team()
    approval = {"id": "approve", "type": "wait", "wait": {"signal": "ok", "key": "k"}}
    approval["attributes"] = {"amount": {"role": "required"}, "by": {"role": "output"}}
    charge = service.step("charge", {"amount": 1}, {"amount": 2}, gives=["amount"], handling="memoized")
    for api in teams:
        api.register(charge, approval, feeds=[total("total", "amount")])
        api.start("approve", {"id": "order", "exclusive": ["stock"]})
        until(lambda api=api: api.read("/engine/waits")["count"] == 1)

    for n, api in reversed(list(enumerate(teams))):
        api.post("/engine/signals", {"id": "s", "name": "ok", "key": "k", "values": {"by": n}})
        assert (api.deactivated("order")["result"], api.feed("total")) == ({"by": n}, n + 1)
    assert len({call.headers["Idempotency-Key"] for call in service.calls()}) == 2


def test_a_pause_and_a_slot_hold_only_their_own_namespace(team, service):
    paused, full, free = team(), team(), team()
    step = service.step("ship", mode="async", work_config={"max_concurrency": 1})
    for api in (paused, full, free):
        api.register(step)
    paused.post("/engine/steps/ship/pause")
    for api in (paused, full, full, free):
        api.start("ship")

    def callers():
        return sorted(
            re.findall("/ns/(.*?)/", call.headers["Argyll-Webhook-URL"])[0] for call in service.calls()
        )

    until(lambda: callers() == sorted([full.id, free.id]))
    paused.post("/engine/steps/ship/resume")
    until(lambda: callers() == sorted([paused.id, full.id, free.id]))


def test_a_callback_and_a_lease_count_only_where_they_were_given(team, service, stack):
    mine, other = team(), team()
    for api in (mine, other):
        api.register(service.step("pay", mode="async"), {"id": "price", "type": "runner"})
        api.start("pay", {"id": "paid"})
    mine.start("price", {"id": "priced"})
    [call] = until(
        lambda: [each for each in service.calls() if mine.id in each.headers["Argyll-Webhook-URL"]]
    )
    path = call.headers["Argyll-Webhook-URL"].partition(mine.id)[2]
    assert not other.post(path, {}).ok and not stack.api.post(path, {}).ok
    assert call.call_back({}).ok and mine.outcome("paid")["status"] == "completed"
    assert other.state("paid")["status"] == "active"

    ask = {"runner": "r", "steps": ["price"], "room": 1}
    assert other.post("/engine/work", ask).json()["work"] == []
    [work] = mine.post("/engine/work", ask | {"wait": 5000}).json()["work"]
    other.start("price", {"id": "priced"})
    report = {"runner": "r", "reports": [{"lease": work["lease"], "outputs": {}}]}
    assert len(other.post("/engine/work", report).json()["refused"]) == 1
    assert mine.post("/engine/work", report).json()["refused"] == []
    assert [api.state("priced")["status"] for api in (mine, other)] == ["completed", "active"]


def test_a_socket_hears_only_its_own_namespace(team):
    mine, other = team(), team()
    for n, api in enumerate((mine, other)):
        api.register(script("note", f"{{n: {n}}}", gives=["n"]))
    with Socket(mine.url) as socket:
        socket.subscribe(event_types=["flow_completed"])
        for api, id in ((other, "theirs"), (other, "same"), (mine, "same")):
            api.run("note", {"id": id})
        event = socket.next()
    assert (event["data"]["flow_id"], event["data"]["result"]) == ("same", {"n": 0})


def test_a_worker_finds_a_namespaces_timers_firings_ticks_and_health_urls(team, service, stack):
    api = team()
    health = service.route("/ok", problem(503))
    nap = {"id": "nap", "type": "wait", "wait": {"for": 2500}}
    after = {"id": "after", "events": {"types": ["flow_completed"], "goals": ["nap"]}}
    after["script"] = code('{start: {id: "fired", goals: ["note"]}}')
    yearly = {"id": "yearly", "cron": "0 0 1 1 *", "flow": {"goals": ["note"], "tags": ["ticked"]}}
    api.register(
        nap,
        script("note"),
        service.step("ill", http={"health": health}),
        triggers=[after],
        schedules=[yearly],
    )
    with stack.connect() as connection:
        connection.execute("UPDATE all_schedule_tick SET last_tick = 0, next_tick = 0")
    api.run("nap")

    until(lambda: api.get("/engine/flows/fired").ok)
    until(lambda: api.post("/engine/flows/query", {"tags": ["ticked"]}).json()["count"] == 1)
    until(lambda: api.read("/engine/health/ill")["status"] == "unhealthy")
    assert stack.api.read("/engine/flows")["count"] == 0


def test_retention_reaches_every_namespace():
    with Stack("web", "worker", FLOW_RETENTION=1000) as stack:
        apis = [Api(f"{stack.url}/ns/n{n}") for n in range(12)]
        for n, api in enumerate(apis):
            stack.api.post("/engine/namespaces", {"id": f"n{n}"})
            api.register(script("note"))
            api.start("note", {"id": "old"})
        until(lambda: not any(api.get("/engine/flows/old").ok for api in apis), 15)


def test_a_definition_names_only_the_secrets_that_its_namespace_lists(team, service, stack):
    mine, other = team("ARGYLL_SECRET_A*"), team()
    step = with_key(service, "pay", "ARGYLL_SECRET_A")
    connection = {"id": "c", "base_url": service.url, "headers": step["http"]["headers"]}
    hook = {"id": "h", "webhook": {"scheme": "token", "secret": "${ARGYLL_SECRET_A}"}, "script": code("null")}
    for api in (other, stack.api):
        for kind, definition in {"steps": step, "connections": connection, "triggers": hook}.items():
            refused = api.post(f"/engine/{kind}", definition)
            assert (refused.status_code, "ARGYLL_SECRET_A" in refused.text) == (400, True)

    mine.register(step, triggers=[hook])
    assert mine.run("pay")["status"] == "completed" and service.calls()[0].headers["X-Key"] == "of-a"
    assert [api.post("/hooks/h?token=of-a", {}).status_code for api in (mine, other)] == [200, 404]
    assert stack.api.put(f"/engine/namespaces/{mine.id}", {"id": mine.id}).status_code == 409


def test_a_secret_works_as_soon_as_it_is_listed_and_no_longer_once_it_is_not(team, service, stack):
    api = team()
    api.register(service.step("warm"))
    api.run("warm")

    def list_only(*listed):
        assert stack.api.put(f"/engine/namespaces/{api.id}", {"id": api.id, "secrets": listed}).ok

    list_only("ARGYLL_SECRET_B")
    first = service.step("first", gives=["x"], mode="async")
    api.register(first, with_key(service, "pay", "ARGYLL_SECRET_B", needs=["x"], work_config=NO_RETRY))
    assert api.run("pay", x=1)["status"] == "completed"

    under_way = api.start("pay")
    [call] = until(lambda: service.calls("/first"))
    api.delete("/engine/steps/pay")
    list_only()
    api.register({"id": "nap", "type": "wait", "wait": {"for": 2000}})
    api.run("nap")  # a worker hears of it within a second or so
    call.call_back({"x": 2})
    assert "not among this namespace's secrets" in api.outcome(under_way)["error"]
    assert len(service.calls("/pay")) == 1


def test_a_secret_that_default_names_can_not_be_listed(api, service):
    api.register(with_key(service, "pay", "ARGYLL_SECRET_OLD"))
    refused = api.post("/engine/namespaces", {"id": "greedy", "secrets": ["ARGYLL_SECRET_O*"]})
    assert (refused.status_code, "step 'pay'" in refused.text) == (409, True)
    assert api.get("/ns/greedy/engine/steps").status_code == 404


def test_a_deleted_namespace_leaves_nothing_to_the_next_of_its_id(team, service, stack):
    api = team()
    path = f"/engine/namespaces/{api.id}"
    api.register(service.step("pay"))
    api.run("pay", {"id": "f"})
    api.post("/engine/signals", {"id": "s", "name": "ok", "key": 1})
    api.empty_catalog()
    assert stack.api.delete(path).status_code == 409
    api.delete("/engine/flows/f")
    assert stack.api.delete(path).ok and api.get("/engine/steps").status_code == 404

    stack.api.post("/engine/namespaces", {"id": api.id})
    assert (
        api.get("/engine/signals/s").status_code == 404 and api.read("/engine/catalog/events")["count"] == 0
    )
    api.register(service.step("pay"))
    assert api.run("pay", {"id": "f"})["status"] == "completed"
    assert "Traceback" not in stack.logs("web", "worker")


def test_the_unprefixed_metrics_have_every_namespace(team, stack):
    busy, idle = team(), team()
    busy.register(script("note"))
    busy.run("note")

    def started(api):
        families = text_string_to_metric_families(api.get("/metrics").text)
        [samples] = [each.samples for each in families if each.name == "argyll_flows_started"]
        return {each.labels.get("namespace"): each.value for each in samples}

    assert started(stack.api).items() >= {busy.id: 1, idle.id: 0, "default": 0}.items()
    assert started(busy) == {None: 1}


def test_the_console_and_openapi_are_served_below_the_prefix(team):
    api = team()
    assert api.get("").url == f"{api.url}/" and api.get("/console/js/main.js").ok
    assert api.read("/openapi.json")["servers"] == [{"url": f"/ns/{api.id}"}]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("DELETE", "/engine/namespaces/default", None, 409),
        ("PUT", "/engine/namespaces/default", {"id": "default", "secrets": ["ARGYLL_SECRET_A"]}, 409),
        ("POST", "/engine/namespaces", {"id": "a/b"}, 400),
        ("POST", "/engine/namespaces", {"id": "a", "secrets": ["DATABASE_URL"]}, 400),
        ("POST", "/engine/namespaces", {"id": "a", "secrets": ["*"]}, 400),
        ("GET", "/ns/%00/engine/steps", None, 404),
        ("GET", "/ns/default/ns/default/engine/steps", None, 404),
        ("GET", "/ns/default/engine/step", None, 200),
    ],
)
def test_odd_requests(stack, method, path, body, status):
    assert stack.api.request(method, path, body).status_code == status


def test_the_command_makes_changes_lists_and_deletes_them(stack):
    def argyll(*words):
        result = CliRunner().invoke(
            main, ["namespaces", *words], env={"ARGYLL_URL": stack.url, "no_proxy": "*"}
        )
        assert result.exit_code == 0, result.output
        return result.output

    argyll("create", "cli", "--secret", "ARGYLL_SECRET_X")
    argyll(
        "update", "cli", "--name", "Mine", "--add-secret=ARGYLL_SECRET_Y", "--remove-secret=ARGYLL_SECRET_X"
    )
    assert {"id": "cli", "name": "Mine", "secrets": ["ARGYLL_SECRET_Y"]} in json.loads(argyll("--json"))
    argyll("delete", "cli")
    assert "cli" not in argyll().split()


def test_the_manuals_example_runs(stack, monkeypatch):
    monkeypatch.setenv("ARGYLL_URL", stack.url)
    monkeypatch.setenv("no_proxy", "*")
    exec(blocks(ROOT / "docs/teams.md", "python")[0], {})
    assert stack.api.read("/engine/namespaces/billing")["name"] == "Billing"


def test_making_and_deleting_one_are_in_the_audit_log_of_default(team, stack):
    api = team()
    for name in ("Renamed", "Renamed"):
        stack.api.put(f"/engine/namespaces/{api.id}", {"id": api.id, "name": name})
    stack.api.delete(f"/engine/namespaces/{api.id}")
    entries = stack.api.read("/engine/audit", target=f"namespace/{api.id}")["entries"]
    assert [each["action"] for each in entries] == ["delete", "update", "create"]


def test_a_sandbox_says_that_it_runs_only_default():
    sandbox = Sandbox()
    sandbox.namespaces.register({"id": "other"})
    assert sandbox.request("GET", "/ns/default/engine/steps")["count"] == 0
    with pytest.raises(EngineError, match="only the namespace default"):
        sandbox.request("GET", "/ns/other/engine/steps")
