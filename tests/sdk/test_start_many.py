import asyncio

import pytest

from argyll.sdk import AsyncClient, Client, EngineError, NotAllStarted, Unreachable, step
from argyll.testing import Sandbox
from tests.support import Reply


@step(output="twice")
def double(n: int) -> int:
    return 2 * n


def started(call):
    return {"results": [{"flow_id": each["id"]} for each in call.json["flows"]]}


def test_a_refusal_is_raised_once_the_other_flows_have_started():
    sandbox = Sandbox(double)
    starts = [{"goals": "double", "inputs": {"n": 1}}, {"goals": "double"}]
    starts.append({"goals": "double", "inputs": {"n": 3}, "id": "third", "tags": ["t"]})

    with pytest.raises(NotAllStarted, match=r"1 of 3.*missing required") as failure:
        sandbox.start_many(starts)

    [(place, error)] = failure.value.errors.items()
    assert (place, type(error), error.status) == (1, EngineError, 400)
    assert sandbox.wait(failure.value.flow_ids[0]).status == "completed"
    assert sandbox.start_many(starts[2:]) == ["third"]
    assert (sandbox.start_many([]), len(sandbox.calls)) == ([], 2)


def test_any_number_of_starts_is_cut_into_requests_that_the_engine_takes(service):
    too_large = Reply(413, {"error": "too large", "status": 413})
    service.route(
        "/engine/flows/batch", lambda call: too_large if len(call.json["flows"]) > 600 else started(call)
    )

    async def start():
        async with AsyncClient(service.url) as client:
            return await client.start_many({"goals": "a", "id": str(n)} for n in range(1200))

    assert asyncio.run(start()) == [str(n) for n in range(1200)]
    assert [len(call.json["flows"]) for call in service.calls()] == [1000, 500, 500, 200]


def test_only_what_could_not_be_served_is_sent_again_and_under_the_same_id(service):
    busy = {"status": 503, "error": "the database is away"}
    service.route("/engine/flows/batch", {"results": [{"flow_id": "a"}, busy]}, {"results": [busy]})

    with (
        Client(service.url, patience=0.1) as client,
        pytest.raises(NotAllStarted, match="is away") as failure,
    ):
        client.start_many([{"goals": "a"}, {"goals": "b"}])

    first, *repeats = [call.json["flows"] for call in service.calls()]
    assert repeats and all(each == first[1:] for each in repeats)
    [error] = failure.value.errors.values()
    assert (type(error), error.flow_id) == (Unreachable, first[1]["id"])


def test_a_misspelt_start_sends_nothing(service):
    with Client(service.url) as client, pytest.raises(TypeError, match="no field 'input'"):
        client.start_many([{"goals": "a"}, {"goals": "a", "input": {}}])
    assert service.calls() == []
