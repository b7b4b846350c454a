"""HTTP as other clients and proxies speak it, and how a process ends."""

import json

import pytest

from tests.support import Stack, until
from tests.web.clients import read_raw, script_step, send_raw

QUERY = b"POST /engine/flows/query HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n"


def all_of(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read()


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (b"NOT HTTP\r\n\r\n", "not valid HTTP"),
        (b"GET /" + b"a" * 9000 + b" HTTP/1.1\r\nHost: a\r\n\r\n", "longer than 8190"),
        (b"GET /health HTTP/1.1\r\nHost: a\r\nno colon\r\n\r\n", "not valid HTTP"),
        (b"POST /engine/flows HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n", "chunk"),
        (QUERY + b"Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n", "not valid HTTP"),
    ],
    ids=range(5),
)
def test_what_is_not_http_is_refused_in_json(api, sent, cause):
    status, body = read_raw(send_raw(api.url, sent))
    assert status == json.loads(body)["status"] == 400 and cause in json.loads(body)["error"]


def test_a_chunk_that_goes_wrong_after_the_head_is_refused(api):
    head = b"POST /engine/flows HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n"
    head += b"Expect: 100-continue\r\n\r\n"
    client = send_raw(api.url, head)
    assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    client.sendall(b"zz\r\n")
    assert read_raw(client)[0] == 400


def test_a_long_answer_reaches_a_client_of_http_1_0_whole(api):
    api.register(script_step("echo"))
    flow_id = api.start("echo", large="x" * 1_000_000)
    answer = all_of(send_raw(api.url, f"GET /engine/flows/{flow_id} HTTP/1.0\r\n\r\n".encode()))
    assert json.loads(answer.partition(b"\r\n\r\n")[2])["id"] == flow_id
    assert api.request("HEAD", f"/engine/flows/{flow_id}").content == b""
    assert api.state(flow_id)["id"] == flow_id  # on the same connection


def test_requests_that_are_sent_together_are_all_answered_though_the_client_has_shut_its_side(api):
    answers = all_of(send_raw(api.url, (QUERY + b"\r\n{}") * 3, then_close=True))
    assert answers.count(b"HTTP/1.1 200 OK") == 3


def test_an_offer_of_http_2_is_ignored(api):
    offer = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAEAAEAA\r\n"
    status, body = read_raw(send_raw(api.url, QUERY + offer + b"\r\n[]"))
    assert status == 400 and b"must be an object" in body


def test_a_request_under_way_at_sigterm_is_served_and_an_idle_connection_is_closed():
    with Stack("web") as stack:
        idle, uploading = (
            send_raw(stack.url, b""),
            send_raw(stack.url, QUERY + b"Expect: 100-continue\r\n\r\n"),
        )
        assert b"Continue" in uploading.recv(100)
        stack.terminate("web", wait=False)
        assert all_of(idle) == b""
        uploading.sendall(b"{}")

        answer = all_of(uploading)
        assert b"200 OK" in answer and b"Connection: close" in answer
        assert stack.wait("web", seconds=15) == 0
        until(lambda: "Shutting down" in stack.logs("web"))
        assert "Traceback" not in stack.logs("web")
