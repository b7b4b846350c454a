import gzip
import json

import pytest

from tests.support import Stack, until
from tests.web.clients import TOKENS, read_raw, refusal, script_step, send_raw

STEP = json.dumps(script_step("a")).encode()


def head(*lines):
    common = ["POST /engine/steps HTTP/1.1", "Host: 127.0.0.1", f"Authorization: Bearer {TOKENS['admin']}"]
    return "\r\n".join([*common, *lines, "", ""]).encode()


def test_unknown_routes_and_methods_get_the_one_shape(admin):
    assert "/nowhere" in refusal(admin.get("/nowhere"), 404)
    assert refusal(admin.get("/engine//steps"), 404)
    response = admin.request("PATCH", "/engine/steps")
    assert "PATCH" in refusal(response, 405) and "POST" in response.headers["Allow"]
    assert "WebSocket" in refusal(admin.get("/engine/ws"), 400)
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket"}
    assert "handshake" in refusal(admin.get("/engine/ws", headers=upgrade), 400)
    assert "WebSocket" in refusal(admin.get("/engine/steps", headers=upgrade), 400)


@pytest.mark.parametrize("id", ["none", "%00", "%FF", "%F0%9F%98%80", "x" * 7000], ids=lambda id: id[:12])
@pytest.mark.parametrize("path", ["steps/{}", "feeds/{}/events", "health/{}", "flows/{}", "flows/{}/events"])
def test_an_unknown_id_is_a_404_whatever_it_holds(admin, path, id):
    assert refusal(admin.get("/engine/" + path.format(id)), 404)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "empty"),
        (b"{", "not valid JSON"),
        (b"\xff\xfe\xfd", "not valid JSON"),
        (b'{"id": NaN}', "NaN"),
        (b'{"id": 1e999}', "too large"),
        (b"null", "must be an object"),
        (b"[" * 90_000, "deeper than 100"),
        (b'{"\\ud800": 1}', "unknown field"),
    ],
    ids=range(8),
)
def test_a_bad_body_is_a_400_that_names_the_cause(admin, body, cause):
    assert cause in refusal(admin.post("/engine/steps", data=body), 400)


@pytest.mark.parametrize(
    ("route", "named"),
    [
        ("GET /engine/flows/a?wait=60001", "wait"),
        ("GET /engine/flows/a?wait=1s", "wait"),
        ("GET /engine/flows?limit=1001", "limit"),
        ("GET /engine/flows?limit=²", "limit"),
        ("GET /engine/catalog/events?from=-1", "from"),
        ("POST /engine/apply?dry_run=maybe", "dry_run"),
        ("POST /engine/apply?dryrun=true", "did you mean dry_run"),
        ("DELETE /engine/steps/a?dry_run=true", "dry_run"),
    ],
)
def test_a_bad_query_is_a_400_that_names_the_field(admin, route, named):
    assert named in refusal(admin.request(*route.split(), json={}), 400)


def test_a_body_is_read_however_it_is_sent(admin):
    for options in (
        {"data": STEP, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"data": b"\xef\xbb\xbf" + STEP + b"\r\n"},
        {"data": STEP.decode().encode("utf-16")},
        {"data": iter([STEP[:5], STEP[5:]])},
        {"data": gzip.compress(STEP), "headers": {"Content-Encoding": "gzip"}},
        {"data": STEP.ljust(100_000)},
    ):
        assert admin.post("/engine/steps", **options).status_code == 201


def test_a_body_is_bounded_however_it_is_sent(admin):
    for options in (
        {"data": STEP.ljust(100_001)},
        {"data": STEP.ljust(20_000_000)},
        {"data": iter([STEP, b" " * 5_000_000])},
        {"data": gzip.compress(STEP.ljust(5_000_000)), "headers": {"Content-Encoding": "gzip"}},
    ):
        assert "100000 bytes" in refusal(admin.post("/engine/steps", **options), 413)
    assert read_raw(send_raw(admin.url, head(f"Content-Length: {10**12}")))[0] == 413
    assert admin.read("/engine/steps")["count"] == 0


def test_a_body_that_breaks_off_stores_nothing(admin):
    for request in (
        head(f"Content-Length: {len(STEP) + 1}") + STEP,
        head("Transfer-Encoding: chunked") + b"%x\r\n%s\r\n" % (len(STEP), STEP),
    ):
        status, body = read_raw(send_raw(admin.url, request, then_close=True))
        assert status == 400 and "cut short" in json.loads(body)["error"]
    assert "gzip" in refusal(
        admin.post("/engine/steps", data=gzip.compress(STEP)[:-4], headers={"Content-Encoding": "gzip"}), 400
    )
    assert admin.read("/engine/steps")["count"] == 0


def test_without_postgres_the_answer_is_503_until_it_is_back():
    with Stack("web") as stack:
        stack.crash_postgres()
        response = stack.api.get("/engine/steps")
        assert refusal(response, 503) and response.headers["Retry-After"]
        health = stack.api.get("/health")
        assert (health.status_code, health.json()["details"]["postgres"]) == (503, False)
        stack.start("postgres")
        until(lambda: stack.api.get("/engine/steps").ok)
