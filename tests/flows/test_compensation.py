from tests.flows.observing import bodies, held, item_statuses, nth_call, once_items_are, once_waiting, paths
from tests.support import problem
from tests.support.definitions import QUICK, code, each, output, required, script


def async_undo(service, step):
    return {"compensate": {"endpoint": f"{service.url}/undo/{step}", "mode": "async"}}


def test_rollback_waits_for_what_is_downstream_even_through_an_uncompensated_step(api, service):
    api.register(
        service.step("hall", {"hall": 1}, gives=["hall"], undo={}),
        script("seats", "{seats: hall * 80}", needs=["hall"], gives=["seats"]),
        service.step(
            "food", {"menu": 2}, needs=["seats"], gives=["menu"], undo={}, http=async_undo(service, "food")
        ),
        service.step("band", {"band": 3}, gives=["band"], undo={}),
        service.step("invite", problem(422), needs=["menu", "band"]),
    )
    flow_id = api.start("invite")
    undoing = nth_call(service, "/undo/food")

    once_items_are(api, flow_id, "band", "compensated")
    once_waiting(api, flow_id, "hall", "compensation")
    assert not service.calls("/undo/hall")
    assert api.state(flow_id)["status"] == "failed"
    assert api.read(f"/engine/flows/{flow_id}/status")["status"] == "active"

    undoing.call_back()
    assert item_statuses(api.deactivated(flow_id), "hall") == ["compensated"]


def test_a_compensation_carries_the_marked_attributes_as_sent_and_the_same_token(api, service):
    attributes = {
        "guests": required(mapping={"name": "size", "script": code("size + 2")}) | {"compensated": True},
        "day": required(),
        "hall": output(name="id") | {"compensated": True},
    }
    api.register(
        service.step("hall", {"id": "h1"}, attributes=attributes, undo={}),
        service.step("invite", problem(422), needs=["hall"]),
    )
    api.run("invite", guests=10, day="Friday")

    [done], [undone] = service.calls("/hall"), service.calls("/undo")
    assert undone.json == {"size": 12, "id": "h1"}
    assert (undone.token, undone.headers["Idempotency-Key"]) == (done.token, f"{done.token}:compensate")


def test_a_plain_compensate_url_gets_an_envelope(api, service):
    http = {"compensate": service.route("/cancel") + "/{hall}"}
    api.register(
        service.step("hall", {"hall": "h1"}, needs=["day"], gives=["hall"], http=http),
        service.step("invite", problem(422), needs=["hall"]),
    )
    api.run("invite", day="Friday")
    assert bodies(service, "/cancel/h1") == [{"input": {"day": "Friday"}, "output": {"hall": "h1"}}]


def test_a_compensation_has_retries_of_its_own_and_its_failure_stops_nothing(api, service):
    once_more = QUICK | {"max_retries": 1}
    api.register(
        service.step("hall", {"hall": 1}, gives=["hall"], undo={}),
        service.step(
            "food",
            problem(500),
            {"menu": 2},
            needs=["hall"],
            gives=["menu"],
            undo=problem(500),
            work_config=once_more,
        ),
        service.step("invite", problem(422, "no stamps"), needs=["menu"]),
    )
    flow = api.run("invite")

    assert paths(service, "/undo") == ["/undo/food", "/undo/food", "/undo/hall"]
    assert item_statuses(flow, "food") == ["compensate_failed"]
    assert "no stamps" in flow["error"]


def test_work_that_succeeds_after_the_failure_is_undone_before_what_it_used(api, service):
    api.register(
        service.step("hall", {"hall": 1}, gives=["hall"], undo={}),
        service.step("food", held(cooked := service.gate()), needs=["hall"], undo={}),
        service.step("invite", mode="async"),
    )
    flow_id = api.start(["food", "invite"])
    nth_call(service, "/food")
    nth_call(service, "/invite").call_back(problem(422))
    assert api.outcome(flow_id)["status"] == "failed"

    cooked.set()
    api.deactivated(flow_id)

    assert paths(service, "/undo") == ["/undo/food", "/undo/hall"]


def test_a_failed_step_is_undone_although_its_flow_completes(api, service):
    api.register(
        service.step("hire", {}, problem(409), attributes={"acts": each("act")}, gives=["show"], undo={}),
        service.step("playlist", {"show": "recorded"}, gives=["show"], undo={}),
        service.step("invite", attributes={"show": required(collect="last")}),
    )
    assert api.run("invite", acts=["harp", "drums"])["status"] == "completed"
    assert paths(service, "/undo") == ["/undo/hire"]


def test_work_whose_output_mapping_fails_is_still_undone(api, service):
    api.register(
        service.step("hall", {"n": 0}, attributes={"rent": output(script=code("9 / rent.n"))}, undo={})
    )
    assert item_statuses(api.run("hall"), "hall") == ["compensated"]


def test_an_async_compensation_that_stays_silent_is_sent_again(api, service):
    http = async_undo(service, "hall")
    http["compensate"]["timeout"] = 200
    api.register(
        service.step(
            "hall", {"hall": 1}, gives=["hall"], undo={}, http=http, work_config=QUICK | {"max_retries": -1}
        ),
        service.step("invite", problem(422), needs=["hall"]),
    )
    flow_id = api.start("invite")
    nth_call(service, "/undo/hall", 2).call_back(problem(409, "too late to cancel"))

    assert item_statuses(api.deactivated(flow_id), "hall") == ["compensate_failed"]
