from tests.flows.observing import bodies, item_statuses, items, nth_call, once_items_are, once_waiting, paths
from tests.support import problem, until
from tests.support.definitions import NO_RETRY, each, output, required, script, subflow


def printing(service, *answers, **fields):
    echo = answers or [lambda call: {"copy": call.json["text"]}]
    return service.step("print", *echo, needs=["text"], gives=["copy"], undo={}, **fields)


def test_a_child_gets_the_inputs_knows_its_parent_and_stays_out_of_lists(api, service):
    attributes = {"draft": required(mapping={"name": "text"}), "book": output(name="copy")}
    api.register(printing(service, {}, mode="async"), subflow("publish", ["print"], attributes=attributes))
    flow_id = api.start("publish", {"id": api.unique("book")}, draft=["one", "two"])
    child_id = once_waiting(api, flow_id, "publish", "child")["flow_id"]
    nth_call(service, "/print").call_back({"copy": "bound"})

    assert api.deactivated(flow_id)["result"] == {"book": "bound"}
    assert bodies(service, "/print") == [{"text": ["one", "two"]}]
    child = api.state(child_id)
    assert child["deactivated_at"]
    assert child_id == "{parent_flow_id}:{parent_step_id}:{parent_work_item_token}".format(
        **child["metadata"]
    )
    listed = api.post("/engine/flows/query", {"id_prefix": flow_id}).json()["flows"]
    assert [flow["id"] for flow in listed] == [flow_id]


def test_a_child_plan_that_needs_an_undeclared_input_is_refused(api, service):
    api.register(printing(service), subflow("publish", ["print"]))
    refused = api.post("/engine/flows", {"goals": ["publish"], "inputs": {"text": "t"}})

    assert refused.status_code == 400
    assert "text" in refused.json()["error"]


def test_a_rollback_reaches_every_grandchild_before_what_came_earlier(api, service):
    wide = {"parallelism": 2}
    api.register(
        service.step("write", {"books": [["a", "b"], ["c"]]}, gives=["books"], undo={}),
        printing(service),
        subflow("book", ["print"], attributes={"pages": each("text")}, work_config=wide),
        subflow("series", ["book"], attributes={"books": each("pages")}, gives=["pages_"], work_config=wide),
        service.step("sell", problem(410), needs=["pages_"]),
    )
    flow = api.run("sell")

    assert paths(service, "/undo") == ["/undo/print"] * 3 + ["/undo/write"]
    assert sorted(body["copy"] for body in bodies(service, "/undo/print")) == ["a", "b", "c"]
    assert all(api.state(item["child_flow_id"])["deactivated_at"] for item in items(flow, "series"))


def test_one_failed_child_fails_the_step_with_its_error_and_its_siblings_are_undone(api, service):
    api.register(
        printing(service, {"copy": 1}, problem(422, "out of ink")),
        subflow("book", ["print"], attributes={"pages": each("text")}),
    )
    assert "out of ink" in api.run("book", pages=list("abc"))["error"]
    assert paths(service) == ["/print", "/print", "/undo/print"]


def test_a_child_runs_to_its_end_after_its_parent_fails_and_is_then_undone(api, service):
    api.register(
        service.step("write", mode="async", gives=["text"]),
        printing(service),
        subflow("book", ["print"]),
        service.step("advertise", problem(402)),
    )
    flow_id = api.start(["book", "advertise"])
    assert api.outcome(flow_id)["status"] == "failed"

    nth_call(service, "/write").call_back({"text": "t"})
    api.deactivated(flow_id)

    assert paths(service)[-2:] == ["/print", "/undo/print"]


def test_a_late_success_in_a_child_is_undone_after_the_family_has_deactivated(api, service):
    api.register(
        printing(service, {}, mode="async", timeout=200, work_config=NO_RETRY),
        subflow("book", ["print"], needs=["text"]),
    )
    assert item_statuses(api.run("book", text="t"), "book") == ["failed"]

    call = nth_call(service, "/print")
    call.call_back({"copy": 1})

    once_items_are(api, call.flow_id, "print", "compensated")


def test_sixteen_levels_run_and_are_called_back_and_one_more_is_refused(api, service):
    names = [f"level{n:02}".ljust(200, "x") for n in range(17)]
    levels = [
        subflow(name, [inner], gives=["n"]) for name, inner in zip(names, ["core", *names], strict=False)
    ]
    api.register(service.step("core", mode="async", gives=["n"]), *levels)

    flow_id = api.start(names[15])
    assert nth_call(service, "/core").call_back({"n": 1}).status_code == 200

    assert api.deactivated(flow_id)["result"] == {"n": 1}
    assert api.post("/engine/flows", {"goals": [names[16]]}).status_code == 400


def test_a_flow_step_is_as_healthy_as_the_worst_step_inside(api, service):
    api.register(
        script("write", "{text: 1}", gives=["text"]),
        printing(service, http={"health": service.route("/health", problem(503))}),
        subflow("book", ["print"]),
    )
    until(lambda: api.read("/engine/health/book")["status"] == "unhealthy")
