"""Postgres has stopped, but its kernel still takes what is sent."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from argyll.model.errors import Outage
from argyll.store.postgres.database import Database
from tests.faults.sagas import PATIENCE, held_until, register_order, sums
from tests.support import until
from tests.support.balancer import Balancer


def test_every_request_gets_503_within_ten_seconds_and_a_result_in_hand_is_kept(stack, api, service):
    register_order(api, service, timeout=60_000)
    service.route("/charge", held_until(gate := service.gate(), {"charged": 7}))
    flow_id = api.start("ship", n=7)
    until(lambda: service.calls("/charge"), PATIENCE)
    stack.freeze("postgres")
    gate.set()
    requests = [
        ("GET", "/health", None),
        ("GET", "/engine/flows", None),
        ("GET", f"/engine/flows/{flow_id}?wait=60000", None),
        ("POST", "/engine/flows", {"id": flow_id, "goals": ["ship"], "inputs": {"n": 7}}),
        ("POST", f"/callbacks/{flow_id}/charge/absent/invoke", None),
        ("DELETE", "/engine/steps/absent", None),
    ] * 8

    with ThreadPoolExecutor(len(requests)) as pool:
        assert set(pool.map(lambda each: api.request(*each, timeout=10).status_code, requests)) == {503}

    stack.thaw("postgres")
    assert Balancer(stack.url).deactivated(flow_id, PATIENCE)["status"] == "completed"
    assert (len(service.calls("/charge")), sums(api)) == (1, (1, 7))


def test_a_thread_is_freed_even_in_a_transaction_that_is_half_sent(stack):
    with closing(Database(stack.database_url, 2)) as database:
        with pytest.raises(Outage), database.transaction() as connection:
            stack.freeze("postgres")
            began = time.monotonic()
            connection.execute("SELECT length(%s)", ["x" * 50_000_000])
        assert time.monotonic() - began < 10
        with pytest.raises(Outage):
            database.rows("SELECT 7")
        stack.thaw("postgres")
