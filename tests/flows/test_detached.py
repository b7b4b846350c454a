"""What only Postgres can show of detached Flows: ids that are raced for, labels and exclusive keys."""

from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4


def test_starters_that_race_for_ids_start_each_flow_once_and_queue_them_in_order(api, service):
    run, customers = uuid4().hex, list(range(10))
    service.route("/bill", {})
    bill = {"id": "bill", "type": "service", "http": {"invoke": {"endpoint": f"{service.url}/bill"}}}
    detach = {"id": run + "-{customer}", "tags": [run], "exclusive": [run]}
    month = {"id": "month", "type": "flow", "flow": {"goals": ["bill"], "detach": detach}}
    api.register(
        bill | {"attributes": {"customer": {"role": "required"}}},
        month | {"attributes": {"customer": {"role": "required", "required": {"for_each": True}}}},
    )
    with ThreadPoolExecutor(4) as threads:
        starters = list(threads.map(lambda _: api.start("month", customer=customers), range(4)))

    assert [api.deactivated(each)["status"] for each in starters] == ["completed"] * 4
    assert len(api.read(f"/engine/flows?tags={run}")["flows"]) == len(customers)
    assert [api.deactivated(f"{run}-{each}")["status"] for each in customers] == ["completed"] * 10
    assert [call.json["customer"] for call in service.calls()] == customers
