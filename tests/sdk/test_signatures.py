"""Calls that are signed by the reference library of Standard Webhooks."""

from base64 import b64encode
from datetime import UTC, datetime, timedelta

import pytest
import standardwebhooks
from werkzeug.test import Client

from argyll import sdk
from argyll.local.process import free_port
from argyll.sdk import Fail, Service, step
from tests.support import Stack, until

KEY = "whsec_" + b64encode(b"the key of the shop").decode()
BODY = '{"amount": 5}'


@pytest.fixture
def app(monkeypatch):
    monkeypatch.setenv("ARGYLL_SECRET_SHOP", f"{KEY}\n")

    @step(connection="shop")
    def charge(amount: int) -> None: ...

    charge.compensator(lambda: None)
    return Client(Service(charge, secret="ARGYLL_SECRET_SHOP").wsgi)


def signed(id="t", key=KEY, minutes=0):
    at = datetime.now(UTC) + timedelta(minutes=minutes)
    return {
        "Argyll-Receipt-Token": "t",
        "Idempotency-Key": id,
        "Webhook-Id": id,
        "Webhook-Timestamp": str(int(at.timestamp())),
        "Webhook-Signature": standardwebhooks.Webhook(key).sign(id, at, BODY),
    }


def status(app, headers, action="invoke", body=BODY):
    return app.post(f"/argyll/steps/charge/{action}", headers=headers, data=body).status_code


def test_a_signed_call_is_served(app):
    headers = signed(minutes=-4)
    assert status(app, headers) == 200
    assert status(app, headers | {"Webhook-Signature": f"v1,b2xk {headers['Webhook-Signature']}"}) == 200
    assert status(app, signed("t:compensate"), "compensate") == 200
    assert status(app, signed("t:compensate:late"), "compensate") == 200


def test_a_call_that_the_signature_does_not_fit_is_refused(app):
    refused = [
        status(app, {"Argyll-Receipt-Token": "t"}),
        status(app, signed(), body='{"amount": 500}'),
        status(app, signed(key=b64encode(b"another").decode())),
        status(app, signed(minutes=-6)),
        status(app, signed(minutes=6)),
        status(app, signed() | {"Webhook-Timestamp": "noon"}),
        status(app, signed() | {"Webhook-Signature": "é"}),
        status(app, signed() | {"Argyll-Receipt-Token": "other"}),
        status(app, signed() | {"Idempotency-Key": "other"}),
        status(app, signed(), "compensate"),
        status(app, signed("t:compensate")),
    ]
    assert refused == [401] * len(refused)


def test_a_body_that_proves_nothing_yet_is_read_only_if_its_length_is_known_and_bounded(app):
    path, too_long = "/argyll/steps/charge/invoke", {"CONTENT_LENGTH": str(2**30)}
    assert app.post(path, headers=signed(), data=BODY, environ_overrides=too_long).status_code == 413
    assert status(app, signed() | {"Transfer-Encoding": "chunked"}) == 411


def test_health_needs_the_secret_unless_the_engine_cannot_send_it(app):
    assert app.get("/argyll/health").status_code == 200
    bearing = Client(Service(secret="ARGYLL_SECRET_SHOP").wsgi)
    assert bearing.get("/argyll/health", headers=signed()).status_code == 401


def test_the_engine_signs_a_call_and_its_compensation_as_a_service_expects(monkeypatch):
    monkeypatch.setenv("ARGYLL_SECRET_SHOP", KEY)
    refunded = []

    @step(output="charge_id", connection="shop", sensitive="card")
    def charge(card: str) -> str:
        return "c-1"

    @charge.compensator
    def refund(card: str) -> None:
        refunded.append(card)

    @step(after="charge_id")
    def ship() -> None:
        raise Fail("no carrier")

    port = free_port()
    connection = {"id": "shop", "base_url": f"http://127.0.0.1:{port}", "sign": "${ARGYLL_SECRET_SHOP}"}
    shop = Service(charge, ship, connections=[connection], secret="ARGYLL_SECRET_SHOP")
    settings = {"ARGYLL_SECRET_SHOP": KEY, "ARGYLL_ENCRYPTION_KEYS": b64encode(bytes(range(32))).decode()}
    with Stack("web", "worker", **settings) as own, sdk.Client(own.url, token="") as engine:
        with shop.serving(port, client=engine, unregister=True):
            flow = engine.run("ship", {"card": "4242 4242"}, timeout=30)
            until(lambda: engine.steps.health("charge").status == "healthy")
        assert engine.connections.list() == engine.steps.list() == []
    assert (refunded, flow.executions["charge"].inputs) == (["4242 4242"], {"card": "[sensitive]"})
