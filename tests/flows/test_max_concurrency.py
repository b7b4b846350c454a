from tests.flows.observing import bodies, nth_call, once_waiting
from tests.support.definitions import NO_RETRY


def kiln(service):
    return service.step("fire", mode="async", needs=["pot"], work_config=NO_RETRY | {"max_concurrency": 1})


def queue_up(api, pot):
    flow_id = api.start("fire", pot=pot)
    once_waiting(api, flow_id, "fire", "slot")
    return flow_id


def test_flows_take_a_capped_step_oldest_first_and_hold_up_no_other_step(api, service):
    api.register(kiln(service), service.step("glaze"))
    flows = [api.start("fire", pot=0)]
    nth_call(service, "/fire")
    flows += [queue_up(api, pot) for pot in (1, 2, 3)]
    assert api.run("glaze")["status"] == "completed"

    for n in range(1, 5):
        call = nth_call(service, "/fire", n)
        assert len(service.calls("/fire")) == n
        call.call_back()

    assert [api.deactivated(flow_id)["status"] for flow_id in flows] == ["completed"] * 4
    assert bodies(service, "/fire") == [{"pot": pot} for pot in range(4)]


def test_a_cancelled_flow_leaves_the_queue(api, service):
    api.register(kiln(service))
    api.start("fire", pot=0)
    first = nth_call(service, "/fire")
    leaving, staying = queue_up(api, 1), queue_up(api, 2)

    api.post(f"/engine/flows/{leaving}/cancel")
    api.deactivated(leaving)
    first.call_back()
    nth_call(service, "/fire", 2).call_back()

    assert api.deactivated(staying)["status"] == "completed"
    assert bodies(service, "/fire") == [{"pot": 0}, {"pot": 2}]
