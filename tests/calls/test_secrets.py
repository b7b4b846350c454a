"""A secret reaches its service, and nothing that is kept."""

import html
import json
from urllib.parse import quote_plus

import pytest

from argyll.model.calls.attempts import FailedAttempt, Success
from tests.calls.wire import PATIENT, answer, call, then_hang_up

SECRET = 'k3y/+"é&= t41l'
HEADERS = (("Authorization", "Bearer ${ARGYLL_SECRET_KEY}"),)


@pytest.fixture
def caller(caller_with):
    return caller_with({"ARGYLL_SECRET_KEY": SECRET + "\n", "ARGYLL_SECRET_PIN": "abc"})


def masked(success):
    return success.secrets.masked_in(success.response)


def test_a_secret_reaches_the_service(caller, serve):
    service = serve(answer())
    caller.perform(call(service.url, headers=HEADERS), PATIENT)
    caller.probe(service.url, HEADERS)
    sent = [each.headers["Authorization"].encode("latin-1").decode() for each in service.requests]
    assert sent == [f"Bearer {SECRET}"] * 2


def test_an_unset_secret_fails_for_good_with_no_call(caller_with, serve):
    caller, service = caller_with({}), serve(answer())
    error = "the secret ARGYLL_SECRET_KEY is not set in the worker's environment"
    assert caller.perform(call(service.url, headers=HEADERS), PATIENT) == FailedAttempt(error)
    assert caller.probe(service.url, HEADERS) == error
    assert service.requests == []


@pytest.mark.parametrize(
    "echo",
    [
        SECRET,
        json.dumps({"detail": SECRET}),
        json.dumps({"got": SECRET}).replace("/", "\\/"),
        json.dumps({"got": SECRET.encode().decode("latin-1")}),
        quote_plus(SECRET),
        html.escape(SECRET),
        "x" * 989 + SECRET,
        json.dumps({"title": "No", "got": "x" * 581 + SECRET}),
    ],
    ids=["plain", "detail", "json", "latin-1", "url", "html", "at the cut", "at the members' cut"],
)
def test_a_secret_echoed_in_an_error_is_masked(caller, serve, echo):
    service = serve(answer(echo.encode(), 401))
    performed = caller.perform(call(service.url, headers=HEADERS), PATIENT)
    for error in (performed.error, caller.probe(service.url, HEADERS)):
        assert "[secret]" in error
        assert "k3y" not in error


def test_a_secret_echoed_in_place_of_http_is_not_quoted(caller, serve):
    service = serve(then_hang_up(SECRET.encode() + b"\r\n"))
    error = caller.perform(call(service.url, headers=HEADERS), PATIENT).error
    assert error.endswith("failed: the answer is not HTTP, or has malformed or too many headers")


def test_a_secret_echoed_among_malformed_headers_is_not_logged(caller, serve, caplog):
    service = serve(answer(b"{}", 200, SECRET))
    error = caller.perform(call(service.url, headers=HEADERS), PATIENT).error
    assert error.endswith("has malformed or too many headers")
    assert "k3y" not in caplog.text


def test_an_answer_comes_whole_with_the_secrets_that_it_may_echo(caller, serve):
    service = serve(answer(json.dumps({"seen": [{SECRET: f"Bearer {SECRET}"}], "n": 1}).encode()))
    result = caller.perform(call(service.url, headers=HEADERS), PATIENT)
    assert result.response == {"seen": [{SECRET: f"Bearer {SECRET}"}], "n": 1}
    assert masked(result) == {"seen": [{"[secret]": "Bearer [secret]"}], "n": 1}
    assert "k3y" not in repr(result.secrets)


def test_a_short_secret_is_masked_only_as_a_word_and_only_where_it_was_sent(caller, serve):
    service = serve(answer(b'{"a":"abc abcdef"}'))
    pinned = call(service.url, headers=(("X-Pin", "${ARGYLL_SECRET_PIN}"),))
    assert masked(caller.perform(pinned, PATIENT)) == {"a": "[secret] abcdef"}
    assert caller.perform(call(service.url), PATIENT) == Success({"a": "abc abcdef"})


def test_an_echoed_signature_is_masked(caller, serve):
    service = serve(answer(b"cannot reach /hook?sig=5f3a9c", 400), answer(b'{"hook":"/hook?sig=5f3a9c"}'))
    signed = call(service.url, signature="5f3a9c")
    assert caller.perform(signed, PATIENT).error == "HTTP 400: cannot reach /hook?sig=[secret]"
    assert masked(caller.perform(signed, PATIENT)) == {"hook": "/hook?sig=[secret]"}
