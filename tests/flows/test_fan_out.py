from tests.flows.observing import bodies, item_statuses, items, nth_call, once_items_are, once_waiting
from tests.support import problem
from tests.support.definitions import NOT_SOON, code, each, required, script


def water(service, *answers, **fields):
    return service.step("water", *answers, attributes={"beds": each("bed")}, gives=["litres"], **fields)


def test_outputs_are_in_item_order_whatever_order_the_items_end_in(api, service):
    api.register(water(service, mode="async", work_config={"parallelism": 3}))
    flow_id = api.start("water", beds=["a", "b", "c"])
    nth_call(service, "/water", 3)
    calls = {call.json["bed"]: call for call in service.calls()}

    calls["c"].call_back({"litres": 3})
    calls["b"].call_back({})
    calls["a"].call_back({"litres": 1})

    flow = api.deactivated(flow_id)
    assert flow["result"] == {"litres": [{"bed": "a", "litres": 1}, {"bed": "c", "litres": 3}]}
    assert [item["inputs"] for item in items(flow, "water")] == [{"bed": bed} for bed in "abc"]


def test_no_element_gives_an_empty_list_and_a_lone_value_a_list_of_one(api, service):
    api.register(water(service, {"litres": 2}))

    assert api.run("water", beds=[])["result"] == {"litres": []}
    assert api.run("water", beds="a")["result"] == {"litres": [{"bed": "a", "litres": 2}]}


def test_several_inputs_multiply_and_the_predicate_judges_each_pair(api):
    attributes = {"rows": each("x"), "columns": each("y")}
    api.register(script("area", "{n: x * y}", gives=["n"], attributes=attributes, predicate=code("x != y")))

    areas = api.run("area", rows=[2, 3], columns=[3, 5])["result"]["n"]

    assert sorted((area["x"], area["y"], area["n"]) for area in areas) == [(2, 3, 6), (2, 5, 10), (3, 5, 15)]


def test_with_collect_some_the_elements_are_the_candidates(api, service):
    api.register(service.step("water", attributes={"bed": required(for_each=True, collect="some")}))
    api.run("water", {"init": {"bed": [[1, 2], [3]]}})
    assert bodies(service, "/water") == [{"bed": [1, 2]}, {"bed": [3]}]


def test_an_item_that_awaits_a_callback_takes_a_turn_and_one_that_waits_to_retry_does_not(api, service):
    def busy_for_a(call):
        return problem(503) if call.json["bed"] == "a" else {}

    api.register(water(service, busy_for_a, mode="async", work_config=NOT_SOON | {"parallelism": 2}))
    flow_id = api.start("water", beds=list("abcd"))

    once_items_are(api, flow_id, "water", "not_completed", "active", "active", "pending")
    once_waiting(api, flow_id, "water", "turn")

    for n in range(1, 5):
        nth_call(service, "/water", n).call_back()
    assert api.deactivated(flow_id)["status"] == "completed"


def test_one_refusal_fails_the_step_spares_the_waiting_items_and_undoes_the_finished(api, service):
    api.register(water(service, {"litres": 1}, problem(409, "frozen"), undo={}))
    flow = api.run("water", beds=list("abc"))

    assert item_statuses(flow, "water") == ["compensated", "failed", "failed"]
    assert bodies(service, "/water") == [{"bed": "a"}, {"bed": "b"}]
    assert bodies(service, "/undo") == [{"litres": 1}]


def test_a_product_past_the_limit_fails_before_any_item_exists(api, service):
    api.register(service.step("water", attributes={"rows": each("x"), "columns": each("y")}))
    flow = api.run("water", rows=list(range(5000)), columns=list(range(5000)))

    assert "10000" in flow["error"].replace(",", "")
    assert items(flow, "water") == []
