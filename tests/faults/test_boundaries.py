"""A connection or a process is lost at each boundary of a commit."""

import pytest

from tests.faults.sagas import (
    LONG,
    PATIENCE,
    RETRYING,
    assert_told_once,
    held_until,
    paths,
    register_order,
    sum_of,
    sums,
)
from tests.support import Reply, until
from tests.support.balancer import Balancer

FORWARD = ["/reserve", "/charge", "/ship"]
A_START = ["flow_started", "step_started"]  # the first alone is also in a write of the metrics
COMMITS = {
    "a claim": ["work_started"],
    "a settle that claims the next attempt": ["work_succeeded", "work_started"],
    "a settle that folds": ["feed_folded"],
}


@pytest.mark.parametrize("lost", ["request", "answer"])
@pytest.mark.parametrize("commit", COMMITS)
def test_a_worker_that_loses_a_commit_calls_and_counts_once(api, service, proxy, commit, lost):
    register_order(api, service)  # with no retries, and no deadline to come to the rescue
    trap = proxy.lose(lost, *COMMITS[commit])
    flow = api.deactivated(api.start("ship", n=7), PATIENCE)
    assert trap.sprung.is_set()
    assert (flow["status"], paths(service), sums(api)) == ("completed", FORWARD, (1, 7))
    assert_told_once(api, flow["id"])


@pytest.mark.parametrize("lost", ["request", "answer"])
def test_a_rollback_that_loses_a_commit_undoes_each_step_once(api, service, proxy, lost):
    register_order(api, service)
    trap = proxy.lose(lost, "comp_succeeded", "comp_started")
    flow = api.deactivated(api.start("ship", n=3), PATIENCE)
    assert trap.sprung.is_set()
    assert (paths(service), sums(api)) == ([*FORWARD, "/undo/charge", "/undo/reserve"], (0, 0))
    assert_told_once(api, flow["id"])


@pytest.mark.parametrize("lost", ["request", "answer"])
def test_a_start_whose_commit_is_lost_gets_503_and_can_be_repeated(api, service, proxy, lost):
    register_order(api, service)
    body = {"id": api.unique("order"), "goals": ["ship"], "inputs": {"n": 7}}
    proxy.lose(lost, *A_START)
    assert api.post("/engine/flows", body).status_code == 503
    assert api.post("/engine/flows", body).status_code == 201
    assert api.deactivated(body["id"], PATIENCE)["status"] == "completed"
    assert (paths(service), sums(api)) == (FORWARD, (1, 7))
    assert_told_once(api, body["id"])


@pytest.mark.parametrize("lost", ["request", "answer"])
def test_a_callback_whose_commit_is_lost_gets_503_and_folds_once_when_repeated(api, service, proxy, lost):
    pay = service.step("pay", Reply(202), gives=["paid"], mode="async", timeout=LONG)
    api.register(pay, feeds=[sum_of(api, "paid")])
    flow_id = api.start("pay")
    [call] = until(service.calls, PATIENCE)
    proxy.lose(lost, "feed_folded")
    assert [call.call_back({"paid": 5}).status_code for _ in range(2)] == [503, 200]
    assert api.deactivated(flow_id, PATIENCE)["status"] == "completed"
    assert api.feed(api.unique("paid")) == 5


def test_a_machine_that_vanishes_in_mid_commit_does_not_keep_its_flow_and_feeds_locked(api, service, proxy):
    register_order(api, service)
    trap = proxy.lose("client", "feed_folded")
    flow_ids = [api.start("ship", n=7)]
    assert trap.sprung.wait(PATIENCE)
    flow_ids.append(api.start("ship", n=1))
    assert {api.deactivated(flow_id, PATIENCE)["status"] for flow_id in flow_ids} == {"completed"}
    assert sums(api) == (2, 8)


def test_calls_go_out_though_every_commit_of_a_flow_takes_over_a_second(api, service, proxy):
    api.register(service.step("pay", timeout=LONG))
    with proxy.slowing(flow_id := api.unique("slow"), 1.2):
        api.start("pay", {"id": flow_id})
        until(service.calls, PATIENCE)
    assert (api.deactivated(flow_id, PATIENCE)["status"], paths(service)) == ("completed", ["/pay"])


def test_a_flow_runs_though_web_died_between_its_commit_and_its_publish(stack, api, service, proxy):
    register_order(api, service)
    trap = proxy.lose("answer", *A_START, then=lambda: stack.kill("web"))
    with pytest.raises(OSError):
        api.start("ship", n=7)
    assert trap.sprung.wait(PATIENCE)
    until(lambda: paths(service) == FORWARD, PATIENCE)


@pytest.mark.parametrize(
    ("lost", "words", "reservations"),
    [
        pytest.param("answer", ["work_started"], 1, id="after a claim"),
        pytest.param("request", ["work_succeeded"], 2, id="after a call and before its settle"),
        pytest.param("answer", ["feed_folded"], 1, id="after a fold"),
    ],
)
def test_an_order_is_counted_once_when_its_worker_dies(stack, api, service, proxy, lost, words, reservations):
    register_order(api, service, timeout=2000, retries=-1)
    trap = proxy.lose(lost, *words, then=lambda: stack.kill("worker"))
    flow_id = api.start("ship", n=7)
    assert trap.sprung.wait(PATIENCE)
    stack.start("worker")
    assert (api.deactivated(flow_id, PATIENCE)["status"], sums(api)) == ("completed", (1, 7))
    assert len(service.calls("/reserve")) >= reservations
    assert len({call.token for call in service.calls()}) == len(FORWARD)
    assert_told_once(api, flow_id)


def test_a_call_whose_worker_is_killed_is_made_again_with_its_token(stack, api, service):
    api.register(service.step("pay", held_until(service.gate()), {}, timeout=3000, work_config=RETRYING))
    flow_id = api.start("pay")
    until(service.calls, PATIENCE)
    stack.kill("worker")
    stack.start("worker")
    assert api.deactivated(flow_id, PATIENCE)["status"] == "completed"
    first, *repeats = service.calls()
    assert {call.token for call in repeats} == {first.token}


def test_a_result_in_hand_outlasts_a_crash_of_postgres(stack, api, service):
    gate = service.gate()
    pay = service.step("pay", held_until(gate, {"paid": 5}), gives=["paid"], timeout=LONG)
    api.register(pay, feeds=[sum_of(api, "paid")])
    flow_id = api.start("pay")
    until(service.calls, PATIENCE)
    stack.crash_postgres()
    gate.set()
    assert api.get(f"/engine/flows/{flow_id}").status_code == 503
    stack.start("postgres")
    assert Balancer(stack.url).deactivated(flow_id, PATIENCE)["status"] == "completed"
    assert (paths(service), api.feed(api.unique("paid"))) == (["/pay"], 5)


def test_a_worker_does_not_overwrite_what_was_committed_during_its_call(api, service):
    register_order(api, service)
    service.route("/charge", held_until(gate := service.gate(), {"charged": 7}))
    flow_id = api.start("ship", n=7)
    until(lambda: service.calls("/charge"), PATIENCE)
    assert api.post(f"/engine/flows/{flow_id}/cancel").ok
    gate.set()
    assert api.deactivated(flow_id, PATIENCE)["error"] == "cancelled"
    assert (paths(service), sums(api)) == (["/reserve", "/charge", "/undo/charge", "/undo/reserve"], (0, 0))
    assert_told_once(api, flow_id)
