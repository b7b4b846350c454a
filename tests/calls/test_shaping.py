"""What a shaped request looks like to a service, and an answer to a script."""

from random import Random
from urllib.parse import parse_qsl, urlsplit

import pytest
from msgspec.structs import replace
from werkzeug.wrappers import Request

from argyll.model.calls.attempts import FailedAttempt, Follow
from argyll.model.calls.shaping import read_request
from argyll.model.definitions.scripts import Script
from argyll.model.definitions.steps import Method
from argyll.model.definitions.templates import follow_target
from argyll.model.errors import Invalid
from argyll.model.values.json import number
from tests.calls.wire import PATIENT, answer, call

SECRET = {"ARGYLL_SECRET_KEY": "sk-0123456789"}


@pytest.fixture
def sent(caller_with, serve):
    def send(result, path="", method=Method.POST, **changes):
        service = serve(answer())
        shaped = read_request(result, 10**6)
        assert (
            caller_with(SECRET)
            .perform(call(service.url + path, method, shaped=shaped, **changes), PATIENT)
            .response
            == {}
        )
        return service.requests[0]

    return send


def form_in(request):
    """As Werkzeug reads it."""
    received = Request.from_values(
        method="POST", data=request.body, content_type=request.headers["Content-Type"]
    )
    return list(received.form.items(multi=True))


def test_nested_values_of_a_form_are_spelled_out(sent):
    form = {
        "a": {"b": [1, None, {"c": True}], "none": [], "big": 2**70},
        "exact": number("12345678901234567.89"),
    }
    assert form_in(sent({"form": form})) == [
        ("a[b][0]", "1"),
        ("a[b][2][c]", "true"),
        ("a[big]", str(2**70)),
        ("exact", "12345678901234567.89"),
    ]


def test_any_text_in_a_form_or_a_query_arrives_as_it_was(sent):
    random = Random(1)
    pieces = [*"&=+%#?/;[] \0\r\n\"'é😀a", "%41", "${ARGYLL_SECRET_KEY}", "{name}"]
    values = {
        "".join(random.choices(pieces, k=4)): "".join(random.choices(pieces, k=n % 6)) for n in range(300)
    }
    request = sent({"form": values, "query": values})
    assert form_in(request) == list(values.items())
    assert list(Request.from_values(query_string=urlsplit(request.target).query).args.items()) == list(
        values.items()
    )


def test_a_lone_surrogate_is_encoded_as_in_an_endpoint(sent):
    assert sent({"form": {"a": "\ud800"}}).body == b"a=%ED%A0%80"


def test_a_query_is_added_to_the_endpoint_s_own(sent):
    query = {"id": [1, None, "b"], "skip": None, "created": {"gte": 5}, "empty": ""}
    request = sent({"query": query}, "/find?v=2")
    pairs = [("v", "2"), ("id", "1"), ("id", "b"), ("created[gte]", "5"), ("empty", "")]
    assert parse_qsl(urlsplit(request.target).query, keep_blank_values=True) == pairs


@pytest.mark.parametrize("method", Method)
def test_any_method_has_a_body_if_and_only_if_the_script_gives_one(sent, method):
    with_body, without = sent({"json": [1]}, method=method), sent({}, method=method, body={"a": 1})
    assert (with_body.method, with_body.body, with_body.headers["Content-Type"]) == (
        method,
        b"[1]",
        "application/json",
    )
    assert (without.body, without.headers["Content-Type"]) == (b"", None)


def test_headers_are_plain_text_and_replace_the_usual_ones(sent):
    headers = {
        "X-Note": "${ARGYLL_SECRET_KEY}",
        "content-type": "application/merge-patch+json",
        "N": 1,
        "No": None,
    }
    got = sent({"json": {}, "headers": headers}).headers
    assert (got["X-Note"], got.get_all("Content-Type")) == ("${ARGYLL_SECRET_KEY}", [headers["content-type"]])
    assert (got["N"], got["No"]) == ("1", None)


def test_a_script_cannot_replace_the_login_in_an_endpoint(caller, serve):
    service = serve(answer())
    shaped = read_request({"headers": {"Authorization": "mine"}}, 100)
    result = caller.perform(call(service.url.replace("//", "//me:pw@"), shaped=shaped), PATIENT)
    assert ("Authorization cannot be set" in result.error, result.in_doubt, service.requests) == (
        True,
        False,
        [],
    )


def test_a_follow_goes_to_the_endpoint_s_server_with_its_credentials(sent):
    headers = (("Api-Key", "${ARGYLL_SECRET_KEY}"),)
    request = sent({}, "/exports?v=2", Method.GET, follow=Follow("//jobs/1?a=%2F"), headers=headers)
    assert (request.target, request.headers["Api-Key"]) == ("//jobs/1?a=%2F", "sk-0123456789")


