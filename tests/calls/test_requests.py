"""What a service receives."""

import json

import pytest

from argyll.model.calls.attempts import Accepted, Action, FailedAttempt
from argyll.model.definitions.steps import Method, Mode
from tests.calls.wire import PATIENT, answer, call


@pytest.mark.parametrize("method", [Method.POST, Method.PUT])
def test_post_and_put_send_the_inputs_exactly(caller, serve, method):
    service = serve(answer())
    body = {"text": "\0é\ud800", "big": 2**70}
    caller.perform(call(service.url, method, body=body), PATIENT)
    [request] = service.requests
    assert (request.method, request.target, json.loads(request.body)) == (method, "/", body)
    assert dict(request.headers) == {
        "Host": f"127.0.0.1:{service.port}",
        "Accept": "application/json",
        "Accept-Encoding": "identity",
        "Content-Type": "application/json",
        "Content-Length": str(len(request.body)),
        "User-Agent": "Argyll",
        "Argyll-Flow-ID": "flow",
        "Argyll-Step-ID": "step",
        "Argyll-Receipt-Token": "token",
        "Argyll-Attempt": "1",
        "Idempotency-Key": "token",
    }


@pytest.mark.parametrize("method", [Method.GET, Method.DELETE])
def test_get_and_delete_send_no_body(caller, serve, method):
    service = serve(answer())
    caller.perform(call(service.url, method, body={"a": 1}), PATIENT)
    [request] = service.requests
    assert (request.method, request.body, request.headers["Content-Type"]) == (method, b"", None)


def test_an_async_compensation_carries_its_webhook_and_its_own_idempotency_key(caller, serve):
    service = serve(answer())
    undo = call(service.url, mode=Mode.ASYNC, action=Action.COMPENSATE, webhook_url="http://engine/hook")
    assert caller.perform(undo, PATIENT) == Accepted()
    headers = service.requests[0].headers
    assert headers["Argyll-Webhook-URL"] == "http://engine/hook"
    assert (headers["Argyll-Receipt-Token"], headers["Idempotency-Key"]) == ("token", "token:compensate")


def test_a_compensation_says_when_the_outcome_is_unknown_and_a_late_one_has_another_key(caller, serve):
    service = serve(answer())
    caller.perform(call(service.url, action=Action.COMPENSATE, outcome_unknown=True), PATIENT)
    caller.perform(call(service.url, action=Action.COMPENSATE, late=True), PATIENT)
    sent = [(each.headers["Argyll-Outcome"], each.headers["Idempotency-Key"]) for each in service.requests]
    assert sent == [("unknown", "token:compensate"), (None, "token:compensate:late")]


@pytest.mark.parametrize(
    ("tail", "target"),
    [("/a/../%2E%2E//{x}?q={x}#top", "/a/../%2E%2E//..%2F%C3%A9?q=..%2F%C3%A9"), ("?q=1", "/?q=1")],
)
def test_the_path_goes_out_as_expanded(caller, serve, tail, target):
    service = serve(answer())
    caller.perform(call(service.url + tail, placeholders={"x": "../é"}), PATIENT)
    assert service.requests[0].target == target


def test_a_bad_placeholder_fails_for_good_with_no_call(caller, serve):
    service = serve(answer())
    result = caller.perform(call(service.url + "/{x}", placeholders={"x": ".."}), PATIENT)
    assert result == FailedAttempt("the endpoint's placeholder {x} is in the path, so it cannot be '..'")
    assert service.requests == []


def test_a_steps_headers_replace_the_usual_ones_and_go_out_as_utf8(caller, serve):
    service = serve(answer())
    caller.perform(call(service.url, headers=(("accept", "text/plain"), ("X-City", "Łódź"))), PATIENT)
    headers = service.requests[0].headers
    assert headers.get_all("Accept") == ["text/plain"]
    assert headers["X-City"].encode("latin-1").decode() == "Łódź"


def test_a_steps_host_header_is_the_only_one(caller, serve):
    service = serve(answer())
    caller.perform(call(service.url, headers=(("host", "shop.test"),)), PATIENT)
    assert service.requests[0].headers.get_all("Host") == ["shop.test"]


def test_a_line_break_in_a_header_is_never_sent(caller, serve):
    service = serve(answer())
    result = caller.perform(call(service.url, flow_id="a\r\nX-Admin: yes"), PATIENT)
    assert result == FailedAttempt(result.error)
    assert "line break" in result.error
    assert service.requests == []


def test_a_login_in_the_endpoint_becomes_basic_authentication(caller, serve):
    service = serve(answer())
    assert caller.perform(call(service.url.replace("//", "//me:p%40ss@")), PATIENT).response == {}
    assert service.requests[0].headers["Authorization"] == "Basic bWU6cEBzcw=="


def test_redirects_are_not_followed_and_cookies_are_not_kept(caller, serve):
    service = serve(answer(b"", 307, "Location: /elsewhere", "Set-Cookie: a=1"))
    for _ in range(2):
        assert caller.perform(call(service.url), PATIENT) == FailedAttempt("HTTP 307", status=307)
    assert [(each.target, each.headers["Cookie"]) for each in service.requests] == [("/", None)] * 2
