"""One bad Flow, service or script leaves other Flows, deadlines and health polls moving."""

import pytest

from argyll.model.events import flow_key
from tests.faults.sagas import LONG, PATIENCE, WORKER_THREADS, held_until
from tests.operations.scraping import scrape
from tests.support import Reply, problem, until

RUNAWAYS = {
    "lua": "while true do end",
    "ale": "((lambda-rec spin (n) (spin (inc n))) 0)",
}


def assert_others_move(api, service):
    api.register(
        service.step("greet", http={"health": service.route("/up")}),
        service.step("silent", Reply(202), mode="async", timeout=300, work_config={"max_retries": 0}),
    )
    greeting, silence = api.start("greet"), api.start("silent")
    assert api.deactivated(greeting, PATIENCE)["status"] == "completed"
    assert "within 300 ms" in api.deactivated(silence, PATIENCE)["error"]
    polls = len(service.calls("/up"))
    until(lambda: len(service.calls("/up")) > polls + 1, PATIENCE)


def test_a_flow_whose_transition_raises_backs_off_shows_and_is_never_dropped(stack, api, service):
    api.register(service.step("damaged"))
    stack.freeze("worker")
    flow_id = api.start("damaged")
    key = [flow_key(flow_id)]
    with stack.connect(autocommit=True) as database:
        database.execute("UPDATE flow_state SET head = '!' || head WHERE key = %s", key)
        stack.thaw("worker")
        until(lambda: scrape(api)["argyll_raising_transitions"] == 1, PATIENCE)
        assert_others_move(api, service)
        swept = "SELECT error, sweep_at - at FROM due WHERE flow = %s AND sweeps > 0"
        error, put_off = until(lambda: database.execute(swept, key).fetchone(), PATIENCE)
        assert "DecodeError" in error
        assert put_off > 5000
        assert stack.logs("worker").count(f"flow_key={key[0].hex()}") < 8
        database.execute("UPDATE flow_state SET head = substr(head, 2) WHERE key = %s", key)
    assert api.deactivated(flow_id, PATIENCE)["status"] == "completed"
    assert scrape(api)["argyll_raising_transitions"] == 0


@pytest.mark.parametrize("steps", [1, 6])
def test_a_service_that_hangs_every_call_cannot_take_all_threads(api, service, steps):
    gate = service.gate()
    api.register(*(service.step(f"hang-{n}", held_until(gate), timeout=LONG) for n in range(steps)))
    flow_ids = [api.start(f"hang-{n % steps}") for n in range(3 * WORKER_THREADS)]
    until(lambda: len(service.calls()) > WORKER_THREADS // 2, PATIENCE)
    assert_others_move(api, service)
    gate.set()
    assert {api.deactivated(flow_id, PATIENCE)["status"] for flow_id in flow_ids} == {"completed"}


@pytest.mark.parametrize("language", RUNAWAYS)
def test_a_runaway_script_fails_only_its_own_flows(api, service, language):
    script = {"language": language, "script": RUNAWAYS[language]}
    api.register(
        service.step("first", {"x": 1}, gives=["x"]),
        {"id": "spin", "type": "script", "script": script, "attributes": {"x": {"role": "required"}}},
    )
    flow_ids = [api.start("spin") for _ in range(3)]
    assert_others_move(api, service)
    for flow_id in flow_ids:
        assert "script" in api.deactivated(flow_id, PATIENCE)["error"]


def test_the_widest_fan_out_does_not_put_other_flows_behind_its_items(api, service):
    each = {"item": {"role": "required", "required": {"for_each": True}}}
    api.register(service.step("wide", attributes=each, work_config={"parallelism": 10_000}))
    flow_id = api.start("wide", item=list(range(10_000)))
    until(service.calls, PATIENCE)
    assert_others_move(api, service)
    assert len(service.calls("/wide")) < 5000
    service.route("/wide", problem(422))
    until(lambda: api.read(f"/engine/flows/{flow_id}/status")["status"] == "failed", PATIENCE)
