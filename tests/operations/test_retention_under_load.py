import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg

from tests.support import Stack, until

COUNT = {"language": "lua", "script": "return feed + 1"}


def test_retention_under_load_leaves_active_flows_and_feed_values_alone(service):
    with Stack(FLOW_RETENTION=1) as stack:
        api = stack.api
        stack.start("worker", "worker2")
        api.register(
            service.step("quote", {"price": 5}, gives=["price"]),
            {"id": "order", "type": "flow", "flow": {"goals": ["quote"]}},
            service.step("approve", None, mode="async", timeout=120_000),
            feeds=[{"id": "quotes", "value": "0", "attributes": ["price"], "fold": COUNT}],
        )
        waiting = api.start(["order", "approve"])
        until(lambda: api.state(waiting)["executions"]["order"]["status"] == "completed")
        until(lambda: service.calls("/approve"))
        enough = threading.Event()

        def keep_ordering():
            started = 0
            while not enough.is_set():
                assert api.post("/engine/flows?wait=10000", {"goals": ["order"]}).status_code == 201
                started += 1
            return started

        with ThreadPoolExecutor(4) as pool:
            clients = [pool.submit(keep_ordering) for _ in range(4)]
            try:
                for _ in range(2):
                    marker = api.start("order")
                    until(lambda marker=marker: api.get(f"/engine/flows/{marker}").status_code == 404, 40)
            finally:
                enough.set()
        orders = sum(client.result() for client in clients) + 3

        with psycopg.connect(stack.database_url, autocommit=True) as database:
            until(lambda: database.execute("SELECT FROM flow_state").rowcount == 2, 40)
            orphans = "SELECT FROM record WHERE flow NOT IN (SELECT key FROM flow_state)"
            assert database.execute(orphans).rowcount == 0
        assert api.feed("quotes") == len(service.calls("/quote")) == orders
        last = api.read("/engine/feeds/quotes/events")["events"][-1]
        assert (last["sequence"], last["data"]["value"]) == (orders - 1, orders)
        assert api.events(waiting)[0]["type"] == "flow_started"
        assert service.calls("/approve")[0].call_back({}).ok
        assert "Traceback" not in stack.logs()
