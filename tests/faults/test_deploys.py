"""After SIGTERM a process finishes or gives back what it holds."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import requests

from tests.faults.sagas import LONG, PATIENCE, WORKER_THREADS, held_until, paths, register_order, sums
from tests.support import Reply, until


def test_a_stopping_worker_settles_its_calls_and_leaves_the_rest_to_the_next(stack, api, service):
    register_order(api, service)  # with no retries, and no deadline to come to the rescue
    service.route("/reserve", held_until(gate := service.gate(), {"held": 1}))
    flow_ids = [api.start("ship", n=1) for _ in range(2 * WORKER_THREADS)]
    until(lambda: len(service.calls()) > WORKER_THREADS // 2, PATIENCE)
    logged = stack.logs("worker").count("Warm shutdown")
    stack.terminate("worker", wait=False)
    until(lambda: stack.logs("worker").count("Warm shutdown") > logged, PATIENCE)
    gate.set()
    assert stack.wait("worker") == 0
    assert set(paths(service)) == {"/reserve"}
    assert sum(len(api.events(flow_id, "work_succeeded")) for flow_id in flow_ids) == len(service.calls())

    stack.start("worker")
    assert {api.deactivated(flow_id, PATIENCE)["status"] for flow_id in flow_ids} == {"completed"}
    assert (len(service.calls()), sums(api)) == (3 * len(flow_ids), (len(flow_ids), len(flow_ids)))


def test_a_claim_that_a_stopping_worker_has_not_sent_is_given_back(stack, api, service, proxy):
    def stop():
        logged = stack.logs("worker").count("Warm shutdown")
        stack.terminate("worker", wait=False)
        until(lambda: stack.logs("worker").count("Warm shutdown") > logged, PATIENCE)

    register_order(api, service)
    trap = proxy.lose("answer", "work_started", then=stop)
    flow_id = api.start("ship", n=7)
    assert trap.sprung.wait(PATIENCE)
    assert (stack.wait("worker"), paths(service)) == (0, [])
    stack.start("worker")
    assert api.deactivated(flow_id, PATIENCE)["status"] == "completed"
    assert paths(service) == ["/reserve", "/charge", "/ship"]


def test_a_stopping_web_answers_its_waiters_and_loses_no_start_that_it_accepted(stack, api, service):
    api.register(service.step("greet"), service.step("pay", Reply(202), mode="async", timeout=LONG))
    accepted, numbers = [], itertools.count()

    def start_until_refused():
        with suppress(requests.ConnectionError):
            while True:
                accepted.append(api.start("greet", {"id": api.unique(f"greeting-{next(numbers)}")}))

    with ThreadPoolExecutor() as clients:
        waiter = clients.submit(api.post, "/engine/flows?wait=60000", {"goals": ["pay"]})
        until(service.calls, PATIENCE)
        starters = [clients.submit(start_until_refused) for _ in range(3)]
        until(lambda: len(accepted) > 20, PATIENCE)
        assert stack.terminate("web") == 0
    assert [starter.exception() for starter in starters] == [None] * 3
    assert (waiter.result().status_code, waiter.result().json()["status"]) == (201, "active")
    until(lambda: set(accepted) <= {call.flow_id for call in service.calls("/greet")}, PATIENCE)
