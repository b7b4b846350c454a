"""The client, when something stands between it and the engine's answer."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from argyll.sdk import ArgyllError, Client, EngineError, Unreachable
from tests.support import Reply, Stack, until


@pytest.fixture
def dead_url():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unheard.getsockname()[1]}"


def test_a_start_whose_answers_are_lost_makes_one_flow(client, api, service):
    client.apply(steps=[service.step("charge")])
    never = service.gate()

    def relay(call):
        return api.post("/engine/flows", call.json).json()

    service.route(
        "/engine/flows",
        lambda call: relay(call) and never.wait() and None,
        lambda call: relay(call) and Reply(503, {"error": "try later", "status": 503}),
        lambda call: relay(call) and Reply(502, b"<h1>Bad Gateway</h1>"),
        relay,
    )
    with Client(service.url, timeout=0.5) as relayed:
        flow_id = relayed.start("charge", tags=api.unique("once"))
    assert client.wait(flow_id).status == "completed"
    assert len(service.calls("/engine/flows")) >= 4
    assert [flow.id for flow in client.flows(tags=api.unique("once"))] == [flow_id]


def test_a_start_gives_up_in_the_end_and_tells_the_id_to_repeat_it_with(service):
    service.route("/engine/flows", Reply(503, {"error": "the database is away", "status": 503}))
    with Client(service.url, patience=0.2) as client, pytest.raises(Unreachable, match="is away") as failure:
        client.start("charge")
    assert {call.json["id"] for call in service.calls()} == {failure.value.flow_id}


def test_waiting_and_following_outlast_a_crash_of_the_web_process(service):
    with Stack("web", "worker") as own, ThreadPoolExecutor() as pool, Client(own.url, patience=30) as client:
        client.apply(steps=[service.step("slow", mode="async")])
        flow_id = client.start("slow")
        waited = pool.submit(client.wait, flow_id)
        followed = pool.submit(lambda: list(client.follow(flow_id)))
        [call] = until(lambda: service.calls("/slow"))
        own.kill("web")
        own.start("web")
        call.call_back()
        assert waited.result(20).status == "completed"
        assert followed.result(20) == client.events(flow_id)
        own.crash_postgres()
        assert client.health().status == "unhealthy"


def test_an_engine_out_of_reach_gets_one_plain_line(dead_url):
    with Client(dead_url) as client, pytest.raises(Unreachable) as failure:
        client.catalog()
    assert str(failure.value) == f"can't reach the engine at {dead_url}: Connection refused"


@pytest.mark.parametrize(
    "reply",
    [Reply(200, b"<html>"), Reply(404, b"no"), Reply(200, {"a": 1}), Reply(302, None, {"Location": "/"})],
)
def test_a_server_that_is_no_engine_is_called_so(service, reply):
    service.route("/", reply)
    with Client(service.url) as client, pytest.raises(ArgyllError, match="an Argyll engine"):
        client.state("f")
    assert len(service.calls()) == 1


def test_a_refusal_is_not_repeated(service):
    service.route("/", Reply(400, {"error": "no goals", "status": 400}))
    with Client(service.url) as client, pytest.raises(EngineError, match="no goals"):
        client.start([])
    assert len(service.calls()) == 1


@pytest.mark.parametrize(
    "url", ["localhost:8080", "ftp://h", "http://", "http://h:x", "http://u:pw@h", "http://[h"]
)
def test_a_bad_url_is_named_without_its_password(url):
    with pytest.raises(ArgyllError, match="must look like http://host:port") as failure:
        Client(url)
    assert "pw" not in str(failure.value)


def test_a_token_that_cannot_be_a_header_is_refused(dead_url):
    with pytest.raises(ArgyllError, match="one line of ASCII"):
        Client(dead_url, "a\nb")


@pytest.mark.parametrize("value", [float("nan"), object()])
def test_a_value_that_is_not_json_is_refused_before_anything_is_sent(service, value):
    with Client(service.url) as client, pytest.raises(ArgyllError, match="can't be sent as JSON"):
        client.start("charge", {"amount": value})
    assert service.calls() == []
