"""The test harness. Its fixtures are in tests/conftest.py.

    def test_a_declined_card_fails_the_flow(api, service):
        api.register(
            service.step("quote", lambda call: {"price": 5}, needs=["sku"], gives=["price"]),
            service.step("charge", lambda call: problem(402, "declined"), needs=["price"]),
        )
        flow = api.run("charge", sku="A")
        assert "declined" in flow["error"]
        assert [call.json for call in service.calls("/charge")] == [{"price": 5}]

`api` speaks to one shared engine, whose catalog is emptied after each test. Flows and Feed values stay,
so name those with `api.unique("revenue")`. A test that changes settings or breaks things takes its own:

    with Stack(STEP_TIMEOUT=500) as stack:
        flow_id = stack.api.start("charge", sku="A")
        until(lambda: service.calls("/charge"))
        stack.kill("worker")
        stack.start("worker")
        assert stack.api.deactivated(flow_id)["status"] == "completed"

Below the API, `database_url` is a fresh migrated database and `redis_url` an empty Redis.
"""

from tests.support.api import Api
from tests.support.service import Call, Reply, Service, problem
from tests.support.stack import Stack, clean_environ
from tests.support.waiting import until

__all__ = ["Api", "Call", "Reply", "Service", "Stack", "clean_environ", "problem", "until"]
