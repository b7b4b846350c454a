from tests.flows.observing import held, nth_call, once_items_are, paths, statuses
from tests.support import problem
from tests.support.definitions import NO_RETRY, NOT_SOON, each, script, subflow, total


def cancel(api, flow_id, **body):
    return api.post(f"/engine/flows/{flow_id}/cancel", body)


def retry(api, flow_id, **body):
    return api.post(f"/engine/flows/{flow_id}/retry", body)


def retried(api, flow):
    return retry(api, flow["id"]).json()["flow_id"]


def test_cancel_awaits_the_call_under_way_and_undoes_it(api, service):
    api.register(
        service.step("dig", held(dug := service.gate(), {"hole": 1}), gives=["hole"], undo={}),
        service.step("plant", needs=["hole"]),
    )
    flow_id = api.start("plant")
    nth_call(service, "/dig")

    assert [cancel(api, flow_id, reason=reason).status_code for reason in ("frost", "again")] == [200, 200]
    assert retry(api, flow_id).status_code == 409
    dug.set()

    flow = api.deactivated(flow_id)
    assert (flow["error"], statuses(flow)["plant"]) == ("cancelled: frost", "skipped")
    assert paths(service) == ["/dig", "/undo/dig"]


def test_cancel_reaches_the_children_both_running_and_completed(api, service):
    api.register(
        service.step("dig", {"hole": 1}, gives=["hole"], undo={}),
        service.step("plant", {}, problem(503), needs=["hole"], work_config=NOT_SOON),
        subflow("row", ["plant"], attributes={"trees": each("tree")}),
    )
    flow_id = api.start("row", trees=["ash", "elm", "oak"])
    stuck = nth_call(service, "/plant", 2).flow_id

    cancel(api, flow_id)
    api.deactivated(flow_id)

    assert api.state(stuck)["error"] == "cancelled"
    assert sorted(call.token for call in service.calls("/undo")) == sorted(
        c.token for c in service.calls("/dig")
    )
    assert len(service.calls("/dig")) == 2


def test_only_an_active_flow_can_be_cancelled_and_only_a_failed_root_retried(api):
    api.register(script("share", "1 / n", needs=["n"]), subflow("outer", ["share"], needs=["n"]))
    completed, failed = api.run("outer", n=1), api.run("outer", n=0)
    [item] = failed["executions"]["outer"]["work_items"].values()

    assert [cancel(api, flow["id"]).status_code for flow in (completed, failed)] == [409, 409]
    assert [retry(api, id).status_code for id in (completed["id"], item["child_flow_id"])] == [409, 409]


def test_a_retry_keeps_what_stands_and_redoes_what_was_undone_and_all_after_it(api, service):
    feed = api.unique("surveys")
    api.register(
        service.step("survey", {"spot": 4}, gives=["spot"]),
        service.step("dig", {"hole": 1}, needs=["spot"], gives=["hole"], undo={}),
        service.step("measure", {"depth": 2}, needs=["hole"], gives=["depth"]),
        service.step("plant", problem(409), {}, needs=["depth"]),
        feeds=[total(feed, "spot")],
    )
    failed = api.run("plant", {"tags": ["orchard"]})
    before = len(service.calls())

    assert retry(api, failed["id"], id=api.unique("again")).status_code == 201

    flow = api.deactivated(api.unique("again"))
    assert (flow["status"], flow["tags"], flow["metadata"]) == (
        "completed",
        ["orchard"],
        {"retry_of": failed["id"]},
    )
    assert paths(service)[before:] == ["/dig", "/measure", "/plant"]
    assert len({call.token for call in service.calls("/dig")}) == 2
    assert api.feed(feed) == 4


def test_a_retry_uses_todays_catalog_and_can_itself_be_retried(api, service):
    api.register(
        service.step("survey", {"spot": 4}, gives=["spot"]),
        script("plant", "spot / 0", needs=["spot"], gives=["result"]),
    )
    failed_twice = api.deactivated(retried(api, api.run("plant")))
    api.register(script("plant", "spot / 2", needs=["spot"], gives=["result"]))

    assert api.deactivated(retried(api, failed_twice))["result"] == {"result": 2}
    assert paths(service) == ["/survey"]


def test_a_retry_takes_over_the_token_of_unanswered_work_so_a_late_success_is_not_undone(api, service):
    def answer(call):
        call.call_back({"hole": 1})

    api.register(
        service.step("dig", problem(503), answer, mode="async", gives=["hole"], undo={}, work_config=NO_RETRY)
    )
    failed = api.run("dig")
    assert api.deactivated(retried(api, failed))["result"] == {"hole": 1}
    first, second = service.calls("/dig")

    assert first.call_back({"hole": 1}).status_code == 200

    assert first.token == second.token
    assert not api.events(failed["id"], "comp_started")
    assert not service.calls("/undo")


def test_work_undone_after_a_late_success_gets_a_new_token_in_a_retry(api, service):
    api.register(
        service.step("dig", problem(503), mode="async", gives=["hole"], undo={}, work_config=NO_RETRY)
    )
    failed = api.run("dig")
    nth_call(service, "/dig").call_back({"hole": 1})
    once_items_are(api, failed["id"], "dig", "compensated")

    api.deactivated(retried(api, failed))

    first, second = service.calls("/dig")
    assert first.token != second.token


def test_a_retry_reaches_into_a_grandchild_for_its_results_and_tokens(api, service):
    feed = api.unique("surveys")
    api.register(
        service.step("survey", {"spot": 4}, gives=["spot"]),
        service.step("dig", problem(503), mode="async", needs=["spot"], undo={}, work_config=NO_RETRY),
        subflow("row", ["dig"]),
        subflow("orchard", ["row"]),
        feeds=[total(feed, "spot")],
    )
    api.deactivated(retried(api, api.run("orchard")))
    first, second = service.calls("/dig")

    assert [call.call_back().status_code for call in (first, first, second)] == [200] * 3

    once_items_are(api, second.flow_id, "dig", "compensated")
    assert [(call.flow_id, call.token) for call in service.calls("/undo")] == [(second.flow_id, first.token)]
    assert not api.events(first.flow_id, "comp_started")
    assert (second.token, len(service.calls("/survey")), api.feed(feed)) == (first.token, 1, 4)
    assert "retry_of" not in api.state(second.flow_id)["metadata"]
