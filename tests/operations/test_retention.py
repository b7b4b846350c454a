"""Retention on real workers. tests/store has its batches and races, and tests/core its rule."""

from tests.support import Stack, problem, until


def test_a_flow_stays_until_its_retry_has_taken_over_its_child(service):
    with Stack("web", "worker", FLOW_RETENTION=1000) as stack:
        api = stack.api

        def is_gone(flow_id):
            return api.get(f"/engine/flows/{flow_id}").status_code == 404

        api.register(
            service.step("charge", {"paid": 1}, gives=["paid"]),
            service.step("ship", problem(422), needs=["paid"]),
            service.step("other"),
            {"id": "order", "type": "flow", "flow": {"goals": ["ship"]}},
        )
        api.post("/engine/steps/ship/pause")
        first = api.start("order")
        until(lambda: service.calls("/charge"))
        api.post("/engine/steps/order/pause")
        api.post("/engine/steps/ship/resume")  # a worker that knows of this knows of that pause too
        api.deactivated(first)
        retry = api.post(f"/engine/flows/{first}/retry", {}).json()["flow_id"]
        younger = api.start("other")
        until(lambda: is_gone(younger))
        assert len(service.calls("/ship")) == 1

        service.route("/ship", {})
        api.post("/engine/steps/order/resume")
        until(lambda: is_gone(first) and is_gone(retry))
        assert (len(service.calls("/charge")), len(service.calls("/ship"))) == (1, 2)
