from concurrent.futures import ThreadPoolExecutor

from tests.flows.observing import bodies, nth_call, paths, statuses
from tests.support import problem
from tests.support.definitions import required, script


def brewery(service):
    return [
        service.step("mash", {"wort": "w"}, needs=["malt"], gives=["wort"]),
        service.step("ferment", {"beer": "b"}, needs=["wort", "yeast"], gives=["beer"]),
        service.step("bake", needs=["yeast"]),
    ]


def test_only_what_leads_to_the_goal_runs_and_the_events_tell_it_in_order(api, service):
    api.register(*brewery(service))
    flow = api.run("ferment", malt="pale", yeast="ale")

    assert paths(service) == ["/mash", "/ferment"]
    assert [candidate.get("step") for name in ("malt", "wort") for candidate in flow["attributes"][name]] == [
        None,
        "mash",
    ]
    events = api.events(flow["id"])
    step = ["step_started", "work_started", "work_succeeded", "attribute_set", "step_completed"]
    assert [e["type"] for e in events] == ["flow_started", *step, *step, "flow_completed", "flow_deactivated"]
    assert [event["sequence"] for event in events] == list(range(len(events)))


def test_a_given_value_takes_its_provider_out_of_the_plan(api, service):
    api.register(*brewery(service))
    flow = api.run("ferment", wort="bought", yeast="ale")

    assert statuses(flow) == {"ferment": "completed"}
    assert flow["plan"]["excluded"]["satisfied"] == {"mash": ["wort"]}


def test_a_goal_whose_outputs_are_given_counts_as_done(api, service):
    api.register(*brewery(service))

    assert api.run("ferment", beer="bought")["result"] == {"beer": "bought"}
    assert not service.calls()


def test_a_start_that_lacks_inputs_names_them_all_and_stores_nothing(api, service):
    api.register(*brewery(service))
    refused = api.post("/engine/flows", {"id": api.unique("brew"), "goals": ["ferment"]})

    assert refused.status_code == 400
    assert "malt, yeast" in refused.json()["error"].replace("'", "")
    assert api.get(f"/engine/flows/{api.unique('brew')}").status_code == 404


def test_racing_starts_under_one_id_run_once_and_other_values_conflict(api, service):
    api.register(*brewery(service))
    start = {"id": api.unique("loaf"), "goals": ["bake"], "inputs": {"yeast": 1}}

    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: api.post("/engine/flows", start).status_code, range(6)))
    api.deactivated(start["id"])
    api.empty_catalog()

    assert set(answers) == {201}
    assert api.post("/engine/flows", start | {"inputs": {}, "init": {"yeast": [1]}}).status_code == 201
    assert api.post("/engine/flows", start | {"inputs": {"yeast": True}}).status_code == 409
    assert len(service.calls()) == 1


def test_a_list_in_init_is_several_values_and_a_type_catches_the_mistake(api, service):
    api.register(service.step("hop", attributes={"hops": required() | {"type": "array"}}))

    assert api.post("/engine/flows", {"goals": ["hop"], "init": {"hops": ["saaz"]}}).status_code == 400
    api.run("hop", {"init": {"hops": [["saaz"]]}})
    assert bodies(service, "/hop") == [{"hops": ["saaz"]}]


def test_wait_answers_with_the_outcome_or_with_active_when_time_is_up(api, service):
    api.register(service.step("age", mode="async", gives=["years"]))
    started = api.post("/engine/flows?wait=50", {"goals": ["age"]}).json()
    assert started["status"] == "active"

    with ThreadPoolExecutor(1) as pool:
        waiter = pool.submit(api.read, f"/engine/flows/{started['flow_id']}", wait=20_000)
        nth_call(service, "/age").call_back({"years": 3})

    assert waiter.result()["result"] == {"years": 3}


def test_a_running_flow_keeps_the_definitions_it_started_with(api, service):
    api.register(
        service.step("age", mode="async", gives=["years"]),
        script("label", "years * 12", needs=["years"], gives=["result"]),
    )
    flow_id = api.start("label")
    api.empty_catalog()

    nth_call(service, "/age").call_back({"years": 3})

    assert api.deactivated(flow_id)["result"] == {"result": 36}


def test_a_failed_flow_names_the_step_at_the_root_of_it(api, service):
    api.register(*brewery(service))
    service.route("/mash", problem(422, "stuck sparge"))
    flow = api.run("ferment", malt="rye", yeast="ale")

    assert "mash" in flow["error"] and "stuck sparge" in flow["error"]
    ferment = flow["executions"]["ferment"]
    assert (ferment["error"], ferment["unsatisfied"]) == ("required input no longer available", ["wort"])


def test_queries_filter_by_prefix_tags_and_status_and_page_newest_first(api):
    api.register(script("share", "12 / n", needs=["n"]))
    prefix = api.unique("batch_")
    for n in range(5):
        api.run("share", {"id": f"{prefix}{n}", "tags": ["all", f"parity:{n % 2}"]}, n=n)

    def found(**query):
        page = api.post("/engine/flows/query", {"id_prefix": prefix, "limit": 2, **query}).json()
        here = [flow["id"].removeprefix(prefix) for flow in page["flows"]]
        return here + (found(**query | {"cursor": page["next_cursor"]}) if page["has_more"] else [])

    assert found() == ["4", "3", "2", "1", "0"]
    assert found(tags=["all", "parity:1"]) == ["3", "1"]
    assert found(statuses=["failed"]) == ["0"]


def test_an_idempotency_key_fixes_the_id_of_a_start_that_has_none(api, service):
    api.register(service.step("bake", needs=["yeast"]))

    def start(key, yeast="ale", **fields):
        body = {"goals": ["bake"], "inputs": {"yeast": yeast}, **fields}
        return api.post("/engine/flows", body, headers={"Idempotency-Key": api.unique(key).encode("latin-1")})

    first, again, other = (start(key).json()["flow_id"] for key in ("a/é", "a/é", "b"))
    assert first == again != other
    assert start("b", yeast="lager").status_code == 409
    assert start("b", id=api.unique("own")).json()["flow_id"] == api.unique("own")
