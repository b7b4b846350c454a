from itertools import pairwise

import pytest

from tests.flows.observing import bodies, held, items, once_waiting, paths
from tests.support import Reply, problem
from tests.support.definitions import NO_RETRY, NOT_SOON, QUICK, output, required


@pytest.mark.parametrize("method", ["GET", "POST", "PUT", "DELETE"])
def test_placeholders_are_encoded_and_only_post_and_put_carry_a_body(api, service, method):
    invoke = {"endpoint": service.url + "/find/{title}?where={shelf}", "method": method}
    api.register(
        service.step("find", {"n": 1}, needs=["title", "shelf"], gives=["n"], http={"invoke": invoke})
    )
    inputs = {"title": "a/b é?", "shelf": {"row": 2}}

    assert api.run("find", **inputs)["result"] == {"n": 1}

    [call] = service.calls()
    assert (call.method, call.path) == (method, "/find/a%2Fb%20%C3%A9%3F?where=%7B%22row%22%3A2%7D")
    assert call.json == (inputs if method in ("POST", "PUT") else None)


@pytest.mark.parametrize("title", ["", ".", ".."])
def test_a_placeholder_that_would_change_the_path_fails_with_no_call(api, service, title):
    invoke = {"endpoint": service.url + "/find/{title}/copies"}
    api.register(service.step("find", needs=["title"], http={"invoke": invoke}))

    assert "title" in api.run("find", title=title)["error"]
    assert not service.calls()


def test_a_call_says_whose_work_it_is(api, service):
    api.register(service.step("lend"))
    flow = api.run("lend")

    [call] = service.calls()
    assert (call.flow_id, call.headers["Argyll-Step-ID"]) == (flow["id"], "lend")
    assert [call.token] == [call.headers["Idempotency-Key"]] == list(flow["executions"]["lend"]["work_items"])
    assert "Argyll-Webhook-URL" not in call.headers


def test_a_service_uses_invocation_names_and_only_declared_outputs_are_kept(api, service):
    attributes = {"member": required(mapping={"name": "userId"}), "loan": output(name="id")}
    api.register(service.step("lend", {"id": 7, "debug": True}, gives=["never_sent"], attributes=attributes))

    assert api.run("lend", member="m-1")["result"] == {"loan": 7}
    assert bodies(service, "/lend") == [{"userId": "m-1"}]


@pytest.mark.parametrize("body", [None, b"null", b"{}"])
def test_an_empty_answer_means_no_outputs(api, service, body):
    api.register(service.step("lend", body, gives=["loan"]))
    assert api.run("lend")["result"] == {}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (problem(422, "no such member"), "no such member"),
        (Reply(404, {"title": "Unknown shelf"}), "Unknown shelf"),
        (Reply(429, b"slow down"), "slow down"),
        (Reply(307, headers={"Location": "/elsewhere"}), "307"),
        (b"[1]", "object"),
        (b"<html>", "JSON"),
        (b'{"loan": NaN}', "NaN"),
    ],
)
def test_a_refusal_or_nonsense_fails_for_good(api, service, answer, cause):
    api.register(service.step("lend", answer, gives=["loan"], work_config=QUICK))

    assert cause in api.run("lend")["error"]
    assert paths(service) == ["/lend"]


def test_retries_keep_the_token_and_are_never_early(api, service):
    policy = {"init_backoff": 40, "backoff_type": "exponential"}
    api.register(service.step("lend", problem(500), problem(503), problem(502), {}, work_config=policy))
    flow = api.run("lend")

    calls = service.calls()
    gaps = [later.time - earlier.time for earlier, later in pairwise(calls)]
    assert all(gap >= least for gap, least in zip(gaps, [0.039, 0.079, 0.159], strict=True))
    assert len({call.token for call in calls}) == 1
    assert (flow["status"], items(flow, "lend")[0]["retry_count"]) == ("completed", 3)


@pytest.mark.parametrize("retries", [0, 2])
def test_max_retries_counts_the_attempts_after_the_first(api, service, retries):
    api.register(service.step("lend", problem(503, "closed"), work_config=QUICK | {"max_retries": retries}))

    assert "closed" in api.run("lend")["error"]
    assert len(service.calls()) == retries + 1


def test_retry_on_adds_a_status_and_retry_after_lengthens_the_delay(api, service):
    busy = problem(429, headers={"Retry-After": "1"})
    api.register(service.step("lend", busy, {}, work_config=QUICK | {"retry_on": [429]}))

    assert api.run("lend")["status"] == "completed"
    first, second = service.calls()
    assert second.time - first.time >= 0.999


def test_a_silent_service_runs_into_the_timeout(api, service):
    api.register(service.step("lend", held(service.gate()), timeout=200, work_config=NO_RETRY))
    assert "200" in api.run("lend")["error"]


def test_an_item_that_will_be_retried_says_when_and_why(api, service):
    api.register(service.step("lend", problem(503, "closed"), work_config=NOT_SOON))
    flow_id = api.start("lend")

    wait = once_waiting(api, flow_id, "lend", "retry")

    [item] = items(api.state(flow_id), "lend")
    assert (item["status"], item["next_retry_at"]) == ("not_completed", wait["until"])
    assert "closed" in item["error"]
    api.post(f"/engine/flows/{flow_id}/cancel")
    assert api.deactivated(flow_id)["error"] == "cancelled"
