"""What each kind of answer comes to."""

import gzip
import time
import tracemalloc
from email.utils import formatdate

import pytest

from argyll.calls import problem_text
from argyll.model.calls.attempts import Accepted, Action, FailedAttempt, Success
from argyll.model.definitions.steps import Mode
from argyll.model.limits import MIB
from tests.calls.wire import PATIENT, answer, call, drip, then_hang_up

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
UNMEASURED = b"HTTP/1.0 200 OK\r\n\r\n"
GZIP = "Content-Encoding: gzip"


@pytest.mark.parametrize(
    ("reply", "outputs"),
    [
        (answer(b'{"a":1}', 201, "Content-Type: text/html"), {"a": 1}),
        (answer('\ufeff{"a":"é"}'.encode()), {"a": "é"}),
        (answer(gzip.compress(b'{"a":1}'), 200, GZIP), {"a": 1}),
        (CHUNKED + b'3\r\n{"a\r\n4\r\n":1}\r\n0\r\n\r\n', {"a": 1}),
        (then_hang_up(UNMEASURED + b'{"a":1}'), {"a": 1}),
        (b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + answer(b'{"a":1}'), {"a": 1}),
        (b"HTTP/1.1 204 No Content\r\n\r\n", {}),
        (b"HTTP/1.1 204 No Content\r\nTransfer-Encoding: chunked\r\n\r\n", {}),
        (answer(b" \r\n"), {}),
        (answer(b"null"), {}),
    ],
    ids=["html", "bom", "gzip", "chunked", "unmeasured", "interim", "204", "chunked 204", "blank", "null"],
)
def test_outputs_are_read_however_they_are_sent(caller, serve, reply, outputs):
    assert caller.perform(call(serve(reply).url), PATIENT) == Success(outputs)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (answer(b"[1]"), "not a JSON object: [1]"),
        (answer(b"<html>"), "not valid JSON"),
        (answer(b'{"a":NaN}'), "NaN"),
        (answer(b'{"a":"\xff"}'), "not valid JSON"),
        (answer(b'{"a":' * 1000 + b"1" + b"}" * 1000), "deeper than 100"),
        (answer(b"plain", 200, GZIP), "Content-Encoding"),
    ],
    ids=["array", "html", "nan", "binary", "deep", "not gzip"],
)
def test_a_body_that_is_no_json_object_fails_for_good(caller, serve, reply, cause):
    result = caller.perform(call(serve(reply).url), PATIENT)
    assert result == FailedAttempt(result.error, in_doubt=True)
    assert cause in result.error


@pytest.mark.parametrize(
    "frame",
    [
        answer,
        lambda body: then_hang_up(UNMEASURED + body),
        lambda body: answer(gzip.compress(body), 200, GZIP),
    ],
    ids=["measured", "unmeasured", "gzip"],
)
def test_the_size_limit_is_exact(caller_with, serve, frame):
    caller = caller_with(body_bytes=100_000)
    service = serve(frame(b"{}".ljust(100_000)), frame(b"{}".ljust(100_001)))
    assert caller.perform(call(service.url), PATIENT) == Success({})
    too_large = FailedAttempt("the response is larger than the limit of 100000 bytes", in_doubt=True)
    assert caller.perform(call(service.url), PATIENT) == too_large


@pytest.mark.parametrize(("status", "cause"), [(200, "larger than the limit"), (500, "HTTP 500")])
def test_a_gzip_bomb_is_refused_in_little_memory(caller_with, serve, status, cause):
    service = serve(answer(gzip.compress(b"0" * 10 * MIB) * 10, status, GZIP))
    tracemalloc.start()
    try:
        result = caller_with(body_bytes=MIB).perform(call(service.url), PATIENT)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert cause in result.error
    assert peak < 3 * MIB


@pytest.mark.parametrize(
    "reply",
    [
        answer(b"<html>"),
        answer(b"x" * MIB),
        drip(UNMEASURED),
        drip(CHUNKED, b"1\r\nx\r\n"),
        then_hang_up(CHUNKED),
    ],
    ids=["html", "large", "endless", "endless chunks", "broken"],
)
def test_the_bodies_of_acknowledgements_and_compensations_are_ignored(caller_with, serve, reply):
    caller, service = caller_with(body_bytes=10), serve(reply)
    assert caller.perform(call(service.url, mode=Mode.ASYNC), PATIENT) == Accepted()
    assert caller.perform(call(service.url, action=Action.COMPENSATE), PATIENT) == Success({})


@pytest.mark.parametrize("mode", Mode)
def test_a_failure_holds_the_status_and_the_problem(caller, serve, mode):
    service = serve(answer(b'{"title":"No","detail":"Card declined"}', 422))
    assert caller.perform(call(service.url, mode=mode), PATIENT) == FailedAttempt(
        "HTTP 422: Card declined", 422
    )


