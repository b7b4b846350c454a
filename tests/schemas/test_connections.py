import pytest

from argyll.model.definitions.catalog import Kind
from argyll.model.errors import Invalid
from argyll.schemas.definitions import dump, load

SECRET = "${ARGYLL_SECRET_SHOP}"
SHOP = {"id": "shop", "base_url": "https://shop.test/v1"}
OAUTH2 = {"token_url": "https://shop.test/token", "client_id": "us", "client_secret": SECRET}


def step(**http):
    return {"id": "order", "type": "service", "http": {"invoke": {"endpoint": "/orders"}, **http}}


def test_a_connection_reads_back_as_it_was_given():
    given = SHOP | {"headers": {"X-Key": SECRET}, "oauth2": OAUTH2 | {"scope": "a b", "style": "body"}}
    given |= {"sign": SECRET, "rate": {"limit": 25, "per": 1000}, "max_concurrency": 10}
    assert dump(load(Kind.CONNECTION, given)) == given


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"base_url": None}, "base_url: "),
        ({"base_url": "shop.test"}, "base_url: .*http://"),
        ({"base_url": "/v1"}, "base_url: .*http://"),
        ({"base_url": "https://shop.test/?key=hunter2"}, "base_url: cannot have a query"),
        ({"base_url": "https://shop.test/{tenant}"}, "base_url: .*placeholder"),
        ({"headers": {"X-Key": "hunter2\n"}}, "headers: .*line break"),
        ({"sign": "hunter2"}, "sign: must name an environment variable"),
        ({"oauth2": OAUTH2 | {"client_secret": "hunter2"}}, "oauth2.client_secret: must name"),
        ({"oauth2": OAUTH2 | {"token_url": "https://us:hunter2@shop.test"}}, "oauth2.token_url: "),
        ({"oauth2": OAUTH2, "headers": {"authorization": "hunter2"}}, "headers: .*oauth2"),
        ({"rate": {"limit": 0, "per": 1000}}, "rate.limit: "),
        ({"rate": {"limit": 1}}, "rate.per: "),
        ({"max_concurrency": 0}, "max_concurrency: "),
        ({"paused": True}, "paused: unknown field"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_quoted(fields, error):
    with pytest.raises(Invalid, match=error) as refusal:
        load(Kind.CONNECTION, SHOP | fields)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("http", "error"),
    [
        ({}, "http.invoke.endpoint: .*unless http.connection"),
        (
            {"connection": "shop", "invoke": {"endpoint": "https://other.test/"}},
            "http.invoke.endpoint: .*path",
        ),
        ({"connection": "shop", "invoke": {"endpoint": ".other.test/"}}, "http.invoke.endpoint: .*path"),
        (
            {"connection": "shop", "compensate": {"endpoint": "@other.test/"}},
            "http.compensate.endpoint: .*path",
        ),
        ({"connection": "shop", "health": "https://other.test/"}, "http.health: .*path"),
    ],
)
def test_a_step_has_paths_if_and_only_if_it_has_a_connection(http, error):
    with pytest.raises(Invalid, match=error):
        load(Kind.STEP, step(**http))
