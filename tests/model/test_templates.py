import re
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argyll.calls.routes import find_route
from argyll.model.definitions.templates import expand, placeholders
from argyll.model.errors import Invalid

PIECES = [*"{}/?#%@:[]\\ .&=é\n\0\ud800a1-_ß。／", "{a}", "{b}", "..", "%2F", "shop.test", ":80", "[::1]"]  # noqa: RUF001


def test_placeholders_are_listed_once_in_order():
    assert placeholders("https://shop.test/{b}/{a/?#é}?x={b}") == ("b", "a/?#é")


@pytest.mark.parametrize(
    ("endpoint", "cause"),
    [
        ("", "http://"),
        ("ftp://shop.test", "http://"),
        ("{scheme}://shop.test", "http://"),
        ("http://{host}/a", "host or port"),
        ("http://shop.test{tail}", "host or port"),
        ("http://shop.test:{port}/", "host or port"),
        ("http://{user}@shop.test/", "host or port"),
        ("http:///a", "valid host"),
        ("http://shop test/", "valid host"),
        ("http://shop..test/", "valid host"),
        ("http://☃.test/", "valid host"),
        ("http://[::1/", "valid host"),
        ("http://shop.test:0/", "port"),
        ("http://shop.test:65536/", "port"),
        ("http://shop.test/{a", "unbalanced"),
        ("http://shop.test/{{a}}", "unbalanced"),
        ("http://shop.test/{}", "no name"),
        ("http://shop.test/#{a}", "never sent"),
        ("http://shop.test/a\r\nb", "line break"),
    ],
)
def test_an_unusable_endpoint_is_refused_with_its_cause(endpoint, cause):
    with pytest.raises(Invalid, match=cause):
        placeholders(endpoint)


@pytest.mark.parametrize(
    ("endpoint", "url"),
    [
        (" HTTP://my_shop:8080/a \n", "HTTP://my_shop:8080/a"),
        ("http://[::1]:81/a b/é?q=100%&r=%2F#top", "http://[::1]:81/a%20b/%C3%A9?q=100%25&r=%2F"),
        ("https://bücher.test", "https://bücher.test"),
    ],
)
def test_an_endpoint_is_taken_as_people_type_it(endpoint, url):
    assert expand(endpoint, {}) == url


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("a/b?c#d e+%~._-", "a%2Fb%3Fc%23d%20e%2B%25~._-"),
        ("{x}", "%7Bx%7D"),
        ("\ud800", "%ED%A0%80"),
        (True, "true"),
        (None, "null"),
        ({"a": [1, 2.5]}, "%7B%22a%22%3A%5B1%2C2.5%5D%7D"),
    ],
)
def test_a_value_is_encoded_down_to_the_unreserved_characters(value, text):
    assert expand("http://shop.test/{x}?q={x}", {"x": value}) == f"http://shop.test/{text}?q={text}"


@pytest.mark.parametrize("value", ["", ".", ".."])
def test_a_value_that_would_change_the_path_is_allowed_only_in_the_query(value):
    assert expand("http://shop.test/?q=/{x}", {"x": value}) == f"http://shop.test/?q=/{value}"
    with pytest.raises(Invalid, match=r"\{x\} is in the path"):
        expand("http://shop.test/{x}?q=1", {"x": value})


def test_a_missing_value_is_named():
    with pytest.raises(Invalid, match=r"\{x\} has no value"):
        expand("http://shop.test/{x}", {"y": 1})


@given(st.text(min_size=1).filter(lambda text: text not in (".", "..")))
def test_any_text_arrives_whole_and_in_its_place(value):
    url = urlsplit(expand("http://shop.test/a/{x}/b?q={x}&r=1", {"x": value}))
    assert [unquote(segment) for segment in url.path.split("/")] == ["", "a", value, "b"]
    assert [unquote(pair) for pair in url.query.split("&")] == [f"q={value}", "r=1"]


@settings(max_examples=500)
@given(st.sampled_from(["http://", "https://shop.test/"]), st.lists(st.sampled_from(PIECES), max_size=8))
def test_any_endpoint_is_refused_or_expands_to_a_url_that_can_be_called(start, pieces):
    endpoint, names = start + "".join(pieces), None
    with suppress(Invalid):
        names = placeholders(endpoint)
    if names is not None:
        url = expand(endpoint, dict.fromkeys(names, "@/ #"))
        origin, rest = re.fullmatch(r"(https?://[^/?]*)(.*)", url).groups()
        assert endpoint.startswith(origin)
        assert find_route(origin, {}).service.host.isascii()
        assert re.fullmatch(r"([\w.~/?:@!$&'()*+,;=-]|%[0-9A-Fa-f]{2})*", rest, re.ASCII)
