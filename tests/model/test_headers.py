import pytest

from argyll.model.definitions.headers import check_header, resolve, secrets_in, signing_key
from argyll.model.errors import Invalid


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("", "a", "header name"),
        ("X Key", "a", "header name"),
        ("X-Key\n", "a", "header name"),
        ("X-Kéy", "a", "header name"),
        ("argyll-Flow-ID", "a", "Argyll-"),
        ("Idempotency-Key", "a", "receipt token"),
        ("Content-Length", "1", "how the request is sent"),
        ("transfer-encoding", "chunked", "how the request is sent"),
        ("X-Key", "a\r\nb: c", "line break"),
        ("X-Key", "a\0", "unprintable"),
        ("X-Key", "\ud800", "unprintable"),
        ("X-Key", "${DATABASE_URL}", "ARGYLL_SECRET_NAME"),
        ("X-Key", "${ARGYLL_SECRET_}", "ARGYLL_SECRET_NAME"),
        ("X-Key", "${ARGYLL_SECRET_A", "ARGYLL_SECRET_NAME"),
        ("X-Key", "${${ARGYLL_SECRET_A}}", "ARGYLL_SECRET_NAME"),
    ],
)
def test_a_bad_header_is_refused_with_its_cause(name, value, cause):
    with pytest.raises(Invalid, match=cause):
        check_header(name, value)


def test_secrets_are_filled_in_once_and_as_plain_text():
    environ = {"ARGYLL_SECRET_A": "\\1${ARGYLL_SECRET_B}", "ARGYLL_SECRET_B": "b\n", "ARGYLL_SECRET_C": "c"}
    header = ("X-Key", "$5\t{é} ${ARGYLL_SECRET_A}:${ARGYLL_SECRET_B}")
    check_header(*header)
    assert resolve([header], environ) == {"X-Key": "$5\t{é} \\1${ARGYLL_SECRET_B}:b"}
    assert secrets_in([header], environ) == ["\\1${ARGYLL_SECRET_B}", "b"]


def test_no_other_variable_is_ever_read():
    assert resolve([("X-Key", "${HOME}")], {"HOME": "/home"}) == {"X-Key": "${HOME}"}


@pytest.mark.parametrize("environ", [{}, {"ARGYLL_SECRET_A": " "}, {"ARGYLL_SECRET_A": "hush\nhush"}])
def test_an_unusable_secret_is_named_but_not_quoted(environ):
    with pytest.raises(Invalid, match="ARGYLL_SECRET_A") as refusal:
        resolve([("X-Key", "${ARGYLL_SECRET_A}")], environ)
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize("secret", ["whsec_a2V5cw==", "a2V5cw==", "whsec_a2V5cw"])
def test_a_signing_key_is_read_with_or_without_its_prefix_and_padding(secret):
    assert signing_key(secret) == b"keys"


@pytest.mark.parametrize("secret", ["", "whsec_", "a!!!!!!!!!!!!!!b", "two words", "clé="])
def test_a_secret_that_is_not_all_base64_gives_no_signing_key(secret):
    with pytest.raises(ValueError):
        signing_key(secret)
