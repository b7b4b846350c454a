from tests.flows.observing import bodies, nth_call, once_waiting


def test_work_takes_a_slot_by_priority_and_low_work_is_not_starved(api, service):
    api.register(service.step("bill", mode="async", needs=["who"], work_config={"max_concurrency": 1}))
    api.start("bill", who="first")
    nth_call(service, "/bill")
    for who in ["low"] * 3 + ["high"] * 25:
        once_waiting(api, api.start("bill", {"priority": who}, who=who), "bill", "slot")
    for n in range(1, 30):
        nth_call(service, "/bill", n).call_back()

    order = [body["who"] for body in bodies(service, "/bill")][1:]
    assert order[:8] == ["high"] * 8
    assert 1 <= order[:20].count("low") <= 2


def test_a_retry_keeps_the_priority(api, service):
    api.register(service.step("bill", mode="async"))
    flow_id = api.start("bill", {"priority": "low"})
    nth_call(service, "/bill")
    api.post(f"/engine/flows/{flow_id}/cancel", {"abandon": True})
    api.deactivated(flow_id)
    retry = api.post(f"/engine/flows/{flow_id}/retry").json()["flow_id"]
    assert api.state(retry)["priority"] == "low"


def test_an_unknown_priority_is_named(api):
    response = api.post("/engine/flows", {"goals": ["bill"], "priority": "urgent"})
    assert (response.status_code, "priority: must be one of high, normal, low" in response.text) == (
        400,
        True,
    )