@pytest.mark.parametrize(
    ("reference", "target"),
    [
        ("../a b/é?q={x}&r=100%#part", "/a%20b/%C3%A9?q=%7Bx%7D&r=100%25"),
        ("https://BÜCHER.example:443", "/"),
        ("https://me@xn--bcher-kva.example/a%2Fb", "/a%2Fb"),
        ("/\\other.example", "/%5Cother.example"),
    ],
)
def test_a_follow_is_kept_as_an_encoded_path_and_query(reference, target):
    assert follow_target("https://xn--bcher-kva.example:443/v1/jobs", reference) == target


@pytest.mark.parametrize(
    "reference",
    [
        *("http://pay.example/", "https://pay.example:444/", "https://pay.example:0/", "//other.example"),
        *(
            "https://pay.example@other.example/",
            "https://pay.example.other.example/",
            "file:///a",
            "mailto:a",
        ),
        *("https://pay.example:x/", "https://[/", "/a\r\nb", "/a\0", "/\ud800"),
    ],
)
def test_a_follow_to_anywhere_else_is_refused(reference):
    with pytest.raises(Invalid, match="the URL to follow"):
        follow_target("https://pay.example:443/v1", reference)


@pytest.fixture
def judged(caller_with, serve):
    def judge(reply, **limits):
        plain = call(serve(reply).url, headers=(("Api-Key", "${ARGYLL_SECRET_KEY}"),))
        scripted = replace(plain, http=replace(plain.http, response=Script("argyll", "null")))
        return caller_with(SECRET, **limits).perform(scripted, PATIENT)

    return judge


@pytest.mark.parametrize("status", [200, 302, 404, 500])
@pytest.mark.parametrize(
    ("content", "body"),
    [(b"[1]", [1]), (b"false", False), (b"a,b", "a,b"), (b"\xff", "/w=="), (b"", None), (b" \n", None)],
)
def test_the_body_is_json_of_any_type_or_else_text(judged, status, content, body):
    response = judged(answer(content, status))
    assert (response.status, response.body) == (status, body)


@pytest.mark.parametrize(
    ("content", "type", "body", "binary"),
    [
        (b"\xe9", "text/csv; charset=latin-1", "é", False),
        (b'{"a": "\x80"}', 'application/json; Charset="windows-1252"', {"a": "€"}, False),
        ("\ufeffé".encode("utf-16-be"), "text/csv; charset=utf-8", "é", False),
        ("<a/>".encode("utf-16-be"), "text/xml; charset=utf-16", "<a/>", False),
        ("[1]".encode("utf-16-le"), "application/json", [1], False),
        (b"<svg/>", "image/svg+xml", "<svg/>", False),
        (b"\xe9", "text/csv; charset=unknown", "6Q==", True),
        (b"\xe9", "text/csv; charset=unicode_escape", "6Q==", True),
        (b"\xe9", "image/png; charset=latin-1", "6Q==", True),
        (b"%PDF", "application/pdf", "JVBERg==", True),
        (b"a\0", "application/octet-stream", "YQA=", True),
    ],
)
def test_a_body_is_read_in_its_charset_or_kept_whole(judged, content, type, body, binary):
    response = judged(answer(content, 200, f"Content-Type: {type}"))
    assert (response.body, response.binary) == (body, binary)


def test_outputs_and_errors_are_read_in_their_charset_too(caller, serve):
    latin = "Content-Type: application/json; charset=latin-1"
    service = serve(answer(b'{"a": "\xe9"}', 200, latin), answer(b'{"title": "\xe9"}', 400, latin))
    success, refusal = (caller.perform(call(service.url), PATIENT) for _ in range(2))
    assert (success.response, refusal.error) == ({"a": "é"}, "HTTP 400: é")


def test_links_come_by_relation_and_as_they_were_sent_among_many_headers(judged):
    first = 'Link: </p;v=1?a=1,2&b=%7e>; title="a=b, <c>; rel=up"; REL="Next last", <x>; rel=next'
    response = judged(answer(b"", 200, first, "Link: <y> ; rel = prev, <z>", *["A: b"] * 900))
    url = "/p;v=1?a=1,2&b=%7e"
    assert response.links == {"next": url, "last": url, "prev": "y"}


def test_headers_are_in_lower_case_and_the_secrets_come_along(judged):
    response = judged(answer(b'["sk-0123456789"]', 200, "Link: <a>", "LINK: <b>", "Echo: sk-0123456789"))
    assert response.headers == {"content-length": "17", "link": "<a>, <b>", "echo": "sk-0123456789"}
    assert response.secrets.found_in(response.body) == {"sk-0123456789"}


def test_a_long_refusal_is_read_whole_but_nothing_past_the_limit(judged):
    content = b'{"detail": "' + b"x" * 300_000 + b'"}'
    assert len(judged(answer(content, 400)).body["detail"]) == 300_000
    too_large = FailedAttempt("the response is larger than the limit of 1000 bytes", in_doubt=True)
    assert judged(answer(content), body_bytes=1000) == too_large
