"""Connections as definitions, and the limits that they put on calls."""

import pytest

from tests.flows.observing import bodies, items, nth_call, once_waiting, paths
from tests.operations.scraping import scrape
from tests.support import Reply, Service, Stack, problem, until
from tests.support.connections import connect, through
from tests.support.definitions import NO_RETRY, QUICK, code, each

STAY = {"id": "stay", "type": "wait", "wait": {"for": 600_000}}


@pytest.fixture
def id(api):
    """The one that `connect` gives."""
    return api.unique("shop")


def status(api):
    return api.read(f"/engine/connections/{api.unique('shop')}")


def test_a_connection_is_written_and_read_like_any_definition(api, service, id):
    connection = {"id": id, "base_url": service.url, "rate": {"limit": 5, "per": 1000}}
    assert api.post("/engine/connections", connection).status_code == 201
    assert status(api) == connection | {"paused": False, "under_way": 0, "waiting": 0}
    assert api.put(f"/engine/connections/{id}", status(api) | {"max_concurrency": 2}).ok
    api.register(through(id, service.step("order")))

    refused = api.delete(f"/engine/connections/{id}")
    assert (refused.status_code, "step 'order'" in refused.text) == (409, True)
    assert api.delete("/engine/steps/order").ok and api.delete(f"/engine/connections/{id}").ok
    assert api.post(f"/engine/connections/{id}/pause").status_code == 404
    unknown = api.post("/engine/steps", through(id, service.step("order")))
    assert (unknown.status_code, "http.connection" in unknown.text) == (400, True)

    events = []
    while page := api.read("/engine/catalog/events", **{"from": len(events)})["events"]:
        events += page
    verbs = [each["type"] for each in events if each["type"].startswith("connection") and id in str(each)]
    assert verbs == ["connection_registered", "connection_updated", "connection_unregistered"]


def test_the_path_is_added_to_the_base_and_the_steps_headers_win(api, service):
    service.route("/v1", {})
    step = service.step("find", needs=["name"], http={"headers": {"x-mode": "step"}})
    step["http"]["invoke"]["endpoint"] += "/{name}"
    connect(api, service, step, base_url=f"{service.url}/v1/", headers={"X-Mode": "ours", "X-Shop": "eu"})

    api.run("find", name="../@other/?")

    [call] = service.calls()
    assert call.path == "/v1/find/..%2F%40other%2F%3F"
    assert (call.headers.get_all("X-Mode"), call.headers["X-Shop"]) == (["step"], "eu")


def test_a_script_cannot_set_a_header_of_the_connection(api, service):
    step = service.step("order")
    step["http"]["invoke"]["request"] = code('{headers: {"x-shop": "us"}}')
    connect(api, service, step, headers={"X-Shop": "eu"})
    assert "x-shop cannot be set" in api.run("order")["error"]
    assert service.calls() == []


def test_a_follow_goes_to_where_the_service_has_moved(api, service):
    step = service.step("export", {})
    step["http"]["invoke"]["response"] = code(
        'if body.done then return {outputs = {}} end return {follow = "/job?n=1", after = 50}', "lua"
    )
    service.route("/job", {})
    connection = connect(api, service, step)
    flow_id = api.start("export")
    nth_call(service, "/job")

    with Service() as moved:
        moved.route("/job", {"done": True})
        api.register(connections=[connection | {"base_url": moved.url}])
        assert api.deactivated(flow_id)["status"] == "completed"
        assert (paths(moved), len(service.calls("/export"))) == (["/job?n=1"], 1)


def test_work_outlasts_its_paused_connection_and_uses_the_last_version(api, service, id):
    connection = connect(api, service, service.step("order", mode="async", undo={}))
    api.register(STAY, connections=[connection | {"headers": {"X-Version": "last"}}])
    flow_id = api.start(["order", "stay"])
    nth_call(service, "/order").call_back()
    api.post(f"/engine/connections/{id}/pause")

    assert api.delete("/engine/steps/order").ok and api.delete(f"/engine/connections/{id}").ok
    api.post(f"/engine/flows/{flow_id}/cancel")

    assert nth_call(service, "/undo/order").headers["X-Version"] == "last"


