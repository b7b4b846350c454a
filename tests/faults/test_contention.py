"""Many Flows fold into the same Feeds at once."""

from concurrent.futures import ThreadPoolExecutor

from tests.faults.sagas import PATIENCE, held_until, register_order, sums
from tests.support import Stack, until

ORDERS = range(1, 1001)


def test_a_thousand_flows_on_two_workers_leave_two_feeds_at_their_exact_sums(service):
    with Stack() as stack, ThreadPoolExecutor(8) as clients:
        api = stack.api
        stack.start("worker", "worker-2")
        until(lambda: len(api.read("/engine/cluster")["nodes"]) == 2, PATIENCE)
        register_order(api, service)
        service.route("/reserve", held_until(all_started := service.gate(), {"held": 1}))
        flow_ids = dict(zip(ORDERS, clients.map(lambda n: api.start("ship", n=n), ORDERS), strict=True))
        all_started.set()
        until(lambda: len(service.calls("/ship")) == len(ORDERS), 4 * PATIENCE)
        until(lambda: not api.post("/engine/flows/query", {"statuses": ["active"]}).json()["count"], PATIENCE)

        kept = [n for n in ORDERS if n % 3]
        assert sums(api) == (len(kept), sum(kept))
        refused = sorted(flow_ids[n] for n in ORDERS if n % 3 == 0)
        for path in ("/undo/charge", "/undo/reserve"):
            assert sorted(call.flow_id for call in service.calls(path)) == refused
        assert "deadlock" not in stack.logs("postgres")
