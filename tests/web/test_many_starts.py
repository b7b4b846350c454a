"""Several starts in one request."""

from tests.support import Stack
from tests.support.definitions import script
from tests.web.clients import refusal, script_step


def results_of(api, *flows):
    answer = api.post("/engine/flows/batch", {"flows": flows})
    assert answer.status_code == 200, answer.text
    return answer.json()["results"]


def test_each_start_gets_what_it_would_get_alone_and_the_batch_is_safe_to_repeat(api):
    api.register(script("double", "{twice: 2 * n}", needs=["n"], gives=["twice"]))
    good = [{"id": api.unique(f"n{n}"), "goals": ["double"], "inputs": {"n": n}} for n in range(120)]
    bad = [good[0] | {"inputs": {"n": -1}}, {"goals": ["double"]}, {"goals": ["none"]}, {"gaols": []}]
    flows = [good[0], good[0], *bad, None, *good[1:]]

    first = results_of(api, *flows)

    assert [each.get("status") for each in first[2:7]] == [409, 400, 404, 400, 400]
    assert first[2:6] == [api.post("/engine/flows", each).json() for each in bad]
    assert first[1:2] + first[7:] == [{"flow_id": each["id"]} for each in good]
    assert results_of(api, *flows) == first
    assert api.deactivated(good[-1]["id"])["result"] == {"twice": 238}
    assert len(api.events(good[0]["id"], "flow_started")) == 1


def test_starts_with_one_exclusive_key_queue_in_the_order_of_the_batch(api, service):
    api.register(service.step("ship", needs=["n"]))
    start = {"goals": ["ship"], "exclusive": [api.unique("door")]}

    results = results_of(api, *(start | {"inputs": {"n": n}} for n in range(5)))

    api.deactivated(results[-1]["flow_id"])
    assert [call.json["n"] for call in service.calls()] == list(range(5))


def test_an_idempotency_key_fixes_the_id_of_each_start_that_has_none(api):
    api.register(script_step("a"))
    body, headers = {"flows": [{"goals": ["a"]}] * 2}, {"Idempotency-Key": api.unique("key")}

    first, repeat = (api.post("/engine/flows/batch", body, headers=headers).json() for _ in range(2))

    assert first == repeat and len({each["flow_id"] for each in first["results"]}) == 2


def test_a_batch_has_at_most_a_thousand_starts(api):
    assert results_of(api) == []
    assert "at most 1,000" in refusal(api.post("/engine/flows/batch", {"flows": [{}] * 1001}), 400)
    assert "flows" in refusal(api.post("/engine/flows/batch", {}), 400)


def test_without_postgres_each_start_is_a_503_and_the_batch_waits_for_it_once():
    with Stack("web") as stack:
        stack.api.register(script_step("a"))
        stack.api.start("a")
        stack.crash_postgres()

        assert [each["status"] for each in results_of(stack.api, *[{"goals": ["a"]}] * 300)] == [503] * 300