def test_a_pause_holds_all_its_steps_and_is_no_steps_own(api, service, id):
    connection = connect(api, service, service.step("a"), service.step("b"))
    api.post(f"/engine/connections/{id}/pause")
    api.register(connections=[connection | {"max_concurrency": 3}])

    def held():
        """A pause takes up to a second to reach the worker."""
        flow_id = api.start("a")
        until(lambda: api.events(flow_id, "dispatch_deferred", "flow_completed"))
        return api.events(flow_id, "dispatch_deferred") and flow_id

    flows = [until(held), api.start("b")]
    assert once_waiting(api, flows[1], "b", "paused")["text"] == f"connection {id} to be resumed"
    assert (status(api)["waiting"], scrape(api)[f"argyll_connection_paused {id}"]) == (2, 1)
    assert ("paused" in api.read("/engine/cluster"), service.calls("/b")) == (False, [])

    api.post(f"/engine/connections/{id}/resume")
    assert [api.deactivated(flow_id)["status"] for flow_id in flows] == ["completed"] * 2


def test_work_in_line_says_that_it_is_paused_and_keeps_its_place(api, service, id):
    connect(api, service, service.step("order", mode="async", needs=["who"]), max_concurrency=1)
    api.start("order", who="first")
    first, flows = nth_call(service, ""), []
    for who, priority in [("old", None), ("new", None), ("high", "high")]:
        flows.append(api.start("order", {"priority": priority}, who=who))
        once_waiting(api, flows[-1], "order", "slot")

    api.post(f"/engine/connections/{id}/pause")
    for flow_id in flows:
        once_waiting(api, flow_id, "order", "paused")
    api.post(f"/engine/connections/{id}/resume")
    for flow_id in flows:
        once_waiting(api, flow_id, "order", "slot")

    first.call_back()
    for n in (2, 3, 4):
        nth_call(service, "", n).call_back()
    assert [body["who"] for body in bodies(service, "")] == ["first", "high", "old", "new"]


def test_one_cap_spans_the_steps_and_goes_to_compensations_then_by_priority_and_age(api, service, id):
    steps = [service.step(name, mode="async", needs=["who"], undo={}) for name in "ab"]
    steps[1]["work_config"] = {"max_concurrency": 5}
    connect(api, service, *steps, max_concurrency=1)
    api.register(STAY)
    cancelled = api.start(["a", "stay"], who="cancelled")
    nth_call(service, "").call_back()
    api.start("a", who="first")
    nth_call(service, "", 2)
    for goal, who, priority in [
        ("a", "low", "low"),
        ("b", "old", None),
        ("a", "new", None),
        ("b", "high", "high"),
    ]:
        once_waiting(api, api.start(goal, {"priority": priority}, who=who), goal, "slot")
    api.post(f"/engine/flows/{cancelled}/cancel")
    once_waiting(api, cancelled, "a", "slot")
    figures = scrape(api)
    assert [figures[f"argyll_connection_{name} {id}"] for name in ("under_way", "waiting")] == [1, 5]

    for n in (2, 4, 5, 6, 7):
        nth_call(service, "", n).call_back()

    assert [body["who"] for body in bodies(service, "")[2:]] == ["cancelled", "high", "old", "new", "low"]
    until(lambda: status(api)["under_way"] == 0)


def test_work_that_waits_for_the_rate_goes_on_when_that_is_raised(api, service, id):
    step = service.step("order", timeout=1000, work_config=NO_RETRY)
    connection = connect(api, service, step, rate={"limit": 2, "per": 3_600_000})
    assert [api.run("order")["status"] for _ in range(2)] == ["completed"] * 2
    third = api.start("order")
    assert id in once_waiting(api, third, "order", "rate")["text"]

    api.register(connections=[connection | {"rate": {"limit": 3, "per": 3_600_000}}])

    assert api.deactivated(third)["status"] == "completed"
    once_waiting(api, fourth := api.start("order"), "order", "rate")
    api.post(f"/engine/flows/{fourth}/cancel")
    assert (api.deactivated(fourth)["status"], len(service.calls())) == ("failed", 3)


