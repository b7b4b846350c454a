"""Redis answers with errors, or carries the messages of the first release."""

from contextlib import contextmanager

import pytest
import redis
from celery import Celery

from argyll.model.events import flow_key
from tests.faults.sagas import PATIENCE
from tests.support import problem


@contextmanager
def demoted(client, stack):
    client.execute_command("REPLICAOF", "127.0.0.1", client.get_connection_kwargs()["port"])
    try:
        yield "read only replica"
    finally:
        client.execute_command("REPLICAOF", "NO", "ONE")


@contextmanager
def full(client, stack):
    client.config_set("maxmemory", 1)
    try:
        yield "maxmemory"
    finally:
        client.config_set("maxmemory", 0)


@contextmanager
def gone(client, stack):
    stack.kill("redis")
    yield "Connection refused"
    stack.start("redis")


@pytest.mark.parametrize("trouble", [demoted, full, gone])
def test_flows_go_on_from_postgres_and_health_and_logs_tell_why(stack, api, service, trouble):
    api.register(
        service.step("pay", problem(503), {"paid": 1}, gives=["paid"], work_config={"init_backoff": 100}),
        {"id": "order", "type": "flow", "flow": {"goals": ["pay"]}},
    )
    worker, logged = stack.pids("worker")[0], len(stack.logs("web"))
    with redis.Redis.from_url(stack.redis_url) as client, trouble(client, stack) as cause:
        assert api.deactivated(api.start("order"), PATIENCE)["status"] == "completed"
        assert api.read("/health")["details"]["redis"] is False
        assert cause in stack.logs("web")[logged:]
    assert api.read("/health")["details"]["redis"] is True
    assert api.deactivated(_start_unswept(stack, api, "pay"), PATIENCE)["status"] == "completed"
    assert stack.pids("worker")[0] == worker


def test_a_stray_message_of_the_first_release_does_no_harm(stack, api, service):
    api.register(service.step("greet"))
    stack.terminate("worker")
    flow_id = api.start("greet")
    with stack.connect() as database:
        row = database.execute(
            "SELECT encode(flow, 'hex'), name, at, pooled FROM due WHERE flow = %s", [flow_key(flow_id)]
        ).fetchone()
    with Celery(broker=stack.redis_url, set_as_current=False) as publisher:
        publisher.send_task("argyll.handle", row, queue="argyll")
    logged = len(stack.logs("worker"))
    stack.start("worker")
    assert api.deactivated(flow_id, PATIENCE)["status"] == "completed"
    assert (len(service.calls("/greet")), "Traceback" in stack.logs("worker")[logged:]) == (1, False)


def _start_unswept(stack, api, goal):
    """Only a message can bring this Flow's work to the worker."""
    with stack.connect() as database:
        stack.freeze("worker")
        flow_id = api.start(goal)
        database.execute("UPDATE due SET sweep_at = at + 3600000 WHERE flow = %s", [flow_key(flow_id)])
    stack.thaw("worker")
    return flow_id
