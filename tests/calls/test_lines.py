"""How servers frame and compress their answers."""

import gzip
import zlib

import pytest

from argyll.model.calls.attempts import FailedAttempt, Success
from tests.calls.wire import PATIENT, answer, call

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
GZIP = "Content-Encoding: gzip"


@pytest.mark.parametrize(
    "reply",
    [
        b'HTTP/1.1 200 OK\nContent-Length: 7\n\n{"a":1}',
        b'HTTP/1.1 200\r\ncontent-length:  7 \r\n\r\n{"a":1}',
        answer(b'{"a":1}', 200, "X-Folded: a\r\n b", "X-Empty:", "X-Odd: \x01é", "X-Long: " + "x" * 60_000),
        answer(b'{"a":1}', 200, "Upgrade: h2", "Connection: Upgrade"),
        answer(b'{"a":1}', 200, "Content-Encoding: utf-8"),
        answer(b'{"a":1}') + b"\r\n",
        CHUNKED + b'7 \r\n{"a":1}\r\n0\r\nContent-Encoding: gzip\r\n\r\n',
        answer(gzip.compress(b'{"a"') + gzip.compress(b":1}"), 200, GZIP),
        answer(zlib.compress(b'{"a":1}'), 200, "Content-Encoding: Deflate"),
        answer(zlib.compress(b'{"a":1}', wbits=-15), 200, "Content-Encoding: deflate"),
    ],
    ids=["lf", "spaces", "headers", "upgrade", "charset", "blank", "trailer", "members", "deflate", "raw"],
)
def test_the_oddities_of_real_servers_are_read_and_keep_the_connection(caller, serve, reply):
    service = serve(reply)
    assert [caller.perform(call(service.url), PATIENT) for _ in range(2)] == [Success({"a": 1})] * 2
    assert len({each.connection for each in service.requests}) == 1


@pytest.mark.parametrize(
    ("body", "encoding", "cause"),
    [
        (gzip.compress(b"{}")[:-4], "gzip", "not compressed as"),
        (zlib.compress(b"{}")[:-4], "deflate", "not compressed as"),
        (b"{}", "br", "only gzip and deflate"),
    ],
    ids=["gzip", "deflate", "brotli"],
)
def test_a_body_that_cannot_be_inflated_fails_for_good(caller, serve, body, encoding, cause):
    result = caller.perform(call(serve(answer(body, 200, f"Content-Encoding: {encoding}")).url), PATIENT)
    assert result == FailedAttempt(result.error, in_doubt=True)
    assert cause in result.error
