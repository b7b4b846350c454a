"""Calls as real providers need them, through definitions and a Sandbox."""

import pytest

from argyll.calls.tokens import Tokens, _read
from argyll.calls.transport import Answer, Transport
from argyll.model.definitions.connections import OAuth2
from argyll.model.definitions.templates import expand
from argyll.model.values.digests import digest
from argyll.model.values.json import loads
from argyll.sdk import ArgyllError
from argyll.testing import Response, Sandbox

LOGIN = {"token_url": "http://127.0.0.1/token", "client_id": "a", "client_secret": "${ARGYLL_SECRET_A}"}


def sandbox(*answers, oauth2=(), **scripts):
    invoke = {name: {"language": "argyll", "script": text} for name, text in scripts.items()}
    step = {
        "id": "a",
        "type": "service",
        "http": {"connection": "api", "invoke": {"endpoint": "/a", **invoke}},
    }
    connection = {"id": "api", "base_url": "http://127.0.0.1", "oauth2": LOGIN | dict(oauth2)}
    engine = Sandbox()
    engine.request("POST", "/engine/apply", {"steps": [step], "connections": [connection]})
    engine.stub("a", *answers)
    return engine


def sent(engine):
    return [call.request for call in engine._services.calls]


@pytest.mark.parametrize(
    ("script", "body", "type"),
    [
        (
            '{form: [["b", 0.00005], ["a", null], ["b", "&"]]}',
            b"b=0.00005&b=%26",
            "application/x-www-form-urlencoded",
        ),
        ('{text: "é"}', "é".encode(), "text/plain; charset=utf-8"),
        (
            '{text: "é", headers: {"Content-Type": "text/xml; charset=latin1"}}',
            b"\xe9",
            "text/xml; charset=latin1",
        ),
    ],
)
def test_a_body_may_be_text_or_a_list_of_pairs(script, body, type):
    (engine := sandbox({}, request=script)).run("a")
    assert [(each.body, each.headers["Content-Type"]) for each in sent(engine)] == [(body, type)]


def test_text_that_its_charset_cannot_carry_is_not_sent():
    engine = sandbox({}, request='{text: "茶", headers: {"Content-Type": "text/xml; charset=latin1"}}')
    assert "cannot carry" in engine.run("a").error and not sent(engine)


@pytest.mark.parametrize(
    ("number", "text"),
    [
        ("5e-5", "0.00005"),
        ("-1e21", "-1" + "0" * 21),
        ("1.00000000000000000001e-2", "0.0100000000000000000001"),
        ("1e-999999", "1e-999999"),
    ],
)
def test_a_number_in_a_url_is_plain_digits(number, text):
    assert expand("/{n}", {"n": loads(number)}) == f"/{text}"


def test_a_follow_may_be_a_post_and_has_a_key_that_only_its_own_retries_share():
    pages = Response(200, {"follow": "", "json": {"page": 2}}), Response(200, {"follow": "/b", "json": None})
    engine = sandbox(
        *(pages[0], Response(500), Response(409), pages[1], Response(200, {"outputs": {}})),
        request='{json: {page: 1}, headers: {"Content-Type": "application/vnd.api+json"}}',
        response='case status {200: body, 409: {fail: "seen"}, null}',
    )
    assert engine.run("a").error is None
    first, *follows = sent(engine)
    key = first.headers["Idempotency-Key"]
    post = ("POST", b'{"page":2}', "application/vnd.api+json", f"{key}:follow:1")
    assert [
        (each.method, each.body, each.headers.get("Content-Type"), each.headers["Idempotency-Key"])
        for each in follows
    ] == [post, post, post, ("GET", b"", None, f"{key}:follow:2")]


def test_a_script_may_follow_a_link():
    script = "case links?.next ?? null {null: {outputs: {}}, {follow: links.next}}"
    engine = sandbox(Response(200, [], {"Link": '</a?p=2>; rel="next"'}), Response(200, []), response=script)
    assert engine.run("a").error is None
    assert sent(engine)[1].url == "http://127.0.0.1/a?p=2"


@pytest.mark.parametrize(("renew_on", "calls"), [([], 1), ([403], 2)])
def test_a_status_in_renew_on_is_repeated_once_with_a_new_token(renew_on, calls):
    engine = sandbox(Response(403), oauth2={"renew_on": renew_on})
    assert "403" in engine.run("a").error and len(sent(engine)) == calls


def test_params_go_to_the_token_endpoint_with_their_secrets():
    oauth2 = OAuth2(**LOGIN, params=(("audience", "a&b"), ("pin", "${ARGYLL_SECRET_A}")))
    request = Tokens(Transport({}), {"ARGYLL_SECRET_A": "s"}, {})._request(oauth2)
    assert request.body == b"grant_type=client_credentials&audience=a%26b&pin=s"
    assert digest(OAuth2(**LOGIN)) == digest(LOGIN)


def test_params_are_read_back_and_cannot_replace_the_login():
    options = {"params": {"audience": "x"}, "renew_on": [403]}
    assert sandbox({}, oauth2=options).request("GET", "/engine/connections/api")["oauth2"] == LOGIN | options
    with pytest.raises(ArgyllError, match="cannot set client_secret"):
        sandbox({}, oauth2={"params": {"client_secret": "x"}})


@pytest.mark.parametrize("type", [b"BearerToken", b"BEARER", b"bearer_token"])
def test_bearer_may_be_spelled_in_any_way(type):
    assert _read(Answer(200, {}, b'{"access_token": "t", "token_type": "%s"}' % type))[0] == "t"
