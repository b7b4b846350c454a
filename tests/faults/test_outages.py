"""Postgres, Redis or beat is away for a while."""

import json
import time

import pytest
import redis

from tests.faults.sagas import LONG, PATIENCE, held_until, register_order, sums
from tests.support import Reply, problem, until
from tests.support.balancer import Balancer

PROMPT = 4  # seconds; one publish to a frozen Redis takes five


def test_without_postgres_the_api_answers_503_and_then_recovers_by_itself(stack, api, service):
    register_order(api, service)
    start = {"id": api.unique("order"), "goals": ["ship"], "inputs": {"n": 7}}
    before = [stack.pids(name)[0] for name in ("web", "worker", "beat")]
    stack.crash_postgres()
    for response in (
        api.post("/engine/flows", start),
        api.post("/callbacks/a/b/c/invoke"),
        api.get("/health"),
    ):
        assert response.status_code == 503
        assert response.headers["Retry-After"]
    stack.start("postgres")
    patient = Balancer(stack.url)
    assert patient.post("/engine/flows", start).status_code == 201
    assert (patient.deactivated(start["id"], PATIENCE)["status"], sums(api)) == ("completed", (1, 7))
    assert [stack.pids(name)[0] for name in ("web", "worker", "beat")] == before


@pytest.mark.parametrize(("fault", "repair"), [("kill", "start"), ("freeze", "thaw")])
def test_without_redis_starts_and_callbacks_are_prompt_and_all_resumes(stack, api, service, fault, repair):
    api.register(
        service.step("pay", Reply(202), gives=["paid"], mode="async", timeout=LONG),
        service.step("ship", needs=["paid"]),
        service.step("greet"),
    )
    flow_ids = [api.start("ship")]
    [call] = until(service.calls, PATIENCE)
    getattr(stack, fault)("redis")
    for _ in range(5):
        began = time.monotonic()
        flow_ids.append(api.start("greet"))
        assert call.call_back({"paid": 5}).status_code == 200
        assert time.monotonic() - began < PROMPT
    assert api.read("/health")["details"]["redis"] is not True
    getattr(stack, repair)("redis")
    assert {api.deactivated(flow_id, PATIENCE)["status"] for flow_id in flow_ids} == {"completed"}
    assert (len(service.calls("/ship")), len(service.calls("/greet"))) == (1, 5)


def test_flows_that_wait_in_the_broker_or_for_a_retry_finish_after_redis_is_emptied(stack, api, service):
    api.register(
        service.step("pay", problem(503), {}, work_config={"init_backoff": 3000}), service.step("greet")
    )
    flow_ids = [api.start("pay")]
    until(lambda: api.events(flow_ids[0], "work_retry_scheduled"), PATIENCE)
    stack.kill("worker")
    flow_ids += [api.start("greet") for _ in range(5)]
    until(lambda: _queued(stack) >= 5, PATIENCE)
    stack.flush_redis()
    stack.start("worker")
    assert {api.deactivated(flow_id, PATIENCE)["status"] for flow_id in flow_ids} == {"completed"}
    assert (len(service.calls("/pay")), len(service.calls("/greet"))) == (2, 5)


def test_a_running_worker_goes_on_taking_work_and_ticks_after_redis_is_emptied(stack, api, service):
    api.register(service.step("greet"))
    stack.flush_redis()
    assert api.deactivated(api.start("greet"), PATIENCE)["status"] == "completed"
    for _ in range(3):
        heard = _last_beat(api)
        until(lambda heard=heard: _last_beat(api) != heard, PATIENCE)


def test_without_beat_deadlines_retries_and_health_polls_go_on(stack, api, service):
    stack.kill("beat")
    health = {"health": service.route("/up", problem(503), {})}
    retry = {"max_retries": 1, "init_backoff": 2100}  # too far off for any timer but the sweep
    api.register(service.step("pay", Reply(202), mode="async", timeout=2100, work_config=retry, http=health))
    assert "no callback" in api.deactivated(api.start("pay"), PATIENCE)["error"]
    assert len(service.calls("/pay")) == 2
    assert len(service.calls("/up")) > 2


def test_a_worker_frozen_past_its_deadline_adds_nothing_when_it_thaws(stack, api, service):
    register_order(api, service, timeout=2000, retries=-1)
    service.route("/charge", held_until(gate := service.gate(), {"charged": 100}), {"charged": 7})
    flow_id = api.start("ship", n=7)
    until(lambda: service.calls("/charge"), PATIENCE)
    stack.freeze("worker")
    gate.set()
    stack.start("worker", "stand-in")
    try:
        api.deactivated(flow_id, PATIENCE)
    finally:
        stack.kill("stand-in")
        del stack.processes["stand-in"]
    events = api.events(flow_id)
    stack.thaw("worker")
    assert stack.terminate("worker") == 0  # so it has settled what it held
    assert (api.events(flow_id), sums(api)) == (events, (1, 7))


def _last_beat(api):
    return api.read("/health")["details"].get("last_beat")


def _queued(stack):
    with redis.Redis.from_url(stack.redis_url) as client:
        return sum(
            len(json.loads(each)["headers"]["argyll_hints"]) for each in client.lrange("argyll", 0, -1)
        )
