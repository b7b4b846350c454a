import pytest

from tests.flows.observing import bodies, nth_call, once_waiting, paths, statuses
from tests.support import problem
from tests.support.definitions import code, optional, output, required, script

OVER_TEN = code("value > 10")


def auction(api, service, bid, answers):
    """Bidders answer one after another, so the order of arrival is known."""
    bidders = [service.step(f"bidder{n}", mode="async", gives=["bid"]) for n in range(len(answers))]
    api.register(*bidders, service.step("sell", attributes={"bid": bid}))
    flow_id = api.start("sell")
    for n, answer in enumerate(answers):
        nth_call(service, f"/bidder{n}").call_back({"bid": answer} if isinstance(answer, int) else answer)
    return api.deactivated(flow_id)


@pytest.mark.parametrize(
    ("options", "answers", "received"),
    [
        ({"collect": "first"}, [problem(410), 5, 20], {"bid": 5}),
        ({"collect": "last"}, [5, 20, {}], {"bid": 20}),
        ({"collect": "some"}, [20, problem(410), 5], {"bid": [20, 5]}),
        ({"collect": "all"}, [20, 5], {"bid": [20, 5]}),
        ({"collect": "none"}, [{}, problem(410)], {}),
        ({"collect": "first", "match": OVER_TEN}, [5, 20, 30], {"bid": 20}),
        ({"collect": "some", "match": code("$ > 10", "jpath")}, [30, 5, 20], {"bid": [30, 20]}),
        ({"collect": "none", "match": OVER_TEN}, [5, 6], {}),
    ],
)
def test_collect_and_match_choose_what_the_step_receives(api, service, options, answers, received):
    assert auction(api, service, required(**options), answers)["status"] == "completed"
    assert bodies(service, "/sell") == [received]


@pytest.mark.parametrize(
    ("options", "answers", "status", "reason"),
    [
        ({"collect": "all"}, [5, {}], "failed", "required input no longer available"),
        ({"collect": "none"}, [{}, 5], "failed", "required input no longer available"),
        ({"match": OVER_TEN}, [5, 6], "skipped", "required match did not match"),
        ({"collect": "all", "match": OVER_TEN}, [20, 6], "skipped", "required match did not match"),
    ],
)
def test_an_input_that_cannot_be_met_fails_its_step_or_with_a_match_skips_it(
    api, service, options, answers, status, reason
):
    sell = auction(api, service, required(**options), answers)["executions"]["sell"]
    assert (sell["status"], sell["error"], sell["unsatisfied"]) == (status, reason, ["bid"])


def test_an_optional_input_without_a_deadline_does_not_wait_and_its_provider_is_pruned(api, service):
    api.register(
        service.step("appraise", gives=["reserve"]),
        service.step("sell", attributes={"reserve": optional(default="1"), "note": optional()}),
    )
    flow = api.run("sell")

    assert bodies(service, "") == [{"reserve": 1}]
    assert flow["executions"]["appraise"]["error"] == "outputs not needed"
    assert "reserve" not in flow["attributes"]


def test_an_optional_input_with_a_deadline_waits_and_says_for_whom(api, service):
    api.register(
        service.step("appraise", mode="async", gives=["reserve"]),
        service.step("sell", attributes={"reserve": optional(default="1", deadline=60_000)}),
    )
    flow_id = api.start("sell")
    wait = once_waiting(api, flow_id, "sell", "input")
    nth_call(service, "/appraise").call_back({"reserve": 9})
    api.deactivated(flow_id)

    assert (wait["attribute"], wait["steps"], "until" in wait) == ("reserve", ["appraise"], True)
    assert bodies(service, "/sell") == [{"reserve": 9}]


def test_past_the_deadline_the_mapped_default_is_used_and_a_later_value_reruns_nothing(api, service):
    reserve = optional(default="2", deadline=100, mapping={"script": code("reserve * 100")})
    api.register(
        service.step("appraise", mode="async", gives=["reserve"]),
        service.step("sell", attributes={"reserve": reserve}),
    )
    flow_id = api.start("sell")
    nth_call(service, "/sell")
    nth_call(service, "/appraise").call_back({"reserve": 9})

    assert api.deactivated(flow_id)["status"] == "completed"
    assert bodies(service, "/sell") == [{"reserve": 200}]


def test_const_and_meta_inputs_come_from_the_definition_and_the_engine(api, service):
    keys = ["flow_id", "step_id", "receipt_token"]
    attributes = {key: {"role": "meta", "meta": {"key": key}} for key in keys}
    api.register(
        service.step("sell", attributes=attributes | {"fee": {"role": "const", "const": {"value": "[5]"}}})
    )
    flow = api.run("sell")

    [call] = service.calls()
    assert call.json == {"flow_id": flow["id"], "step_id": "sell", "receipt_token": call.token, "fee": [5]}


def test_mapping_scripts_reshape_inputs_and_pick_outputs(api, service):
    attributes = {
        "lot": required(mapping={"name": "number", "script": code("return number.no", "lua")}),
        "buyer": output(script=code("$.sale.to", "jpath")),
        "agent": output(script=code("$.sale.through", "jpath")),
    }
    api.register(service.step("sell", {"sale": {"to": "b-2"}}, attributes=attributes))

    assert api.run("sell", lot={"no": 41})["result"] == {"buyer": "b-2"}
    assert bodies(service, "/sell") == [{"number": 41}]


@pytest.mark.parametrize(
    "fields",
    [
        {"attributes": {"lot": required(match=code("value / 0 > 1"))}},
        {"attributes": {"lot": required(mapping={"script": code("lot / 0")})}},
        {"needs": ["lot"], "predicate": code("lot / 0 > 1")},
    ],
)
def test_an_error_in_a_match_mapping_or_predicate_fails_the_step_with_no_call(api, service, fields):
    api.register(service.step("sell", **fields))

    assert "zero" in api.run("sell", lot=1)["error"]
    assert not service.calls()


def test_a_false_predicate_skips_the_goal_and_the_flow_completes(api, service):
    api.register(service.step("sell", needs=["bid"], predicate=code("(> bid 10)", "ale")))
    flow = api.run("sell", bid=3)

    assert (flow["status"], flow["executions"]["sell"]["error"]) == ("completed", "predicate returned false")
    assert not service.calls()


def test_work_that_served_only_a_skipped_step_is_pruned(api, service):
    api.register(
        service.step("measure", gives=["size"]),
        script("crate", "{crate: size}", needs=["size"], gives=["crate"]),
        service.step("export", needs=["crate"], attributes={"bid": required(match=OVER_TEN)}),
    )
    assert set(statuses(api.run("export", bid=3)).values()) == {"skipped"}
    assert paths(service) == []