@pytest.mark.parametrize("response", [None, '{fail: "no"}', "{outputs: body.missing.too}"])
def test_a_429_is_retried_whatever_the_script_says(api, service, id, response):
    step = service.step("order", problem(429), work_config=QUICK | {"max_retries": 2})
    step["http"]["invoke"]["response"] = response and code(response)
    connect(api, service, step)

    [item] = items(api.run("order"), "order")

    assert (item["status"], item.get("in_doubt"), len(service.calls())) == ("failed", None, 3)
    until(lambda: scrape(api).get(f"argyll_connection_calls_total {id} throttled") == 3)


def test_a_retry_after_holds_back_the_other_steps(api, service):
    refused = service.step("a", Reply(429, None, {"Retry-After": "600"}), work_config=NO_RETRY)
    connect(api, service, refused, service.step("b"))
    api.run("a")

    once_waiting(api, flow_id := api.start("b"), "b", "rate")

    until(lambda: "held_until" in status(api))
    api.post(f"/engine/flows/{flow_id}/cancel")
    assert paths(service) == ["/a"]


def test_health_is_polled_on_the_connection_and_follows_a_move(api, service):
    service.route("/down", problem(500))
    service.route("/health")
    step = service.step("order", http={"health": "/health"})
    connection = connect(api, service, step, base_url=f"{service.url}/down", headers={"X-Shop": "eu"})
    until(lambda: api.read("/engine/health/order")["status"] == "unhealthy")
    once_waiting(api, flow_id := api.start("order"), "order", "health")

    api.register(connections=[connection | {"base_url": service.url}])

    assert api.deactivated(flow_id)["status"] == "completed"
    assert service.calls("/health")[0].headers["X-Shop"] == "eu"


def test_three_workers_share_one_rate_to_the_call(service):
    with Stack() as stack:
        for name in ("second", "third"):
            stack.start("worker", name)
        api = stack.api
        until(lambda: len(api.read("/engine/cluster")["nodes"]) == 3, 60)
        step = service.step("order", attributes={"all": each("one")}, work_config={"parallelism": 20})
        connection = connect(api, service, step, rate={"limit": 40, "per": 3_600_000})
        flows = [api.start("order", all=list(range(10))) for _ in range(10)]

        until(lambda: (status(api)["waiting"], status(api)["under_way"]) == (60, 0), 30)
        assert len(service.calls()) == 40

        stack.kill("second")
        api.register(connections=[connection | {"rate": {"limit": 50, "per": 200}}])
        assert {api.deactivated(flow_id, 40)["status"] for flow_id in flows} == {"completed"}
        assert len({call.token for call in service.calls()}) == len(service.calls()) == 100


def test_the_key_goes_under_the_providers_own_header_too_and_a_408_is_retried(api, service):
    step = service.step(
        "pay", Reply(408), {}, http={"headers": {"paypal-request-id": "1"}}, work_config=QUICK
    )
    connect(api, service, step, idempotency_header="PayPal-Request-Id")
    flow = api.run("pay")

    [token] = flow["executions"]["pay"]["work_items"]
    sent = [(call.headers["PayPal-Request-Id"], call.headers["Idempotency-Key"]) for call in service.calls()]
    assert (flow["status"], sent) == ("completed", [(token, token)] * 2)


@pytest.mark.parametrize("name", ["", "a b", "Host", "Argyll-Attempt", "Authorization", "x-shop"])
def test_the_keys_header_must_be_free(api, service, id, name):
    connection = {"id": id, "base_url": service.url, "headers": {"X-Shop": "eu"}, "idempotency_header": name}
    refused = api.post("/engine/connections", connection)
    assert (refused.status_code, "idempotency_header" in refused.text) == (400, True)