def test_a_304_ends_at_its_head(caller, serve):
    service = serve(b"HTTP/1.1 304 Same\r\nTransfer-Encoding: chunked\r\n\r\n", answer())
    assert caller.perform(call(service.url), 10**9) == FailedAttempt("HTTP 304", 304)
    assert caller.perform(call(service.url), PATIENT) == Success({})


def test_a_status_stands_when_its_body_breaks_off(caller, serve):
    service = serve(then_hang_up(answer(b"declined", 402)[:-2]))
    assert caller.perform(call(service.url), PATIENT) == FailedAttempt("HTTP 402", 402)


def test_a_status_stands_when_its_body_never_ends(caller, serve):
    service = serve(drip(b"HTTP/1.1 400 No\r\nContent-Length: 9999\r\n\r\n"))
    assert caller.perform(call(service.url), 500) == FailedAttempt("HTTP 400", 400)


@pytest.mark.parametrize(
    ("header", "delay"),
    [
        ("2", 2000),
        ("0.5", 500),
        ("9" * 400, 3_600_000),
        ("Fri, 31 Dec 9999 23:59:59 GMT", 3_600_000),
        ("Sun Nov  6 08:49:37 1994", 0),
        ("-1", 0),
        ("nan", 0),
        ("soon", 0),
    ],
    ids=lambda each: str(each)[:20],
)
def test_retry_after_becomes_milliseconds_up_to_an_hour(caller, serve, header, delay):
    service = serve(answer(b"", 503, f"Retry-After: {header}"))
    assert caller.perform(call(service.url), PATIENT) == FailedAttempt("HTTP 503", 503, retry_after=delay)


def test_a_retry_after_date_counts_from_now(caller, serve):
    service = serve(answer(b"", 429, f"Retry-After: {formatdate(time.time() + 600, usegmt=True)}"))
    assert 580_000 < caller.perform(call(service.url), PATIENT).retry_after <= 600_000


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (b'{"detail":"why","title":"what"}', "why"),
        (b'{"detail":" ","title":"what"}', "what"),
        (b'{"detail":[1]}', '{"detail":[1]}'),
        (b'{"title":"No","status":400,"errors":{"zip":["blank"]}}', 'No {"errors":{"zip":["blank"]}}'),
        (b'{"title":"No","detail":["zip"]}', 'No {"detail":["zip"]}'),
        (b'{"title":"' + b"x" * 5000 + b'","code":7}', "x" * 986 + '... {"code":7}'),
        (b"bad \xff\n", "bad \\xff"),
        (b"", ""),
        (b"[" * 5000, "[" * 997 + "..."),
        (b'{"detail":"' + b"x" * 5000 + b'"}', "x" * 997 + "..."),
    ],
    ids=[
        "detail",
        "title",
        "odd detail",
        "members",
        "listed detail",
        "long with members",
        "binary",
        "empty",
        "deep",
        "long",
    ],
)
def test_a_problem_is_told_by_its_detail_its_title_or_its_start(body, text):
    assert problem_text(body) == text


@pytest.mark.parametrize(
    ("status", "error"), [(200, None), (302, None), (404, "HTTP 404: down"), (503, "HTTP 503: down")]
)
def test_only_a_4xx_or_5xx_is_unhealthy(caller, serve, status, error):
    service = serve(answer(b"down", status))
    assert caller.probe(service.url + "/health", (("X-Key", "k"),)) == error
    [request] = service.requests
    assert (request.method, request.target, request.headers["X-Key"]) == ("GET", "/health", "k")


@pytest.mark.parametrize(
    ("content_type", "is_problem"),
    [("Application/Problem+JSON; charset=utf-8", True), ("application/json", False), ("text/html", False)],
)
def test_a_problem_is_known_by_its_type_alone(caller, serve, content_type, is_problem):
    service = serve(answer(b'{"detail": "no"}', 422, f"Content-Type: {content_type}"))
    assert caller.perform(call(service.url), PATIENT) == FailedAttempt(
        "HTTP 422: no", 422, is_problem=is_problem
    )


@pytest.mark.parametrize(("body", "is_undone"), [(b"OK", True), (b"<!DOCTYPE html><h1>Sign in</h1>", False)])
def test_a_web_page_undoes_nothing(caller, serve, body, is_undone):
    service = serve(answer(body, 200, "Content-Type: text/html; charset=utf-8"))
    result = caller.perform(call(service.url, action=Action.COMPENSATE), PATIENT)
    assert result == (Success({}) if is_undone else FailedAttempt(result.error, in_doubt=True))


@pytest.mark.parametrize("body", [b"", b'{"status": "pending"}'])
def test_an_undo_that_was_only_accepted_is_in_doubt(caller, serve, body):
    result = caller.perform(call(serve(answer(body, 202)).url, action=Action.COMPENSATE), PATIENT)
    assert result == FailedAttempt(result.error, in_doubt=True)
    assert "response script" in result.error
