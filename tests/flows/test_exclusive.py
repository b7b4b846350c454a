import pytest

from tests.flows.observing import bodies, nth_call, once_waiting
from tests.operations.scraping import scrape


def test_any_text_is_a_key_and_flows_take_turns_on_it(api, service):
    key = api.unique("a/b \0 é \ud800 ' {,}").ljust(500, "x")
    api.register(service.step("bill", mode="async", needs=["n"]))
    flows = [api.start("bill", {"exclusive": [key, f"{n}{key}"[:99]]}, n=n) for n in range(3)]
    first = nth_call(service, "/bill")

    wait = once_waiting(api, flows[2], "bill", "exclusive")
    assert (wait["key"], wait["flow_id"]) == (key, flows[0])
    assert key in api.state(flows[2])["exclusive"]
    assert scrape(api)["argyll_longest_queue"] == 2
    refused = api.post(
        "/engine/flows", {"goals": ["bill"], "inputs": {"n": 9}, "exclusive": [key], "on_conflict": "reject"}
    )
    assert (refused.status_code, flows[0] in refused.text) == (409, True)

    api.post(f"/engine/flows/{flows[1]}/cancel")
    retry = api.post(f"/engine/flows/{flows[1]}/retry").json()["flow_id"]
    first.call_back()
    for n in (2, 3):
        nth_call(service, "/bill", n).call_back()
    assert api.deactivated(retry)["status"] == "completed"
    assert bodies(service, "/bill") == [{"n": 0}, {"n": 2}, {"n": 1}]


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"exclusive": "ann"}, "exclusive: must be a list"),
        ({"exclusive": ["ann", 17]}, "exclusive[1]: must be a string"),
        ({"exclusive": [""]}, "exclusive[0]: a key is 1 to 500 characters"),
        ({"exclusive": ["x" * 501]}, "exclusive[0]: a key is 1 to 500 characters"),
        ({"exclusive": list(map(str, range(101)))}, "exclusive: must have at most 100 keys"),
        ({"on_conflict": "wait"}, "on_conflict: must be one of queue, reject"),
    ],
)
def test_a_bad_key_is_named(api, fields, problem):
    response = api.post("/engine/flows", {"goals": ["bill"], **fields})
    assert (response.status_code, problem in response.text) == (400, True)
